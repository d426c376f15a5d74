// Turns the value of a path setting into an absolute path: ~, $NAME and ${NAME} are expanded, and
// $$ is a dollar sign. Errors continue a sentence that starts with the setting's key.
#pragma once

#include <llvm/Support/Error.h>

#include <string>

namespace postlink {

// A relative path starts at the directory of `configurationPath`.
llvm::Expected<std::string> resolvePathFromFile(llvm::StringRef value,
                                                llvm::StringRef configurationPath);

// A relative path starts at the working directory. A dollar sign in an absolute path is
// literal, since a shell or a program has expanded the value already.
llvm::Expected<std::string> resolvePathFromEnvironment(llvm::StringRef value);

} // namespace postlink
