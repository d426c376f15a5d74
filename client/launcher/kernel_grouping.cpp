#include "client/launcher/kernel_grouping.h"

#include "client/formats/input_file.h"
#include "client/formats/undefined_symbols.h"
#include "client/toolchain/linker_command.h"
#include "proto/support/files.h"
#include "proto/tool_descriptor.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Smaller groups make an edit cheaper, but each adds to a cold link's time and to the program's
// size. docs/aot.md has the measurements.
constexpr uint32_t maxKernelGroupSize = 6;

using Obstacle = std::optional<std::string>;

struct BundleFunction {
  // Of a symbol of libsycl.
  StringRef prefix;
  StringRef description;
  // It reaches kernels that the caller cannot name. Only these count in a shared library, which
  // otherwise selects only its own kernels, or those whose ids the executable has taken.
  bool enumeratesKernels = false;
};

constexpr std::array<BundleFunction, 6> bundleFunctions{{
    {"_ZN4sycl3_V16detail22get_kernel_bundle_implERKNS0_7contextERKSt6vectorINS0_6deviceESaIS6_"
     "EENS0_12bundle_stateERKSt8function",
     "sycl::get_kernel_bundle with a selector", true},
    {"_ZN4sycl3_V114get_kernel_idsE", "sycl::get_kernel_ids", true},
    {"_ZNK4sycl3_V16detail19kernel_bundle_plain14get_kernel_idsE",
     "sycl::kernel_bundle::get_kernel_ids", true},
    {"_ZNK4sycl3_V16detail19kernel_bundle_plain5beginE",
     "sycl::kernel_bundle::begin, or get_native of a bundle", true},
    {"_ZN4sycl3_V16detail22get_kernel_bundle_implE", "sycl::get_kernel_bundle"},
    {"_ZN4sycl3_V16detail18get_kernel_id_implE", "sycl::get_kernel_id"},
}};

// Walks the inputs of a host link, including those that linker scripts name.
class InputScanner {
public:
  InputScanner(LinkerCommand linker, StringRef toolchainLibraryDirectory)
      : linker_(std::move(linker)), toolchainLibraryDirectory_(toolchainLibraryDirectory) {}

  Obstacle findObstacle() {
    size_t commandLength = linker_.arguments.size();
    // scanFile() appends the words of a linker script.
    for (size_t index = 1; index < linker_.arguments.size(); ++index) {
      std::string argument = linker_.arguments[index];
      bool isLibrary = argument.starts_with("-l");
      std::string path = isLibrary ? linker_.findLibrary(index) : argument;
      if (path.empty() && isLibrary && index < commandLength)
        return "no -L directory has " + argument + ", so its host code is unknown";
      if (index == linker_.outputIndex || !sys::fs::is_regular_file(path) ||
          isHostRuntime(path, toolchainLibraryDirectory_) || !scanned_.insert(path).second)
        continue;
      Expected<Obstacle> obstacle = scanFile(path);
      if (!obstacle)
        return "cannot read the symbols of " + path + ": " + toString(obstacle.takeError());
      if (*obstacle)
        return *obstacle;
    }
    return std::nullopt;
  }

private:
  Expected<Obstacle> scanFile(const std::string &path) {
    auto file = readInput(path);
    if (!file)
      return file.takeError();
    file_magic magic = identify_magic((*file)->getBuffer());
    if (magic == file_magic::unknown) {
      addScriptInputs((*file)->getBuffer());
      return std::nullopt;
    }
    auto functions = filter_to_vector(bundleFunctions, [&](const BundleFunction &function) {
      return function.enumeratesKernels || magic != file_magic::elf_shared_object;
    });
    Expected<std::optional<size_t>> match =
        findUndefinedSymbol(**file, map_to_vector(functions, std::mem_fn(&BundleFunction::prefix)));
    if (!match)
      return match.takeError();
    return *match ? Obstacle(path + " calls " + functions[**match].description.str())
                  : std::nullopt;
  }

  // Any word may be a file, as in GROUP(libgcc_s.so.1 -lgcc). One that is none is skipped later.
  void addScriptInputs(StringRef script) {
    SmallVector<StringRef, 32> words;
    SplitString(script, words, " \t\r\n(),;\"");
    for (StringRef word : words) {
      if (word.starts_with("-l") || sys::fs::is_regular_file(word))
        linker_.arguments.emplace_back(word);
      else if (word.contains('.'))
        linker_.arguments.push_back("-l:" + word.str());
    }
  }

  LinkerCommand linker_;
  StringRef toolchainLibraryDirectory_;
  StringSet<> scanned_;
};

bool linksExecutable(const Job &job) {
  return job.has("dynamic-linker") &&
         none_of(std::array{"shared", "Bshareable", "r", "relocatable"},
                 [&](StringRef flag) { return job.has(flag); });
}

Expected<Obstacle> findHostObstacle(const Job *hostLink, function_ref<Error()> makeHostObjects,
                                    StringRef toolchainLibraryDirectory) {
  std::optional<LinkerCommand> linker =
      hostLink != nullptr ? parseLinkerCommand(hostLink->arguments) : std::nullopt;
  if (!linker || !linksExecutable(Job{linker->arguments}))
    return "the output is not an executable, so host code outside this link may select its kernels";
  if (Error error = makeHostObjects())
    return error;
  return InputScanner(std::move(*linker), toolchainLibraryDirectory).findObstacle();
}

bool isAotWithDefaultSplit(const DeviceLink &link) {
  return is_contained(link.flags.behaviour, "-split=auto") &&
         any_of(link.backends, [](const v1::Backend &backend) {
           return findToolDescriptor(backend)->stage == v1::Step::STAGE_COMPILE;
         });
}

} // namespace

Error enableKernelGroups(MutableArrayRef<DeviceLink> links, const Job *hostLink,
                         function_ref<Error()> makeHostObjects, Session &session) {
  auto candidates = make_filter_range(links, isAotWithDefaultSplit);
  AotSplit setting = session.settings().aotSplit;
  if (setting == AotSplit::Never || candidates.empty())
    return Error::success();
  if (setting == AotSplit::Auto) {
    // sycl-post-link is in PREFIX/bin/compiler.
    std::string libraryDirectory =
        pathIn(sys::path::parent_path(links.front().flags.program), "../../lib");
    Expected<Obstacle> obstacle = findHostObstacle(hostLink, makeHostObjects, libraryDirectory);
    if (!obstacle)
      return obstacle.takeError();
    if (*obstacle) {
      session.journal().setHostGroupingObstacle(**obstacle);
      return Error::success();
    }
  }
  for (DeviceLink &link : candidates)
    link.flags.options.set_max_kernel_group_size(maxKernelGroupSize);
  return Error::success();
}

} // namespace postlink::client
