#include "client/launcher/linker_wrapper.h"

#include "client/launcher/wrapper_inputs.h"
#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr StringLiteral librariesFlag = "sycl-device-libraries";

// The wrapper's flags whose whole effect is in the commands of its dry run, or is read here.
constexpr std::array<StringRef, 19> knownFlags{"bitcode-library",
                                               "cpu-tool-arg",
                                               "cuda-path",
                                               "device-compiler",
                                               "device-debug",
                                               "device-linker",
                                               "gpu-tool-arg",
                                               "host-triple",
                                               "linker-path",
                                               "llvm-spirv-options",
                                               "should-extract",
                                               "sycl-allow-device-image-dependencies",
                                               "sycl-backend-compile-options",
                                               librariesFlag,
                                               "sycl-device-library-location",
                                               "sycl-device-link",
                                               "sycl-post-link-options",
                                               "sycl-target-link-options",
                                               "wrapper-jobs"};

// Its arguments are not quoted, so one with a space comes out as several.
std::vector<Job> parseDryRun(StringRef text) {
  std::vector<Job> jobs;
  for (StringRef line : split(text, '\n')) {
    if (!line.consume_front(" \""))
      continue;
    auto [program, rest] = line.split('"');
    SmallVector<StringRef, 16> words{program};
    SplitString(rest, words, " ");
    jobs.push_back({Command(words.begin(), words.end())});
  }
  return jobs;
}

// The wrapper prints -lfoo as "-l foo", and -shared as --shared.
std::string removeSpacesAndDashes(ArrayRef<std::string> arguments) {
  std::string text = join(arguments, "");
  std::erase_if(text, [](char character) { return character == ' ' || character == '-'; });
  return text;
}

class Planner {
public:
  Planner(const Job &wrapper, Scratch &scratch, ObjectReader &objects, const Settings &settings)
      : wrapper_(wrapper), scratch_(scratch), objects_(objects), settings_(settings) {}

  Expected<WrapperPlan> plan() {
    if (Error error = splitArguments())
      return error;
    if (Error error = WrapperInputs::find(host_, own_.value("sycl-device-library-location"),
                                          objects_, scratch_)
                          .moveInto(inputs_))
      return error;
    std::optional<std::string> text = scratch_.planOf(makeDryRun());
    if (!text)
      return unknownJob("clang-linker-wrapper's dry run failed");
    for (const Job &job : parseDryRun(*text))
      if (Error error = read(job))
        return error;
    return finish();
  }

private:
  Error splitArguments() {
    // The driver puts the wrapper's own flags first.
    auto last = find_if(wrapper_.arguments,
                        [](StringRef text) { return text.starts_with("--linker-path="); });
    if (last == wrapper_.arguments.end() || !wrapper_.value("host-triple").starts_with("x86_64-"))
      return unknownJob("clang-linker-wrapper has no x86-64 linker");
    own_.arguments.assign(wrapper_.arguments.begin(), last + 1);
    if (!own_.hasOnlyFlags(knownFlags))
      return unknownJob("clang-linker-wrapper has a flag that postlink does not know");
    Command arguments(last, wrapper_.arguments.end());
    arguments.front() = own_.value("linker-path");
    std::optional<LinkerCommand> host = parseLinkerCommand(arguments);
    if (!host || is_contained(host->arguments, "-r") ||
        is_contained(host->arguments, "--relocatable") ||
        StringRef(scratch_.path()).contains(' ') ||
        StringRef(wrapper_.arguments.front()).contains(' '))
      return unknownJob("clang-linker-wrapper's plan cannot be read");
    host_ = std::move(*host);
    return Error::success();
  }

  // The wrapper takes all device libraries, so one of them will do.
  Command makeDryRun() const {
    Command command;
    for (StringRef argument : own_.arguments)
      command.emplace_back(
          argument.ltrim('-').starts_with(librariesFlag) ? argument.split(',').first : argument);
    command.emplace_back("--dry-run");
    append_range(command, inputs_.getDryRunArguments());
    return command;
  }

  Error readProgram(ModuleTree &program) {
    Expected<std::vector<const DeviceCode *>> selected = inputs_.identify(extracted_);
    if (!selected)
      return selected.takeError();
    firstCode_ = selected->front();
    for (const DeviceCode *code : *selected)
      program.children.push_back({code->owner, code->bytes});
    return Error::success();
  }

  // The wrapper keeps some of the linker's arguments for itself, such as --save-temps.
  Error readHostLink(const Job &link) {
    Command arguments(link.arguments.begin() + 1, link.arguments.end());
    erase_if(arguments,
             [&](const std::string &text) { return is_contained(wrappedObjects_, text); });
    if (removeSpacesAndDashes(arguments) != removeSpacesAndDashes(inputs_.getDryRunArguments()))
      return unknownJob("clang-linker-wrapper changes the linker's arguments");
    hasHostLink_ = true;
    return Error::success();
  }

