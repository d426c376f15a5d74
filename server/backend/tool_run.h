// Runs an external tool once, in its caller's environment and working directory, on copies of its
// inputs in a scratch directory.
#pragma once

#include "server/backend/resident_pool.h"

namespace postlink::server {

struct ToolOutput {
  std::vector<std::string> files;
  // Without the outputs' digests. It has no dependencies if it must not be reused.
  work::Result result;
  std::string untrackedReason;
};

struct ToolRunOptions {
  const Confinement &confinement;
  ResidentPool &residents;
  Cancellation &cancellation;
  // A run that only inspects the tool. It may write nothing but its outputs.
  bool isProbe = false;
};

// A failure of the tool is a FailureError whose message has the placeholder "<image>".
llvm::Expected<ToolOutput> runTool(ToolContext &tool, llvm::ArrayRef<llvm::StringRef> inputs,
                                   const ToolRunOptions &options);

} // namespace postlink::server
