// How the processes of one link tell each other about the shims, through inherited variables.
#pragma once

#include "proto/support/environment.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

// Makes every driver below this process find the shims. They come after the user's own -B and
// COMPILER_PATH directories.
void enableShims();

// Makes every shim that starts in `environment` run the toolchain's tool and nothing else.
void disableShims(Environment &environment);
bool areShimsDisabled();

// The processes of a link share marker files in one directory. This passes `directory` to the
// children, unless an ancestor has passed one already.
void exportMarkerDirectory(llvm::StringRef directory);
bool hasExportedMarkerDirectory();
// Without such an ancestor, a shim uses the driver's temporary directory, if `arguments` name it.
void findMarkerDirectory(llvm::ArrayRef<std::string> arguments);

enum class Marker : uint8_t { LinkWasSeen, WarningWasPrinted };

// Returns false if a process of this link has set it before.
bool setMarker(Marker marker);
bool hasMarker(Marker marker);

} // namespace postlink::client
