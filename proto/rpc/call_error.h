// A failure of a gRPC call itself, after which there is no Outcome to send.
#pragma once

#include <grpcpp/support/status.h>
#include <llvm/Support/Error.h>

namespace postlink {

class CallError : public llvm::ErrorInfo<CallError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM looks it up by name

  CallError(grpc::StatusCode code, const llvm::Twine &message) : status_(code, message.str()) {}

  const grpc::Status &getStatus() const { return status_; }
  void log(llvm::raw_ostream &out) const override { out << status_.error_message(); }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }

private:
  grpc::Status status_;
};

} // namespace postlink
