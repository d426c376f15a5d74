// The other end of one Run call, as the job sees it.
#pragma once

#include "cache/blob.h"
#include "proto/postlink.pb.h"
#include "proto/rpc/call_error.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::server {

// Each may do what those before it may.
enum class Role : uint8_t {
  ReadOnly,  // gets what is cached, and causes no work
  ReadWrite, // may send inputs and have them worked on, but can never store a result
  Proxy,
  Owner, // on the Unix socket: may name programs, and stop the daemon
};

inline llvm::Error makeDisconnectError() {
  return llvm::make_error<CallError>(grpc::CANCELLED, "the client has disconnected");
}

class Caller {
public:
  struct RequestedInput {
    uint32_t input;
    BlobId id;
  };

  Caller() = default;
  Caller(const Caller &) = delete;
  Caller &operator=(const Caller &) = delete;
  virtual ~Caller() = default;

  // Asks for inputs, and passes each on once it has been checked against its digest.
  virtual llvm::Error fetchInputs(llvm::ArrayRef<RequestedInput> requested,
                                  llvm::function_ref<void(cache::Blob)> receive) = 0;
  virtual llvm::Error sendImage(v1::Image image, llvm::StringRef code) = 0;
  virtual void setProgress(uint32_t done, uint32_t total) = 0;
  // May be called on any thread.
  virtual bool isDisconnected() = 0;
};

} // namespace postlink::server
