// The subcommands of `postlink`.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace postlink::client {

// Nothing if the first argument is neither a flag nor a subcommand, and so names a compiler.
std::optional<int> runSubcommand(llvm::ArrayRef<std::string> arguments);

} // namespace postlink::client
