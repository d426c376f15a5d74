#include "client/launcher/planning.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// From a file in the short plan to the files that it stands for.
using StandIns = StringMap<std::vector<std::string>>;

// The targets that an object holds; nothing for any other argument.
std::optional<std::string> targetsOf(const std::string &argument, ObjectReader &objects) {
  if (argument.starts_with("-") || !argument.ends_with(".o") || !sys::fs::is_regular_file(argument))
    return std::nullopt;
  Expected<const ScannedFile &> file = objects.scan(argument);
  if (!file || file->kind != FileKind::Object) {
    consumeError(file.takeError());
    return std::nullopt;
  }
  std::string targets;
  for (const DeviceCode &code : file->code)
    targets += code.target + (code.isFromNewDriver ? "+" : " ");
  return targets;
}

// The first object of a run always stays, since it may be the value of a flag. The second stands
// for all the others. One more of each further kind stays too, and stands for nothing.
Command shorten(const Command &command, ObjectReader &objects, StandIns &standIns) {
  StringMap<unsigned> mentions;
  for (const std::string &argument : command)
    ++mentions[argument];

  Command shorter;
  size_t runLength = 0;
  std::vector<std::string> *members = nullptr;
  StringSet<> kinds;
  for (const std::string &argument : command) {
    std::optional<std::string> targets =
        mentions[argument] == 1 ? targetsOf(argument, objects) : std::nullopt;
    runLength = targets ? runLength + 1 : 0;
    if (runLength < 2) {
      kinds.clear();
      shorter.push_back(argument);
      continue;
    }
    if (kinds.insert(*targets).second) {
      shorter.push_back(argument);
      std::vector<std::string> &own = standIns[argument];
      members = runLength == 2 ? &own : members;
    }
    members->push_back(argument);
  }
  return shorter;
}

class Expander {
public:
  Expander(StandIns standIns, StringRef scratch)
      : standIns_(std::move(standIns)), scratch_(scratch) {}

  // Nothing if a job uses a stand-in in a way that is not understood.
  std::optional<std::vector<Job>> expand(ArrayRef<Job> jobs) {
    for (const Job &job : jobs) {
      SmallVector<StringRef, 4> files = job.filesUnder(scratch_);
      if (job.kind() == JobKind::Unbundle)
        files.push_back(job.value("input"));
      const auto *standIn =
          find_if(files, [&](StringRef file) { return standIns_.contains(file); });
      if (gathers(job, jobs.back())) {
        if (!gather(job, files))
          return std::nullopt;
      } else if (standIn != files.end()) {
        repeat(job, files, standIns_[*standIn].size());
      } else {
        expanded_.push_back(job);
      }
      seen_.insert_range(files);
    }
    return std::move(expanded_);
  }

private:
  // With -fno-sycl-rdc each object has a device link of its own, and only the host link gathers.
  static bool gathers(const Job &job, const Job &last) {
    return job.arguments.front() == last.arguments.front() ||
           (job.kind() == JobKind::Link && !job.has("only-needed"));
  }

  bool gather(const Job &job, ArrayRef<StringRef> files) {
    Command &arguments = expanded_.emplace_back().arguments;
    for (const std::string &argument : job.arguments) {
      if (auto found = standIns_.find(argument); found != standIns_.end())
        append_range(arguments, found->second);
      else
        arguments.push_back(argument);
    }
    return none_of(files, [&](StringRef file) {
      return standIns_.contains(file) && !is_contained(job.arguments, file);
    });
  }

  void repeat(const Job &job, ArrayRef<StringRef> files, size_t count) {
    for (StringRef file : files) {
      if (seen_.contains(file) || standIns_.contains(file))
        continue;
      std::vector<std::string> &copies = standIns_[file];
      StringRef extension = sys::path::extension(file);
      for (size_t index = 0; index < count; ++index)
        copies.push_back((file.drop_back(extension.size()) + "-" + Twine(index) + extension).str());
    }

    for (size_t index = 0; index < count; ++index) {
      for (std::string &argument : expanded_.emplace_back(job).arguments) {
        for (StringRef file : files) {
          auto found = standIns_.find(file);
          StringRef before = argument;
          if (found != standIns_.end() && before.consume_back(file) &&
              (before.empty() || StringRef("=,@").contains(before.back()))) {
            argument = before.str() + found->second.at(index);
            break;
          }
        }
      }
    }
  }

  StandIns standIns_;
  StringRef scratch_;
  StringSet<> seen_;
  std::vector<Job> expanded_;
};

} // namespace

std::optional<DriverPlan> planLink(const Command &command, AskDriver ask, StringRef scratch,
                                   ObjectReader &objects) {
  StandIns standIns;
  Command shorter = shorten(command, objects, standIns);
  if (shorter.size() == command.size())
    return ask(command);

  std::optional<DriverPlan> plan = ask(std::move(shorter));
  if (!plan || plan->jobs.empty())
    return plan;
  // A warning may be about one object, and then the others may deserve it too.
  bool warnsOfObjects = any_of(
      standIns.keys(), [&](StringRef path) { return StringRef(plan->warnings).contains(path); });
  auto jobs =
      warnsOfObjects ? std::nullopt : Expander(std::move(standIns), scratch).expand(plan->jobs);
  if (!jobs)
    return ask(command);
  plan->jobs = std::move(*jobs);
  return plan;
}

} // namespace postlink::client
