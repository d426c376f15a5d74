#include "client/journal/changes.h"

#include <google/protobuf/text_format.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

using namespace llvm;

namespace postlink::client {
namespace {

StringMap<std::string> digestsOf(const record::Job &job) {
  StringMap<std::string> digests;
  for (const record::Job::Input &input : job.inputs())
    digests[input.name()] += input.digest();
  return digests;
}

std::vector<std::string> namesOf(const record::Job &job) {
  auto names =
      map_range(job.inputs(), [](const record::Job::Input &input) { return input.name(); });
  return {names.begin(), names.end()};
}

// A link has a job for each target, or for each object.
const record::Job *counterpartOf(const record::Job &job, const record::Link &link) {
  auto likeness = [&, names = digestsOf(job)](const record::Job &other) {
    return std::pair(
        count_if(other.inputs(), [&](const auto &input) { return names.contains(input.name()); }),
        other.backends_size() == job.backends_size() &&
            (job.backends().empty() ||
             other.backends().rbegin()->tool() == job.backends().rbegin()->tool()));
  };
  auto best = std::ranges::max_element(link.jobs(), {}, likeness);
  return best == link.jobs().end() ? nullptr : &*best;
}

// Such as "now -a, was -b".
template <class Words> std::string difference(const Words &now, const Words &before) {
  std::vector<std::string> parts;
  for (const auto &word : now)
    if (!is_contained(before, word))
      parts.push_back("now " + std::string(word));
  for (const auto &word : before)
    if (!is_contained(now, word))
      parts.push_back("was " + std::string(word));
  return join(parts, ", ");
}

std::vector<std::string> linesOf(const v1::Options &options) {
  std::string text;
  google::protobuf::TextFormat::PrintToString(options, &text);
  // "split: SPLIT_KERNEL" becomes "split=kernel".
  std::vector<std::string> lines;
  for (StringRef line : split(StringRef(text).trim(), '\n')) {
    auto [name, value] = line.split(": ");
    bool isEnumerator = value.consume_front(name.upper() + "_");
    lines.push_back(name.str() + "=" + (isEnumerator ? value.lower() : value.str()));
  }
  return lines;
}

std::string changeToBackends(const record::Job &job, const record::Job &before) {
  if (job.backends_size() != before.backends_size())
    return "the target changed";
  for (auto [now, then] : zip(job.backends(), before.backends())) {
    if (std::string flags = difference(now.arguments(), then.arguments()); !flags.empty())
      return "the flags of " + now.tool() + " changed (" + flags + ")";
    if (now.fingerprint() != then.fingerprint())
      return now.tool() + " changed, or a library, file or variable that it reads";
  }
  return {};
}

} // namespace

Changes::Changes(const record::Job &job, const record::Link *previous) {
  const record::Job *before = previous != nullptr ? counterpartOf(job, *previous) : nullptr;
  if (before == nullptr)
    toAll_ = "no earlier link of this output is recorded";
  else if (job.build() != before->build())
    toAll_ = "postlink itself changed";
  else if (job.salt() != before->salt())
    toAll_ = "the salt changed";
  else if (std::string flags = difference(linesOf(job.options()), linesOf(before->options()));
           !flags.empty())
    toAll_ = "the flags changed (" + flags + ")";
  if (!toAll_.empty())
    return;

  toBackends_ = changeToBackends(job, *before);
  StringMap<std::string> now = digestsOf(job);
  StringMap<std::string> then = digestsOf(*before);
  SetVector<std::string, std::vector<std::string>, StringSet<>> all;
  for (const std::string &name : namesOf(*before))
    if (!now.contains(name))
      all.insert(name + " was removed");
  for (const record::Job::Input &input : job.inputs()) {
    std::string &change = toInputs_.emplace_back();
    if (now[input.name()] != then.lookup(input.name()))
      all.insert(change = input.name() + (then.contains(input.name()) ? " changed" : " is new"));
  }
  // The record does not say which of them the image depends on.
  constexpr size_t mostNamed = 3;
  if (!all.empty())
    toProgram_ = "of other inputs (" + join(all.getArrayRef().take_front(mostNamed), ", ") +
                 (all.size() > mostNamed ? ", ...)" : ")");
  else if (namesOf(job) != namesOf(*before))
    toProgram_ = "the order of the inputs changed";
}

std::string Changes::reasonFor(const v1::Step *build) const {
  if (!toAll_.empty())
    return toAll_;
  if (build != nullptr)
    for (uint32_t input : build->inputs())
      if (input < toInputs_.size() && !toInputs_[input].empty())
        return toInputs_[input];
  // A build that writes SPIR-V also depends on the translator and its flags.
  bool programChanged = build != nullptr && !toProgram_.empty();
  const std::string &other = programChanged || toBackends_.empty() ? toProgram_ : toBackends_;
  return other.empty() ? "nothing changed, but it had left the cache or recompute was set" : other;
}

std::vector<std::string> inputsThatAlwaysChange(ArrayRef<record::Link> history) {
  constexpr size_t linksCompared = 3;
  std::vector<std::string> names;
  if (history.size() < linksCompared)
    return names;
  for (const record::Job &job : history.front().jobs()) {
    const record::Job *second = counterpartOf(job, history[1]);
    const record::Job *third = counterpartOf(job, history[2]);
    if (second == nullptr || third == nullptr)
      continue;
    std::array digests{digestsOf(job), digestsOf(*second), digestsOf(*third)};
    for (const std::string &name : namesOf(job))
      if (digests[2].contains(name) && digests[0][name] != digests[1][name] &&
          digests[1][name] != digests[2][name] && !is_contained(names, name))
        names.push_back(name);
  }
  return names;
}

} // namespace postlink::client
