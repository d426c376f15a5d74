// The command line of a host linker.
#pragma once

#include "client/toolchain/job.h"

namespace postlink::client {

struct LinkerCommand {
  // With response files expanded, and each of these in one spelling: -LDIR, -lNAME, -o PATH.
  Command arguments;
  // Of the output's path.
  size_t outputIndex = 0;
  // Of the arguments that are neither a flag nor the value of a known one.
  std::vector<size_t> operandIndices;
  // Whether each flag is known to add no input in another way, to write no other file, and to be
  // independent of the output's directory.
  bool hasOnlyKnownFlags = true;

  const std::string &getOutput() const { return arguments[outputIndex]; }
  // The file that -l`name` at `index` stands for. Empty if no -L directory has one.
  std::string findLibrary(size_t index) const;
  // Also empty if that file is shared.
  std::string findStaticLibrary(size_t index) const;
};

// The driver adds these libraries to every link. They are large, and hold no SYCL code.
bool isHostRuntime(llvm::StringRef path, llvm::StringRef toolchainLibraryDirectory);

// `command` starts with the linker. Nothing if it names no output or cannot be expanded.
std::optional<LinkerCommand> parseLinkerCommand(llvm::ArrayRef<std::string> command);

} // namespace postlink::client
