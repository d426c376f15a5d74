#include "server/backend/resident_process.h"

#include "server/backend/dependency_recorder.h"
#include "server/backend/program_kind.h"

#include <llvm/ADT/STLExtras.h>

#include <csignal>
#include <cstring>
#include <thread>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

using RequestKind = preload::Request::Kind;

// A fork that needs a thread of the warm-up would hang.
constexpr auto startTimeout = 20s;

// A user's LD_PRELOAD may bring its own allocator or start-up hook.
bool canStayResident(const ToolLocation &tool) {
  return identifyProgram(tool.program) == ProgramKind::Dynamic &&
         !findVariable(tool.environment, "LD_PRELOAD");
}

bool sendRequest(Channel &channel, RequestKind kind, const Command &command) {
  preload::Request request{kind, static_cast<uint32_t>(command.arguments.size()),
                           static_cast<uint32_t>(command.environment.size())};
  std::string frame(reinterpret_cast<const char *>(&request), sizeof request);
  (frame += command.directory) += '\0';
  for (const std::string &text : concat<const std::string>(command.arguments, command.environment))
    (frame += text) += '\0';
  return channel.send({frame});
}

std::optional<Exit> receiveReply(Channel &channel) {
  preload::Reply reply{};
  std::optional<std::string> frame = channel.receive();
  if (!frame || frame->size() != sizeof reply)
    return std::nullopt;
  std::memcpy(&reply, frame->data(), sizeof reply);
  return Exit::of(static_cast<int>(reply.waitStatus), reply.peakKilobytes);
}

void applyAssignments(Environment &environment, const Environment &assignments) {
  for (StringRef assignment : assignments)
    setVariable(environment, assignment.split('=').first, assignment.split('=').second);
}

} // namespace

void ObservedRun::recordDependenciesOf(ToolObserver &observer, const ToolContext &tool) {
  if (Error error = recordDependencies(observer.getObservation(), tool).moveInto(dependencies))
    untrackedReason = toString(std::move(error));
}

std::unique_ptr<ResidentProcess> ResidentProcess::start(const ToolContext &tool,
                                                        const Confinement &confinement) {
  if (!canStayResident(tool.getLocation()))
    return nullptr;
  std::unique_ptr<ResidentProcess> resident = startWith(tool, confinement, {});
  // opencl-aot turns -march into a variable, which the driver reads once, as it is loaded.
  if (Environment presets = resident ? resident->findLateAssignments() : Environment();
      !presets.empty()) {
    resident.reset();
    resident = startWith(tool, confinement, presets);
  }
  return resident && resident->findLateAssignments().empty() ? std::move(resident) : nullptr;
}

std::unique_ptr<ResidentProcess> ResidentProcess::startWith(const ToolContext &tool,
                                                            const Confinement &confinement,
                                                            const Environment &presets) {
  auto ends = expectedToOptional(Channel::open(startTimeout));
  if (!ends)
    return nullptr;
  std::unique_ptr<ResidentProcess> resident(new ResidentProcess(std::move(ends->first)));

  Command command = makeToolCommand(tool, confinement, "/");
  // A program that ignores the library prints its version and exits.
  command.arguments.emplace_back("--version");
  applyAssignments(command.environment, presets);
  resident->warmEnvironment_ = command.environment;
  command.input = ends->second.get();
  command.output = resident->output_.get();
  command.errors = resident->errors_.get();
  ToolObserver &observer = resident->observer_;
  observer.setDirectories(command.directory, "");
  // The user must not get dumps of the trivial module.
  observer.setWritesDenied(true);
  using enum ToolObserver::Preload;
  if (!resident->output_ || !resident->errors_ ||
      !observer.prepareCommand(command, tool.getDescriptor().usesFastAllocator ? FastAllocator
                                                                               : ForkServer) ||
      errorToBool(Process::start(std::move(command)).moveInto(resident->process_)))
    return nullptr;
  ends.reset();
  // Messages from before main would reach no run.
  if (!receiveReply(resident->channel_) || !takeCaptured(resident->output_).empty() ||
      !takeCaptured(resident->errors_).empty() || !resident->warmUp(tool, confinement))
    return nullptr;

  resident->memory_ = resident->process_->residentMemory();
  observer.setWritesDenied(false);
  observer.updateObservation();
  resident->channel_.setTimeout(confinement.toolTimeout);
  if (errorToBool(
          recordDependencies(observer.getObservation(), tool).moveInto(resident->dependencies_)))
    return nullptr;
  return resident;
}

