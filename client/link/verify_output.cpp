#include "client/formats/linked_program.h"
#include "client/formats/property_file.h"
#include "client/link/comparison.h"
#include "client/link/verify.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/FileSystem.h>

#include <set>

using namespace llvm;

namespace postlink::client {
namespace {

using EmbeddedImages = std::vector<EmbeddedImage>;

std::vector<std::string> getSortedEntryPoints(const EmbeddedImage &embedded) {
  std::vector<std::string> names(embedded.image.entry_points().begin(),
                                 embedded.image.entry_points().end());
  sort(names);
  return names;
}

// Sorted, since the two wrappers put their tables into different sections.
Expected<EmbeddedImages> readImages(std::string path, VerificationReport &report) {
  // The tables of an object are complete only once its relocations are applied.
  if (file_magic magic; !identify_magic(path, magic) && magic == file_magic::elf_relocatable) {
    std::string object = std::exchange(path, report.makePath("relocated"));
    if (Error error = report.runTool({"ld", "--unresolved-symbols=ignore-all", "--noinhibit-exec",
                                      "-e", "0", object, "-o", path}))
      return error;
  }
  auto file = readInput(path);
  if (!file)
    return file.takeError();
  Expected<EmbeddedImages> images = readEmbeddedImages((*file)->getBuffer());
  if (images)
    std::ranges::stable_sort(*images, {}, [](const EmbeddedImage &embedded) {
      return std::pair(embedded.target, getSortedEntryPoints(embedded));
    });
  return images;
}

std::set<std::string> getKernels(const EmbeddedImages &images) {
  std::set<std::string> kernels;
  for (const EmbeddedImage &embedded : images)
    for (const std::string &name : embedded.image.entry_points())
      kernels.insert(name + " for " + embedded.target);
  return kernels;
}

Error compareKernels(const EmbeddedImages &actual, const EmbeddedImages &expected) {
  std::set<std::string> actualKernels = getKernels(actual);
  for (const std::string &kernel : getKernels(expected))
    if (actualKernels.erase(kernel) == 0)
      return createStringError("the output lacks the kernel " + kernel);
  if (!actualKernels.empty())
    return createStringError("a stock link lacks the kernel " + *actualKernels.begin());
  return Error::success();
}

std::string describeOptions(const EmbeddedImage &embedded) {
  return join_items('\n', embedded.target, embedded.compileOptions, embedded.linkOptions);
}

// Removes each stock image that the output has as kernel groups, and those groups, provided that
// they have the image's options and each of its kernels once. verifyPostLink() has compared the
// undivided image, and verifyBackends() the machine code of each group.
void removeKernelGroups(EmbeddedImages &actual, EmbeddedImages &expected) {
  erase_if(expected, [&](const EmbeddedImage &whole) {
    if (isSpirv(getUncompressedCode(whole.image)))
      return false;
    std::vector<std::string> kernels = getSortedEntryPoints(whole);
    auto isGroup = [&](const EmbeddedImage &group) {
      const auto &names = group.image.entry_points();
      return !names.empty() && std::cmp_less(names.size(), kernels.size()) &&
             std::ranges::binary_search(kernels, names[0]) &&
             describeOptions(group) == describeOptions(whole);
    };
    std::vector<std::string> grouped;
    for (const EmbeddedImage &group : make_filter_range(actual, isGroup))
      append_range(grouped, group.image.entry_points());
    sort(grouped);
    if (grouped.empty() || grouped != kernels)
      return false;
    erase_if(actual, isGroup);
    return true;
  });
}

std::string describeImage(const EmbeddedImage &embedded) {
  return join_items('\n', describeOptions(embedded),
                    embedded.image.compressed() ? "compressed" : "",
                    join(getSortedEntryPoints(embedded), "\n"),
                    normalizeProperties(formatProperties(embedded.image.properties())));
}

Error compareImages(const EmbeddedImages &actual, const EmbeddedImages &expected,
                    StringRef toolDirectory, VerificationReport &report, Session &session) {
  if (actual.size() != expected.size())
    return createStringError("a stock link has " + Twine(expected.size()) +
                             " images, and the output " + Twine(actual.size()));
  std::vector<ModulePair> modules;
  for (auto [index, actualImage, expectedImage] : enumerate(actual, expected)) {
    ModulePair pair{"image " + std::to_string(index) + " of the output",
                    getUncompressedCode(actualImage.image),
                    getUncompressedCode(expectedImage.image)};
    if (Error error = report.compare(describeImage(actualImage), describeImage(expectedImage),
                                     pair.name + " has other options, entry points or properties"))
      return error;
    // verifyBackends() has checked machine code.
    if (isSpirv(pair.expected) && pair.actual != pair.expected)
      modules.push_back(std::move(pair));
  }
  return compareSpirv(modules, toolDirectory, report, session);
}

} // namespace

Expected<StockLink> StockLink::run(Command command, const Settings &settings) {
  StockLink link;
  if (Error error = VerificationReport::create(settings).moveInto(link.report_))
    return error;
  link.output_ = link.report_->makePath("stock");
  command.insert(command.end(), {"-o", link.output_});
  link.failure_ = toString(link.report_->runTool(std::move(command)));
  return link;
}

Error StockLink::verifyOutput(const std::string &path, Scope scope, StringRef toolDirectory,
                              Session &session) {
  auto compare = [&]() -> Error {
    if (!failure_.empty())
      return createStringError(failure_);
    // Such as /dev/null.
    if (!sys::fs::is_regular_file(path))
      return Error::success();
    Expected<EmbeddedImages> expected = readImages(output_, *report_);
    if (!expected)
      return expected.takeError();
    Expected<EmbeddedImages> actual = readImages(path, *report_);
    if (!actual)
      return actual.takeError();
    if (Error error = compareKernels(*actual, *expected); error || scope == Scope::KernelNames)
      return error;
    if (session.settings().aotSplit != AotSplit::Never)
      removeKernelGroups(*actual, *expected);
    return compareImages(*actual, *expected, toolDirectory, *report_, session);
  };
  return report_->conclude(compare());
}

} // namespace postlink::client
