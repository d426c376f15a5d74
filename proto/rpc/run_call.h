// The calling side of Run: sends the job and the blobs that are asked for, and puts images
// together.
#pragma once

#include "proto/postlink.grpc.pb.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/Error.h>

#include <functional>

namespace postlink {

class RunCall {
public:
  struct Handlers {
    std::function<llvm::Expected<llvm::StringRef>(uint32_t)> input;
    // Gets each image whole, and once, however many attempts it takes.
    std::function<llvm::Error(v1::Image)> image;
    // Optional. Called whenever the daemon has sent or taken something.
    std::function<void(const v1::Progress &)> activity;
    // Optional. Called when all that the daemon has asked for is sent.
    std::function<void()> uploaded;
    bool compressUploads = false;
  };

  RunCall(const v1::Job &job, Handlers handlers) : job_(job), handlers_(std::move(handlers)) {}

  // An error of a handler ends the call, and becomes the outcome's failure.
  grpc::Status attempt(v1::Postlink::Stub &stub, grpc::ClientContext &context);
  // After an attempt that succeeded.
  v1::Outcome takeOutcome() { return std::move(outcome_); }

private:
  using Stream = grpc::ClientReaderWriter<v1::RunRequest, v1::RunResponse>;

  llvm::Error upload(Stream &stream, uint32_t input);
  llvm::Error receive(Stream &stream, v1::RunResponse &response);
  llvm::Error handOverIfWhole();

  const v1::Job &job_;
  Handlers handlers_;
  std::optional<v1::Image> partial_;
  llvm::DenseSet<std::pair<uint64_t, uint64_t>> handled_;
  v1::Outcome outcome_;
};

} // namespace postlink
