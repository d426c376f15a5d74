#include "client/toolchain/shim_environment.h"

#include "client/toolchain/job.h"
#include "proto/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>

#include <fcntl.h>

using namespace llvm;

namespace postlink::client {
namespace {

// The underscore keeps them apart from the settings.
constexpr const char *disabledVariable = "_POSTLINK_SHIMS_DISABLED";
constexpr const char *markerVariable = "_POSTLINK_MARKER_DIRECTORY";

std::string &getMarkerDirectory() {
  static std::string directory = sys::Process::GetEnv(markerVariable).value_or("");
  return directory;
}

std::string getMarkerPath(Marker marker) {
  return pathIn(getMarkerDirectory(), "postlink-marker-" + Twine(static_cast<unsigned>(marker)));
}

} // namespace

void enableShims() {
  std::string path = sys::Process::GetEnv("COMPILER_PATH").value_or("");
  setenv("COMPILER_PATH", (path + (path.empty() ? "" : ":") + shimDirectory()).c_str(), 1);
}

void disableShims(Environment &environment) { setVariable(environment, disabledVariable, "1"); }

bool areShimsDisabled() { return sys::Process::GetEnv(disabledVariable).has_value(); }

void exportMarkerDirectory(StringRef directory) {
  if (hasExportedMarkerDirectory())
    return;
  getMarkerDirectory() = directory;
  setenv(markerVariable, getMarkerDirectory().c_str(), 1);
}

bool hasExportedMarkerDirectory() { return sys::Process::GetEnv(markerVariable).has_value(); }

void findMarkerDirectory(ArrayRef<std::string> arguments) {
  for (StringRef argument : arguments)
    if (getMarkerDirectory().empty() && argument.starts_with("/") && isDriversTemporary(argument))
      getMarkerDirectory() = sys::path::parent_path(argument);
}

bool setMarker(Marker marker) {
  return getMarkerDirectory().empty() ||
         FileDescriptor(open(getMarkerPath(marker).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                             sys::fs::owner_read)) ||
         errno != EEXIST;
}

bool hasMarker(Marker marker) {
  return !getMarkerDirectory().empty() && sys::fs::exists(getMarkerPath(marker));
}

} // namespace postlink::client
