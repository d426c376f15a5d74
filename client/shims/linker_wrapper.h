// postlink in the place of clang-linker-wrapper, which ignores -B and starts the tools that it
// finds beside /proc/self/exe.
//
// The real wrapper is run through a copy of its dynamic loader, in a temporary directory of links
// to the toolchain's tools and to the shims. So it selects the inputs and wraps the images itself,
// and the output is that of a stock link.
#pragma once

#include "proto/config/settings.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

// Returns the code to exit with.
int linkerWrapperShim(llvm::ArrayRef<std::string> arguments, const Settings &settings);

} // namespace postlink::client
