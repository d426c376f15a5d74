#include "proto/rpc/run_call.h"

#include "proto/support/compression.h"
#include "proto/support/failure.h"
#include "proto/support/limits.h"

using namespace llvm;

namespace postlink {

grpc::Status RunCall::attempt(v1::Postlink::Stub &stub, grpc::ClientContext &context) {
  // The headers then leave with the job, in one write.
  context.set_initial_metadata_corked(true);
  std::unique_ptr<Stream> stream = stub.Run(&context);
  v1::RunRequest first;
  *first.mutable_job() = job_;
  stream->Write(first);

  partial_.reset();
  v1::RunResponse response;
  while (stream->Read(&response)) {
    if (Error error = receive(*stream, response)) {
      *outcome_.mutable_failure() = toFailure(std::move(error));
      context.TryCancel();
      std::ignore = stream->Finish();
      return grpc::Status::OK;
    }
    if (response.has_outcome()) {
      outcome_ = std::move(*response.mutable_outcome());
      stream->WritesDone();
      std::ignore = stream->Finish();
      return grpc::Status::OK;
    }
  }
  grpc::Status status = stream->Finish();
  return status.ok() ? grpc::Status(grpc::INTERNAL, "the daemon sent no outcome") : status;
}

Error RunCall::upload(Stream &stream, uint32_t input) {
  if (input >= static_cast<uint32_t>(job_.inputs_size()))
    return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR,
                             "the daemon asked for an input that the job lacks");
  Expected<StringRef> bytes = handlers_.input(input);
  if (!bytes)
    return bytes.takeError();

  v1::RunRequest request;
  for (StringRef rest = *bytes; !rest.empty(); rest = rest.substr(chunkBytes)) {
    if (handlers_.compressUploads)
      request.set_zstd_blob_chunk(compress(rest.take_front(chunkBytes), fastCompression));
    else
      request.mutable_blob_chunk()->assign(rest.take_front(chunkBytes));
    // The next read fails too, and the call's status says why.
    if (!stream.Write(request))
      break;
    if (handlers_.activity)
      handlers_.activity({});
  }
  return Error::success();
}

Error RunCall::receive(Stream &stream, v1::RunResponse &response) {
  if (response.has_zstd_response()) {
    std::optional<std::string> plain = decompress(response.zstd_response(), maxMessageBytes);
    if (!plain || !response.ParseFromString(*plain))
      return makeFallbackError(v1::FALLBACK_INTERNAL_ERROR, "the daemon sent a damaged response");
  }
  if (handlers_.activity)
    handlers_.activity(response.progress());
  for (uint32_t input : response.missing().inputs())
    if (Error error = upload(stream, input))
      return error;
  if (response.has_missing() && handlers_.uploaded)
    handlers_.uploaded();

  if (partial_) {
    partial_->mutable_code()->append(response.more_code());
    if (Error error = handOverIfWhole())
      return error;
  }
  for (v1::Image &image : *response.mutable_images()) {
    partial_ = std::move(image);
    partial_->mutable_code()->reserve(std::min(partial_->code_digest().size(), maxInputBytes));
    if (Error error = handOverIfWhole())
      return error;
  }
  return Error::success();
}

Error RunCall::handOverIfWhole() {
  if (!partial_ || partial_->code().size() < partial_->code_digest().size())
    return Error::success();
  v1::Image image = std::move(*partial_);
  partial_.reset();
  return handled_.insert({image.group(), image.variant()}).second
             ? handlers_.image(std::move(image))
             : Error::success();
}

} // namespace postlink
