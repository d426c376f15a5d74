// One run of a tool as a command line, with its files in a scratch directory.
#pragma once

#include "proto/support/temporary_directory.h"
#include "server/backend/tool_context.h"
#include "server/process/process.h"

namespace postlink::server {

class ToolInvocation {
public:
  // Writes the inputs into a new directory under the tool's TMPDIR.
  static llvm::Expected<ToolInvocation> create(const ToolContext &tool,
                                               llvm::ArrayRef<llvm::StringRef> inputs,
                                               const Confinement &confinement);

  const Command &getCommand() const { return command_; }
  const std::string &getScratchDirectory() const { return scratch_.path(); }

  // Nothing if one is missing.
  std::optional<std::vector<std::string>> readOutputs() const;
  // The path is random, and messages are cached.
  std::string removeScratchPath(llvm::StringRef text) const;

private:
  explicit ToolInvocation(TemporaryDirectory scratch) : scratch_(std::move(scratch)) {}

  TemporaryDirectory scratch_;
  Command command_;
  std::vector<std::string> outputPaths_;
};

// Without arguments. A tool that has no working directory runs in `defaultDirectory`.
Command makeToolCommand(const ToolContext &tool, const Confinement &confinement,
                        const std::string &defaultDirectory);

// The bytes of a SPIR-V module with one empty kernel.
llvm::StringRef getTrivialModule();

} // namespace postlink::server
