#include "client/journal/explain.h"

#include "client/formats/short_name.h"
#include "client/journal/changes.h"
#include "client/journal/journal.h"
#include "proto/support/failure.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Chrono.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Path.h>

#include <map>
#include <set>

using namespace llvm;

namespace postlink::client {
namespace {

constexpr size_t mostRows = 10;

std::string seconds(uint64_t microseconds) {
  return formatv("{0:F2} s", static_cast<double>(microseconds) / 1e6);
}

std::string headline(const record::Link &link) {
  sys::TimePoint<> start{std::chrono::microseconds(link.start_microseconds())};
  return formatv("{0}, at {1:%Y-%m-%d %H:%M:%S}, in {2}", link.output(), start,
                 seconds(link.microseconds()));
}

struct ImageWork {
  const record::Job *job = nullptr;
  const record::Job::Image *image = nullptr;
  const v1::Step *build = nullptr;
  uint64_t microseconds = 0;
  bool ranTools = false;
  bool ranAheadOfTime = false;

  std::string name() const {
    constexpr size_t longestName = 90;
    std::string text =
        image->kernels() == 0 ? "an image with no kernels" : shortName(image->first_kernel());
    if (text.size() > longestName)
      text = text.substr(0, longestName) + "...";
    return image->kernels() > 1 ? formatv("{0} and {1} more", text, image->kernels() - 1).str()
                                : text;
  }
};

// Slowest first.
std::vector<ImageWork> workOf(const record::Link &link) {
  std::vector<ImageWork> all;
  for (const record::Job &job : link.jobs()) {
    std::map<uint32_t, ImageWork> byGroup;
    for (const record::Job::Image &image : job.images())
      byGroup[image.group()] = {&job, &image};
    for (const v1::Step &step : job.steps()) {
      auto found = byGroup.find(step.group());
      if (!step.has_group() || found == byGroup.end())
        continue;
      ImageWork &work = found->second;
      work.microseconds += step.microseconds();
      work.build = step.stage() == v1::Step::STAGE_BUILD ? &step : work.build;
      work.ranTools |= step.stage() != v1::Step::STAGE_BUILD;
      work.ranAheadOfTime |= step.stage() == v1::Step::STAGE_COMPILE;
    }
    append_range(all, make_second_range(byGroup));
  }
  std::ranges::stable_sort(all, std::greater(), &ImageWork::microseconds);
  return all;
}

void printTimes(const record::Link &link) {
  MapVector<std::string, uint64_t, StringMap<unsigned>> phases;
  for (const record::Phase &phase : link.phases())
    phases[phase.name()] += phase.microseconds();
  outs() << "\nWhere the time went\n";
  for (auto &[name, time] : phases)
    outs() << formatv("  {0,9}  {1}\n", seconds(time), name);

  std::map<v1::Step::Stage, std::pair<uint64_t, size_t>> stages;
  for (const record::Job &job : link.jobs())
    for (const v1::Step &step : job.steps())
      stages[step.stage()] = {stages[step.stage()].first + step.microseconds(),
                              stages[step.stage()].second + 1};
  if (!stages.empty())
    outs() << "In the daemon, added up over its workers\n";
  for (auto &[stage, total] : stages)
    outs() << formatv("  {0,9}  {1} ({2})\n", seconds(total.first), nameOf(stage), total.second);
}

void printRebuilt(const record::Link &link, ArrayRef<ImageWork> work,
                  const record::Link *previous) {
  size_t images = 0;
  for (const record::Job &job : link.jobs())
    images += job.image_count();
  outs() << formatv("\nImages: {0}, rebuilt: {1}", images,
                    count_if(work, [](const ImageWork &one) { return one.build != nullptr; }));
  // With -B the driver calls the back ends, and this record does not see them.
  if (any_of(link.jobs(), [](const record::Job &job) { return !job.backends().empty(); }))
    outs() << ", given to a back end: "
           << count_if(work, [](const ImageWork &one) { return one.ranTools; });
  outs() << '\n';
  if (work.empty())
    return;

  std::map<const record::Job *, Changes> changes;
  MapVector<std::string, size_t, StringMap<unsigned>> reasons;
  auto reasonFor = [&](const ImageWork &one) {
    return changes.try_emplace(one.job, *one.job, previous).first->second.reasonFor(one.build);
  };
  for (const ImageWork &one : work)
    ++reasons[reasonFor(one)];
  auto counted = reasons.takeVector();
  std::ranges::stable_sort(counted, std::greater(), [](const auto &row) { return row.second; });
  for (const auto &[reason, count] : ArrayRef(counted).take_front(mostRows))
    outs() << formatv("  {0,9}  because {1}\n", count, reason);
  if (counted.size() > mostRows)
    outs() << formatv("{0,13}and {1} more reasons\n", "", counted.size() - mostRows);

  outs() << "\nThe slowest\n";
  for (const ImageWork &one : work.take_front(mostRows)) {
    outs() << formatv("  {0,9}  {1}\n", seconds(one.microseconds), one.name());
    if (counted.size() > 1)
      outs() << formatv("{0,13}because {1}\n", "", reasonFor(one));
  }
}

void printWholeImages(const record::Link &link) {
  // Several targets, and several images of one file, often have the same obstacle.
  std::set<std::string> lines;
  if (link.has_host_grouping_obstacle())
    lines.insert("every file, because " + link.host_grouping_obstacle());
  for (const record::Job &job : link.jobs())
    for (const record::Job::Image &image : job.whole_images())
      lines.insert(image.source_file() + ", because " + image.grouping_obstacle());
  if (!lines.empty())
    outs() << "\nNot divided into kernel groups\n";
  for (const std::string &line : lines)
    outs() << "  " << line << '\n';
}

void printSpirvDeclines(const record::Link &link) {
  std::map<std::string, uint32_t> imageCounts;
  for (const record::Job &job : link.jobs())
    for (const auto &[construct, imageCount] : job.spirv_declines())
      imageCounts[construct] += imageCount;
  if (!imageCounts.empty())
    outs() << "\nImages that the SPIR-V writer left to llvm-spirv\n";
  for (const auto &[construct, imageCount] : imageCounts)
    outs() << formatv("  {0,9}  with {1}\n", imageCount, construct);
}

std::vector<std::string> adviceOn(ArrayRef<record::Link> history, ArrayRef<ImageWork> work) {
  std::vector<std::string> advice;
  if (any_of(work, [](const ImageWork &one) {
        return one.ranAheadOfTime && one.image->kernels() > 2 &&
               one.job->options().split() != v1::Options::SPLIT_KERNEL &&
               one.job->options().max_kernel_group_size() == 0;
      }))
    advice.emplace_back(
        history.front().has_host_grouping_obstacle()
            ? "With aot_split = always, an edit would compile only a few kernels. That is safe if "
              "the program takes from each kernel bundle only the kernels that it asked for."
            : "With -fsycl-device-code-split=per_kernel, an edit would compile only the kernels "
              "that it changes.");

  std::vector<std::string> restless = inputsThatAlwaysChange(history);
  for (const std::string &name : ArrayRef(restless).take_front(mostRows))
    advice.push_back("The device code of " + name +
                     " changed at each of the last two links. If nobody edited it, make its "
                     "compile reproducible.");
  if (!restless.empty() &&
      any_of(work, [](const ImageWork &one) { return one.image->has_random_id(); }))
    advice.emplace_back(
        "File-local device globals and specialization constants get a random name at each compile. "
        "Move them into a named namespace, or compile with -Xclang -fsycl-unique-prefix=NAME, "
        "with a NAME that no other file has.");
  return advice;
}

// From 1. A path comes before a file's name, and that before part of a path.
size_t numberOf(StringRef wanted, ArrayRef<record::Link> links) {
  if (size_t number = 1; wanted.empty() || !wanted.getAsInteger(10, number))
    return number;
  auto likeness = [&, path = recordedPath(wanted)](const record::Link &link) {
    StringRef output = link.output();
    return std::tuple(output == path, sys::path::filename(output) == wanted,
                      output.contains(wanted));
  };
  const record::Link *best = std::ranges::max_element(links, {}, likeness);
  return likeness(*best) == std::tuple(false, false, false) ? 0 : best - links.begin() + 1;
}

} // namespace

Error explain(const ExplainOptions &options, const Settings &settings) {
  std::vector<record::Link> links = readJournal(settings);
  if (links.empty())
    return createStringError("no link has been recorded in " + settings.dir +
                             "; make one with: postlink icpx -fsycl ...");
  if (options.list) {
    for (auto [index, link] : enumerate(links))
      outs() << formatv("{0,4}  {1}\n", index + 1, headline(link));
    return Error::success();
  }

  size_t number = numberOf(options.link, links);
  if (number == 0 || number > links.size())
    return createStringError("no recorded link matches '" + options.link +
                             "'; see postlink explain --list");
  // This link, then the earlier ones of the same output. A failed one has no job to compare with.
  std::vector<record::Link> history{links[number - 1]};
  copy_if(drop_begin(links, number), std::back_inserter(history), [&](const record::Link &link) {
    return link.output() == links[number - 1].output() && !link.jobs().empty();
  });

  const record::Link &link = history.front();
  std::vector<ImageWork> work = workOf(link);
  outs() << headline(link) << '\n';
  printTimes(link);
  if (!link.jobs().empty())
    printRebuilt(link, work, history.size() > 1 ? &history[1] : nullptr);
  else if (link.fallbacks().empty())
    outs() << "\nIt failed before its images were made.\n";
  printWholeImages(link);
  printSpirvDeclines(link);
  if (!link.fallbacks().empty())
    outs() << "\nLeft to the toolchain's own tools\n";
  for (const v1::Failure &failure : link.fallbacks())
    outs() << "  " << postlink::nameOf(failure.fallback_reason()) << ": " << failure.message()
           << '\n';
  std::vector<std::string> advice = adviceOn(history, work);
  if (!advice.empty())
    outs() << "\nWhat would help\n";
  for (const std::string &line : advice)
    outs() << "  " << line << '\n';
  return Error::success();
}

} // namespace postlink::client
