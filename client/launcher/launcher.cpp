#include "client/launcher/launcher.h"

#include "client/formats/replace_file.h"
#include "client/formats/report.h"
#include "client/launcher/driver.h"
#include "client/launcher/executor.h"
#include "client/launcher/host_link.h"
#include "client/launcher/planning.h"
#include "client/launcher/shimmed_run.h"
#include "client/link/fallback.h"
#include "client/link/verify.h"
#include "client/toolchain/driver_command.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"
#include "proto/support/files.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <thread>
#include <variant>

using namespace llvm;

namespace postlink::client {
namespace {

// These cache no links, and would count our questions to the driver.
ArrayRef<std::string> dropCompilerCaches(ArrayRef<std::string> command) {
  while (command.size() > 1 &&
         is_contained({"ccache", "sccache"}, sys::path::filename(command.front())))
    command = command.drop_front();
  return command;
}

// When it only plans, the driver names the first place where NVIDIA's and AMD's device library
// might be, and does not look.
bool namesAMissingLibrary(const Job &job) {
  return any_of(job.arguments, [](StringRef text) {
    return text.contains(".libspirv-") && !sys::fs::exists(text.substr(text.find('/')));
  });
}

// With -B or COMPILER_PATH, the plan names other programs than the toolchain's. A shim that we
// started could not tell which toolchain it stands for, so it is replaced. A user's own program
// is an error if we would do its work without running it.
Error resolveTools(std::vector<Job> &jobs, StringRef toolDirectory, const Settings &settings) {
  StringMap<std::string> resolved;
  for (Job &job : jobs) {
    std::string &program = job.arguments.front();
    auto [entry, isNew] = resolved.try_emplace(program, program);
    StringRef name = sys::path::filename(program);
    if (isNew && isShim(program)) {
      if (Error error = findTool(name, settings, toolDirectory).moveInto(entry->second))
        return unknownJob(toString(std::move(error)));
    } else if (isNew && !is_contained({JobKind::Other, JobKind::Backend}, job.kind()) &&
               !sys::fs::equivalent(program, pathIn(toolDirectory, name))) {
      return unknownJob(program + " is not the toolchain's own");
    }
    program = entry->second;
  }
  return Error::success();
}

// Our own passes change code and properties, and each compile draws new ids for them.
StockLink::Scope getVerificationScope(ArrayRef<Job> jobs, const Settings &settings) {
  bool differsByDesign =
      settings.lto.value_or(v1::Options::LTO_OFF) != v1::Options::LTO_OFF || settings.debugEsimd ||
      settings.nativeCpuProperties ||
      any_of(jobs, [](const Job &job) { return job.has("cc1") && job.value("x") != "ir"; });
  return differsByDesign ? StockLink::Scope::KernelNames : StockLink::Scope::Images;
}

// The driver should run the command after all. Nothing has been run or printed.
enum class HandOver : uint8_t { Unchanged, WithShims };

// Or the exit code.
using Disposition = std::variant<HandOver, int>;

Disposition handOverAfter(Error error, Session &session) {
  v1::Failure failure = toFailure(std::move(error));
  if (!failure.has_fallback_reason())
    failure.set_fallback_reason(v1::FALLBACK_INTERNAL_ERROR);
  if (fallsBack(failure, session))
    return HandOver::Unchanged;
  return report(failure, "postlink");
}

// One command of a DPC++ driver.
class Launcher {
public:
  Launcher(const Command &command, std::string toolDirectory, Scratch &scratch,
           Speculation &speculation, Session &session)
      : command_(command), toolDirectory_(std::move(toolDirectory)), scratch_(scratch),
        speculation_(speculation), session_(session) {}

  Disposition run() {
    std::optional<DriverPlan> plan = makePlan();
    if (!plan)
      return HandOver::WithShims;
    if (!linksDeviceCode(plan->jobs))
      return HandOver::Unchanged;
    std::optional<Command> effective = addImplicitArguments(command_, plan->configurationFiles);
    if (effective && stopsBeforeLinking(*effective))
      return HandOver::Unchanged;
    if (!effective || !isDescribedByPlan(*effective) || any_of(plan->jobs, namesAMissingLibrary))
      return HandOver::WithShims;

    setMarker(Marker::LinkWasSeen);
    std::string output = plan->jobs.back().value("o").str();
    auto save = make_scope_exit([&] { session_.journal().save(output, session_.settings()); });
    if (Error error = prepareJobs(plan->jobs)) {
      speculation_.validate();
      return handOverAfter(std::move(error), session_);
    }
    errs() << plan->warnings;
    JobGraph graph(std::move(plan->jobs), scratch_.path());
    Error error =
        session_.settings().verify ? executeAndVerify(graph, output) : execute(graph, output);
    return error ? report(std::move(error)) : 0;
  }

private:
  std::optional<DriverPlan> makePlan() {
    Journal::Phase phase(session_.journal(), "the driver's planning");
    auto ask = [&](Command asked) {
      return askDriver(std::move(asked), scratch_, speculation_, session_.settings());
    };
    return planLink(command_, ask, scratch_.path(), objects_);
  }

  Error prepareJobs(std::vector<Job> &jobs) {
    if (Error error = resolveTools(jobs, toolDirectory_, session_.settings()))
      return error;
    linkObjectsInPlace(jobs, objects_);
    return writeDriverFiles(jobs, scratch_.path());
  }

  Error execute(const JobGraph &graph, const std::string &output) {
    return Executor(graph, speculation_, scratch_, objects_, session_,
                    sys::path::filename(command_.front()).str(), output)
        .run();
  }

  Error executeAndVerify(const JobGraph &graph, const std::string &output) {
    // First, so that files such as a link map are those of the real output.
    Expected<StockLink> stock = StockLink::run(command_, session_.settings());
    if (!stock)
      return stock.takeError();
    if (Error error = execute(graph, output))
      return error;
    Error error = stock->verifyOutput(
        output, getVerificationScope(graph.jobs(), session_.settings()), toolDirectory_, session_);
    if (error)
      removeOutput(output);
    return error;
  }

  const Command &command_;
  std::string toolDirectory_;
  Scratch &scratch_;
  Speculation &speculation_;
  Session &session_;
  ObjectReader objects_;
};

Disposition takeOver(const Command &launched, const Command &command, const Settings &settings) {
  if (stopsBeforeLinking(addImplicitArguments(command, {}).value_or(command)))
    return HandOver::Unchanged;
  std::optional<std::string> toolDirectory = findDriverToolDirectory(command.front());
  if (!toolDirectory)
    return HandOver::WithShims;

  Session session(settings);
  auto scratch = Scratch::create();
  if (!scratch)
    return handOverAfter(scratch.takeError(), session);
  Speculation speculation(launched, **scratch);
  // Only the plan tells a device link, but with this flag it is worth connecting in the meantime.
  std::jthread connector;
  if (is_contained(command, "-fsycl"))
    connector = std::jthread([&] { session.connection().prepareForLink(); });
  return Launcher(command, *toolDirectory, **scratch, speculation, session).run();
}

} // namespace

int launch(ArrayRef<std::string> command, const Settings &settings) {
  Command launched(command);
  std::optional<Command> expanded = expandResponseFiles(dropCompilerCaches(command));
  Disposition result = expanded && !expanded->empty() ? takeOver(launched, *expanded, settings)
                                                      : HandOver::WithShims;
  if (const int *code = std::get_if<int>(&result))
    return *code;
  return std::get<HandOver>(result) == HandOver::WithShims
             ? runWithShims(launched, expanded.value_or(launched), settings)
             : replaceProcess(launched);
}

} // namespace postlink::client
