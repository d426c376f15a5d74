// Stands in for clang-offload-bundler where the driver takes a fat object apart, which it does
// twice for each. The real tool starts llvm-objcopy every time, and takes three times as long.
//
// This is the first shim of a link, so it also starts the daemon while llvm-link is yet to run.
#pragma once

#include "proto/config/settings.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

// Returns the code to exit with.
int bundlerShim(llvm::ArrayRef<std::string> arguments, const Settings &settings);

} // namespace postlink::client
