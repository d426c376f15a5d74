// Network addresses, as people write them.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace postlink {

// The host of HOST:PORT; nothing for other text.
std::optional<llvm::StringRef> hostOf(llvm::StringRef address);
bool isLoopback(llvm::StringRef address);

} // namespace postlink
