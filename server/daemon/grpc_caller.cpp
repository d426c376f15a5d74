#include "server/daemon/grpc_caller.h"

#include "proto/support/compression.h"
#include "proto/support/limits.h"
#include "server/process/ticker.h"

using namespace llvm;

namespace postlink::server {

GrpcCaller::GrpcCaller(grpc::ServerContext &context, RunStream &stream, const v1::Job &job)
    : context_(context), stream_(stream), compresses_(job.compress_responses()) {
  if (!job.send_progress())
    return;
  progressTicker_ = startTicker(std::chrono::milliseconds(250), [this] {
    v1::RunResponse response;
    response.mutable_progress()->set_done(done_);
    response.mutable_progress()->set_total(total_);
    std::scoped_lock lock(writing_);
    stream_.Write(response);
  });
}

void GrpcCaller::setProgress(uint32_t done, uint32_t total) {
  done_ = done;
  total_ = total;
}

void GrpcCaller::compressPending() {
  // Less than this fits a new connection's first packets anyway.
  constexpr size_t smallestCompressed = size_t{8} << 10;
  if (!compresses_ || pendingBytes_ < smallestCompressed)
    return;
  std::string frame = compress(pending_.SerializeAsString(), fastCompression);
  pending_.Clear();
  pending_.set_zstd_response(std::move(frame));
}

Error GrpcCaller::flush() {
  compressPending();
  std::scoped_lock lock(writing_);
  bool written = stream_.Write(pending_);
  pending_.Clear();
  pendingBytes_ = 0;
  if (!written)
    return makeDisconnectError();
  return Error::success();
}

Error GrpcCaller::fetchInputs(ArrayRef<RequestedInput> requested,
                              function_ref<void(cache::Blob)> receive) {
  for (const RequestedInput &blob : requested)
    pending_.mutable_missing()->add_inputs(blob.input);
  if (Error error = flush())
    return error;

  v1::RunRequest request;
  for (const RequestedInput &blob : requested) {
    std::string bytes;
    // The size is only the client's claim, so a large one is believed as the bytes arrive.
    bytes.reserve(std::min<uint64_t>(blob.id.size, 256 * chunkBytes));
    while (bytes.size() < blob.id.size) {
      if (!stream_.Read(&request))
        return make_error<CallError>(grpc::FAILED_PRECONDITION,
                                     "input " + Twine(blob.input) + " is missing and was not sent");
      uint64_t room = std::min<uint64_t>(blob.id.size - bytes.size(), maxMessageBytes);
      if (request.has_zstd_blob_chunk())
        request.set_blob_chunk(decompress(request.zstd_blob_chunk(), room).value_or(""));
      if (request.blob_chunk().empty())
        return make_error<CallError>(grpc::INVALID_ARGUMENT,
                                     "expected a chunk of input " + Twine(blob.input));
      bytes += request.blob_chunk();
    }
    cache::Blob received = cache::Blob::of(std::move(bytes));
    if (received.id != blob.id)
      return make_error<CallError>(grpc::INVALID_ARGUMENT,
                                   "input " + Twine(blob.input) + " does not match its digest");
    receive(std::move(received));
  }
  return Error::success();
}

Error GrpcCaller::sendImage(v1::Image image, StringRef code) {
  image.mutable_code()->assign(code.take_front(chunkBytes));
  pendingBytes_ += image.ByteSizeLong();
  *pending_.add_images() = std::move(image);
  for (code = code.substr(chunkBytes); !code.empty(); code = code.substr(chunkBytes)) {
    if (Error error = flush())
      return error;
    pending_.mutable_more_code()->assign(code.take_front(chunkBytes));
    pendingBytes_ = pending_.more_code().size();
  }
  return pendingBytes_ >= chunkBytes / 4 ? flush() : Error::success();
}

void GrpcCaller::finish(v1::Outcome outcome, bool endsCall) {
  progressTicker_ = {};
  if (outcome.has_failure())
    pending_.Clear();
  *pending_.mutable_outcome() = std::move(outcome);
  compressPending();
  if (endsCall)
    stream_.WriteLast(pending_, {});
  else
    stream_.Write(pending_);
}

} // namespace postlink::server
