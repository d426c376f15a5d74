// A protocol Failure as an llvm::Error.
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/Support/Error.h>

namespace postlink {

class FailureError : public llvm::ErrorInfo<FailureError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM looks it up by name

  explicit FailureError(v1::Failure failure) : failure_(std::move(failure)) {}

  const v1::Failure &failure() const { return failure_; }
  void log(llvm::raw_ostream &out) const override { out << failure_.message(); }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

private:
  v1::Failure failure_;
};

llvm::Error toError(v1::Failure failure);

// postlink cannot do this work, but the toolchain's own tool may.
llvm::Error makeFallbackError(v1::FallbackReason reason, const llvm::Twine &message);

// For a failure whose message has been printed already. Only its exit code is left to pass on.
llvm::Error makeReportedError(int exitCode);
bool isReported(const v1::Failure &failure);

// Any error but a FailureError gives a failure without a fallback reason.
v1::Failure toFailure(llvm::Error error);

// Such as "unknown_flag".
std::string nameOf(v1::FallbackReason reason);

} // namespace postlink
