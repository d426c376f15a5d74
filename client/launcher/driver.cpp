#include "client/launcher/driver.h"

#include "client/launcher/prediction_cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>

using namespace llvm;

namespace postlink::client {
namespace {

struct PrintedPlan {
  // A plan is in doubt from when the driver has printed another until it prints the same twice.
  enum class Standing : char { Trusted = 't', InDoubt = 'd' };

  std::string text;
  // Where its temporary files are.
  std::string scratch;
  Standing standing = Standing::Trusted;

  static PrintedPlan ask(const Command &command, Scratch &scratch) {
    return {scratch.planOf(command).value_or(""), scratch.path()};
  }

  static std::optional<PrintedPlan> readFrom(const PredictionCacheEntry &entry) {
    std::string content = entry.read().value_or("");
    auto [scratch, text] = StringRef(content).substr(1).split('\0');
    if (scratch.empty())
      return std::nullopt;
    return PrintedPlan{text.str(), scratch.str(), Standing{content.front()}};
  }

  bool writeTo(const PredictionCacheEntry &entry) const {
    return entry.write(static_cast<char>(standing) + scratch + '\0' + text);
  }

  // With its temporary files in another folder.
  std::optional<DriverPlan> parseFor(StringRef otherScratch) const {
    std::optional<DriverPlan> plan = parseDriverPlan(text);
    if (plan)
      for (Job &job : plan->jobs)
        for (std::string &argument : job.arguments)
          argument = join(to_vector(split(argument, scratch)), otherScratch);
    return plan;
  }

  bool isLike(const PrintedPlan &other) const {
    std::optional<DriverPlan> ours = parseDriverPlan(text);
    std::optional<DriverPlan> theirs = parseDriverPlan(other.text);
    return ours && theirs && ours->warnings == theirs->warnings &&
           ours->configurationFiles == theirs->configurationFiles &&
           withoutRandomNames(ours->jobs, scratch) ==
               withoutRandomNames(theirs->jobs, other.scratch);
  }
};

} // namespace

bool linksDeviceCode(ArrayRef<Job> jobs) {
  return any_of(jobs, [](const Job &job) {
    return job.kind() == JobKind::PostLink || job.kind() == JobKind::LinkerWrapper;
  });
}

bool maySpeculate(ArrayRef<Job> jobs, const Settings &settings) {
  // A compile's flags hold random ids. Under -fsycl-link the last job is one that we do ourselves,
  // so its output would not wait for the validation.
  return !settings.recompute && !settings.verify && linksDeviceCode(jobs) &&
         none_of(jobs,
                 [](const Job &job) { return job.has("cc1") || job.has("sycl-device-link"); }) &&
         !jobs.back().has("c");
}

std::optional<DriverPlan> askDriver(Command command, Scratch &scratch, Speculation &speculation,
                                    const Settings &settings) {
  speculation.validate();
  // Not last, where it could be taken for the value of a flag.
  command.insert(command.begin() + 1, "-###");
  Command key = command;
  key.push_back(sys::Process::GetEnv("PATH").value_or(""));
  PredictionCacheEntry entry(settings.dir, key);
  auto isPredictable = [&](const std::optional<DriverPlan> &plan) {
    return plan && plan->warnings.empty() && maySpeculate(plan->jobs, settings);
  };

  std::optional<PrintedPlan> last = PrintedPlan::readFrom(entry);
  if (last && last->standing == PrintedPlan::Standing::Trusted) {
    if (std::optional<DriverPlan> predicted = last->parseFor(scratch.path());
        isPredictable(predicted)) {
      speculation.validateConcurrently([=, &scratch] {
        PrintedPlan printed = PrintedPlan::ask(command, scratch);
        if (printed.isLike(*last))
          return Validation::Passed;
        printed.standing = PrintedPlan::Standing::InDoubt;
        return printed.writeTo(entry) ? Validation::Corrected : Validation::Uncorrected;
      });
      return predicted;
    }
  }

  PrintedPlan printed = PrintedPlan::ask(command, scratch);
  if (last && !last->isLike(printed))
    printed.standing = PrintedPlan::Standing::InDoubt;
  std::optional<DriverPlan> plan = printed.parseFor(scratch.path());
  if (isPredictable(plan))
    printed.writeTo(entry);
  return plan;
}

} // namespace postlink::client
