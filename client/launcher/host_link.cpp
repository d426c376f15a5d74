#include "client/launcher/host_link.h"

#include "client/formats/replace_file.h"
#include "client/link/device_link.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::client {
namespace {

// For -flink-huge-device-code: images go after all other data, on pages of their own, so that the
// host's code still reaches that data with 32-bit offsets.
constexpr StringLiteral hugeDeviceCodeScript = R"(SECTIONS {
  . = SEGMENT_START("offload-device-code", .);
  OFFLOAD_DEVICE_CODE ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1)) : {
    *(__CLANG_OFFLOAD_BUNDLE__*)
  }
} INSERT AFTER .bss
)";

} // namespace

void linkObjectsInPlace(std::vector<Job> &jobs, ObjectReader &objects) {
  // A partial link would keep those sections.
  if (jobs.back().has("r") || jobs.back().has("relocatable"))
    return;
  StringMap<std::string> originals;
  for (Job &job : jobs) {
    if (job.kind() != JobKind::Unbundle) {
      for (std::string &argument : job.arguments)
        if (auto found = originals.find(argument); found != originals.end())
          argument = found->second;
      continue;
    }
    std::string input = job.value("input").str();
    if (job.value("type") != "o" || !job.value("targets").starts_with("host-") ||
        job.values("output").empty())
      continue;
    Expected<const ScannedFile &> file = objects.scan(input);
    if (file && file->kind == FileKind::Object)
      originals[job.values("output").front()] = input.starts_with("-") ? "./" + input : input;
    consumeError(file.takeError());
  }
}

Error writeDriverFiles(ArrayRef<Job> jobs, StringRef scratch) {
  StringSet<> made;
  for (const Job &job : jobs) {
    bool isHostLink =
        job.arguments.front() == jobs.back().arguments.front() && !job.has("cc1") && !job.has("c");
    for (StringRef file : job.filesUnder(scratch)) {
      if (!made.insert(file).second || !isHostLink || file == job.value("o"))
        continue;
      if (!is_contained(job.values("T"), file))
        return unknownJob("the driver writes " + sys::path::filename(file) + " by itself");
      std::ignore = sys::fs::create_directories(sys::path::parent_path(file));
      if (Error error = replaceFile(file.str(), hugeDeviceCodeScript))
        return error;
    }
  }
  return Error::success();
}

} // namespace postlink::client
