// Finds a tool's program and libraries without running it.
#pragma once

#include "proto/support/environment.h"
#include "proto/tool_descriptor.h"

#include <llvm/Support/Error.h>

namespace postlink::server {

// A tool, and all that decides which files it loads.
struct ToolLocation {
  const ToolDescriptor *descriptor = nullptr;
  std::string program;
  Environment environment;
  // Empty for a new temporary directory at each run.
  std::string workingDirectory;

  // Empty if it is not set.
  llvm::StringRef getVariable(llvm::StringRef name) const {
    return findVariable(environment, name).value_or("");
  }
  std::string makeAbsolute(llvm::StringRef path) const;
};

// The variables that say where those files are. Keys hold the files' contents in their place.
llvm::ArrayRef<llvm::StringRef> getLocatingVariables(const ToolDescriptor &tool);

struct ToolFiles {
  // Real paths, the program first.
  std::vector<std::string> loaded;
  // Sorted. A change to any of these paths could change `loaded`.
  std::vector<std::string> searched;
};

// `extraLibraries` are resolved as if the tool opened them by name.
llvm::Expected<ToolFiles> findToolFiles(const ToolLocation &tool,
                                        llvm::ArrayRef<std::string> extraLibraries);

} // namespace postlink::server