  // Such as "spir64_gen".
  StringRef architecture() const {
    return StringRef(firstCode_->target).split('-').second.split('-').first;
  }

  // The real wrapper keeps the equals sign.
  std::string jitOptions(StringRef flag) const {
    return own_.values(flag).empty() ? "" : "=" + own_.value(flag).str();
  }

  Error readLibraries(ModuleTree &tree) {
    for (StringRef name : split(own_.value(librariesFlag), ',')) {
      Expected<const ScannedFile &> file =
          objects_.scan(pathIn(own_.value("sycl-device-library-location"), name));
      if (!file)
        return unknownJob(toString(file.takeError()));
      for (const DeviceCode &code : file->code)
        if (code.target == ("sycl-" + architecture() + "-unknown-unknown").str())
          tree.children.push_back({code.owner, code.bytes});
    }
    return Error::success();
  }

  Error readLink(const Job &link) {
    if (!link.has("only-needed")) {
      if (extracted_.empty() || link.operands().size() != extracted_.size())
        return unknownJob("llvm-link has inputs that come from no object");
      ModuleTree &tree =
          plan_.links.emplace_back().programs.emplace_back(ModuleTree{.onlyNeeded = true});
      Error error = readProgram(tree.children.emplace_back());
      extracted_.clear();
      return error;
    }
    if (link.operands().size() != 2)
      return unknownJob("llvm-link has libraries that the driver did not name");
    return readLibraries(plan_.links.back().programs.front());
  }

  Error readBackend(const Job &job) {
    StringRef output = job.has("output") ? job.value("output") : job.value("o");
    std::optional<v1::Backend> backend =
        describeDriverBackend(job.arguments, job.arguments.back(), output, settings_);
    if (!backend)
      return unknownJob("a back end reads or writes further files");
    plan_.links.back().backends.push_back(std::move(*backend));
    return Error::success();
  }

  Error read(const Job &job) {
    JobKind kind = job.kind();
    if (kind == JobKind::ReadSpirv) {
      extracted_.push_back(join(ArrayRef(job.arguments).drop_front().take_until([](StringRef text) {
        return text == "-o";
      }),
                                " "));
      return Error::success();
    }
    if (job.arguments.front() == host_.arguments.front())
      return readHostLink(job);
    if (job.arguments.front() == "cp" ||
        (kind == JobKind::Unbundle && inputs_.hasStubFor(job.value("input"))))
      return Error::success();
    if (kind == JobKind::Link && (!plan_.links.empty() || !job.has("only-needed")))
      return readLink(job);
    if (!plan_.links.empty()) {
      DeviceLink &link = plan_.links.back();
      if (kind == JobKind::PostLink)
        return parsePostLinkFlags(job.arguments).moveInto(link.flags);
      if (kind == JobKind::Backend)
        return readBackend(job);
      if (job.has("c") && StringRef(job.arguments.back()).contains(".sycl.image.wrapper")) {
        wrappedObjects_.emplace_back(job.value("o"));
        link.objectPath = scratch_.newFile(".o");
        link.wrapper = {architecture().str(), jitOptions("sycl-backend-compile-options"),
                        jitOptions("sycl-target-link-options")};
        return Error::success();
      }
    }
    return unknownJob("clang-linker-wrapper runs " + job.arguments.front());
  }

  Expected<WrapperPlan> finish() {
    if (any_of(plan_.links, [](const DeviceLink &link) {
          return link.objectPath.empty() || link.flags.layout.tables.size() != 1;
        }))
      return unknownJob("clang-linker-wrapper wraps no images");
    if (own_.has("sycl-device-link")) {
      if (plan_.links.size() != 1)
        return unknownJob("-fsycl-link has several targets");
      plan_.links.front().objectPath = host_.getOutput();
      return std::move(plan_);
    }
    if (!hasHostLink_)
      return unknownJob("clang-linker-wrapper runs no host link");
    Command &arguments = plan_.hostLink.emplace(Job{host_.arguments}).arguments;
    auto position = static_cast<ptrdiff_t>(host_.outputIndex);
    for (const DeviceLink &link : plan_.links)
      arguments.insert(arguments.begin() + ++position, link.objectPath);
    return std::move(plan_);
  }

  const Job &wrapper_;
  Scratch &scratch_;
  ObjectReader &objects_;
  const Settings &settings_;
  Job own_;
  LinkerCommand host_;
  WrapperInputs inputs_;
  // As the dry run names them.
  std::vector<std::string> wrappedObjects_;
  bool hasHostLink_ = false;
  // Of the link that is being read.
  std::vector<std::string> extracted_;
  const DeviceCode *firstCode_ = nullptr;
  WrapperPlan plan_;
};

} // namespace

Expected<WrapperPlan> planLinkerWrapper(const Job &wrapper, Scratch &scratch, ObjectReader &objects,
                                        const Settings &settings) {
  return Planner(wrapper, scratch, objects, settings).plan();
}

} // namespace postlink::client
