// The environments of the programs that postlink starts.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace postlink {

// Entries are NAME=VALUE.
using Environment = std::vector<std::string>;

Environment ownEnvironment();

void setVariable(Environment &environment, llvm::StringRef name, llvm::StringRef value);

// Nothing if the variable is not set.
std::optional<llvm::StringRef> findVariable(const Environment &environment, llvm::StringRef name);

} // namespace postlink