std::optional<Captured> ResidentProcess::exchange(RequestKind kind,
                                                  const ToolInvocation &invocation) {
  const Command &command = invocation.getCommand();
  observer_.setDirectories(command.directory, invocation.getScratchDirectory());
  if (!sendRequest(channel_, kind, command))
    return std::nullopt;
  Exit exit = receiveReply(channel_).value_or(Exit{.signal = SIGKILL});
  return Captured{exit, invocation.removeScratchPath(takeCaptured(output_)),
                  invocation.removeScratchPath(takeCaptured(errors_))};
}

// Also tries a fork. Whatever the warm-up printed or wrote, that fork must repeat.
bool ResidentProcess::warmUp(const ToolContext &tool, const Confinement &confinement) {
  Residency residency = tool.getDescriptor().residency;
  if (residency == Residency::BeforeMain)
    return true;
  bool runsMain = residency == Residency::AfterTrivialRun;
  auto invocation =
      expectedToOptional(ToolInvocation::create(tool, getTrivialModule(), confinement));
  if (!invocation)
    return false;
  std::optional<Captured> first =
      exchange(runsMain ? RequestKind::RunInServer : RequestKind::BuildOpenClProgram, *invocation);
  if (!first || !first->exit.succeeded())
    return false;
  observer_.updateObservation();
  Observation &observation = observer_.getObservation();
  warmVariables_ = observation.variables;
  applyAssignments(warmEnvironment_, std::exchange(observation.assignments, {}));

  // A thread that is still running may hold a lock, which no fork would ever get.
  for (auto deadline = std::chrono::steady_clock::now() + 2s; !process_->isAsleep();
       std::this_thread::sleep_for(1ms))
    if (std::chrono::steady_clock::now() > deadline)
      return false;

  auto trial = expectedToOptional(ToolInvocation::create(tool, getTrivialModule(), confinement));
  std::optional<Captured> second = trial ? exchange(RequestKind::RunInFork, *trial) : std::nullopt;
  if (!second || !second->exit.succeeded())
    return false;
  return runsMain ? first->output == second->output && first->errors == second->errors &&
                        invocation->readOutputs() == trial->readOutputs()
                  : first->output.empty() && first->errors.empty();
}

Environment ResidentProcess::findLateAssignments() {
  Environment late;
  for (StringRef assignment : observer_.getObservation().assignments)
    if (auto [name, value] = assignment.split('=');
        warmVariables_.contains(name.str()) && findVariable(warmEnvironment_, name) != value)
      late.push_back(assignment.str());
  return late;
}

std::optional<ObservedRun> ResidentProcess::run(const ToolContext &tool,
                                                const ToolInvocation &invocation,
                                                Cancellation &cancellation) {
  std::optional<Captured> captured;
  {
    Cancellation::Scope scope(cancellation, *process_);
    captured = exchange(RequestKind::RunInFork, invocation);
  }
  ObservedRun run{captured.value_or(Captured()), dependencies_};
  if (observer_.updateObservation()) {
    run.dependencies.clear();
    run.recordDependenciesOf(observer_, tool);
  }
  bool isValid = captured && findLateAssignments().empty();
  // A cancellation may have killed the server just after its reply. A failed run has consulted
  // files for its error message that later results must not depend on.
  bool canContinue = isValid && captured->exit.succeeded() && !cancellation.isCancelled();
  dependencies_ = canContinue ? run.dependencies : "";
  return isValid ? std::optional(std::move(run)) : std::nullopt;
}

} // namespace postlink::server
