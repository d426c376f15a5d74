// Turns a command line of an external tool into a back end for the daemon.
#pragma once

#include "proto/tool_descriptor.h"

namespace postlink::client {

struct BackendFiles {
  std::string input;
  std::string output;
};

// The files that `command` names. Either is empty if it is not found.
BackendFiles findBackendFiles(const ToolDescriptor &tool, llvm::ArrayRef<std::string> command);

// Describes a run of `command`, which reads the file `input` and writes the file `output`. Nothing
// if the run depends on where those files are, since the daemon runs the tool on copies.
std::optional<v1::Backend> describeBackend(llvm::ArrayRef<std::string> command,
                                           llvm::StringRef input, llvm::StringRef output);

// Sets the program, and this process's environment and working directory.
void setProgramAndContext(v1::Backend &backend, std::string program);

} // namespace postlink::client
