// Reports a failed step with the message and the exit code that the driver would give.
#pragma once

#include "client/toolchain/process.h"
#include "proto/postlink.pb.h"

namespace postlink::client {

// Both functions print, and return an error that holds only the exit code.
struct DriverErrors {
  std::string driver;
  // Set for the steps that clang-linker-wrapper would run.
  std::string linkerWrapper;

  DriverErrors insideLinkerWrapper(const Job &wrapper) const {
    return {driver, wrapper.arguments.front()};
  }

  llvm::Error reportJobFailure(const Job &job, bool isLinker,
                               llvm::Expected<ExitStatus> status) const;
  // For a step that postlink has taken over. `target` is such as "spir64_gen", or empty.
  llvm::Error reportFailure(const v1::Failure &failure, llvm::StringRef target) const;
};

} // namespace postlink::client
