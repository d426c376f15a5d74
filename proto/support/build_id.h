#pragma once

#include <llvm/ADT/StringRef.h>

namespace postlink {

llvm::StringRef version();

// A hash of the sources and the LLVM version. It is in every cache key, and a client, a daemon and
// a worker work together only when theirs are equal.
llvm::StringRef buildId();

} // namespace postlink
