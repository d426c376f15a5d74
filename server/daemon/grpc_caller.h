// Carries blobs and images over the stream of a Run call.
#pragma once

#include "proto/postlink.grpc.pb.h"
#include "server/job/caller.h"

#include <thread>

namespace postlink::server {

using RunStream = grpc::ServerReaderWriter<v1::RunResponse, v1::RunRequest>;

class GrpcCaller final : public Caller {
public:
  GrpcCaller(grpc::ServerContext &context, RunStream &stream, const v1::Job &job);

  llvm::Error fetchInputs(llvm::ArrayRef<RequestedInput> requested,
                          llvm::function_ref<void(cache::Blob)> receive) override;
  llvm::Error sendImage(v1::Image image, llvm::StringRef code) override;
  void setProgress(uint32_t done, uint32_t total) override;
  bool isDisconnected() override { return context_.IsCancelled(); }

  // With `endsCall` the outcome is held back, to leave in one write with the call's status.
  void finish(v1::Outcome outcome, bool endsCall);

private:
  void compressPending();
  llvm::Error flush();

  grpc::ServerContext &context_;
  RunStream &stream_;
  bool compresses_;
  // Small images travel together.
  v1::RunResponse pending_;
  size_t pendingBytes_ = 0;
  std::atomic<uint32_t> done_ = 0;
  std::atomic<uint32_t> total_ = 0;
  // A stream takes one write at a time.
  std::mutex writing_;
  std::jthread progressTicker_;
};

} // namespace postlink::server
