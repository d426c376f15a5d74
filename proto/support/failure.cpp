#include "proto/support/failure.h"

namespace postlink {

llvm::Error toError(v1::Failure failure) {
  return llvm::make_error<FailureError>(std::move(failure));
}

llvm::Error makeFallbackError(v1::FallbackReason reason, const llvm::Twine &message) {
  v1::Failure failure;
  failure.set_fallback_reason(reason);
  failure.set_message(message.str());
  return toError(std::move(failure));
}

llvm::Error makeReportedError(int exitCode) {
  v1::Failure failure;
  failure.set_exit_code(exitCode);
  return toError(std::move(failure));
}

bool isReported(const v1::Failure &failure) { return failure.message().empty(); }

v1::Failure toFailure(llvm::Error error) {
  v1::Failure failure;
  llvm::handleAllErrors(
      std::move(error), [&](const FailureError &known) { failure = known.failure(); },
      [&](const llvm::ErrorInfoBase &other) { failure.set_message(other.message()); });
  return failure;
}

std::string nameOf(v1::FallbackReason reason) {
  return llvm::StringRef(v1::FallbackReason_Name(reason)).split('_').second.lower();
}

} // namespace postlink
