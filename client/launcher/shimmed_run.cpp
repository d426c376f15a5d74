#include "client/launcher/shimmed_run.h"

#include "client/formats/linked_program.h"
#include "client/launcher/scratch.h"
#include "client/link/device_link.h"
#include "client/link/fallback.h"
#include "client/toolchain/real_tools.h"
#include "client/toolchain/shim_environment.h"
#include "proto/support/failure.h"

#include <llvm/Support/FileSystem.h>

using namespace llvm;

namespace postlink::client {
namespace {

bool holdsImages(const std::string &path) {
  if (!sys::fs::is_regular_file(path))
    return false;
  auto file = expectedToOptional(readInput(path));
  return file && hasEmbeddedImages((*file)->getBuffer());
}

sys::TimePoint<> getModificationTime(const std::string &path) {
  sys::fs::file_status status;
  return sys::fs::status(path, status) ? sys::TimePoint<>() : status.getLastModificationTime();
}

// Images that came from an object of -fsycl-link were not linked now.
bool hasLinkedImages(const Command &command, const std::string &output) {
  return holdsImages(output) && none_of(command, [&](const std::string &argument) {
           return argument != output && argument.ends_with(".o") && holdsImages(argument);
         });
}

} // namespace

int runWithShims(const Command &command, const Command &expanded, const Settings &settings) {
  enableShims();
  std::string output = Job{expanded}.value("o").str();
  if (output.empty() &&
      any_of(expanded, [](StringRef text) { return text.ends_with(".o") || text == "-fsycl"; }))
    output = "a.out";
  auto scratch = !output.empty() ? expectedToOptional(Scratch::create()) : std::nullopt;
  if (!scratch)
    return replaceProcess(command);

  exportMarkerDirectory((*scratch)->path());
  sys::TimePoint<> previousTime = getModificationTime(output);
  std::optional<ExitStatus> status = expectedToOptional(runProcess({.arguments = command}));
  if (status && status->succeeded() && !hasMarker(Marker::LinkWasSeen) &&
      getModificationTime(output) != previousTime && hasLinkedImages(expanded, output)) {
    Session session(settings);
    countFallback(toFailure(unknownJob(command.front() + " linked without the shims")), session);
    session.journal().save(output, settings);
  }
  scratch.reset();
  // This gives a shell's exit codes, and also runs a script without an interpreter line.
  return status ? propagateExitStatus(*status) : replaceProcess(command);
}

} // namespace postlink::client
