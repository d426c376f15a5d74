#include "server/job/job_blobs.h"

#include "server/execution/counters.h"

#include <llvm/ADT/DenseSet.h>

using namespace llvm;

namespace postlink::server {

JobBlobs::JobBlobs(const v1::Job &job, cache::Store &store, Caller &caller)
    : store_(store), caller_(caller) {
  for (const v1::Input &input : job.inputs()) {
    inputs_.push_back(input.has_content()
                          ? cache::Blob::of(input.content())
                          : cache::Blob{BlobId::from(input.digest()).value_or(BlobId()), nullptr});
    inputIndexes_.try_emplace(inputs_.back().id.digest, inputs_.size() - 1);
  }
}

Error JobBlobs::fetch(ArrayRef<Caller::RequestedInput> requested) {
  if (requested.empty())
    return Error::success();
  return caller_.fetchInputs(requested, [&](cache::Blob blob) {
    store_.count(counter::uploadedBytes, blob.id.size);
    store_.put(blob);
    inputs_[inputIndexes_[blob.id.digest]] = std::move(blob);
  });
}

Error JobBlobs::fetchMissing(ArrayRef<cache::Blob> needed) {
  std::vector<Caller::RequestedInput> requested;
  DenseSet<uint32_t> seen;
  for (const cache::Blob &blob : needed) {
    auto found = inputIndexes_.find(blob.id.digest);
    if (found == inputIndexes_.end() || !seen.insert(found->second).second)
      continue;
    if (!inputs_[found->second].bytes && !store_.contains({cache::Kind::Blob, blob.id.digest}))
      requested.push_back({found->second, blob.id});
  }
  return fetch(requested);
}

Error JobBlobs::load(cache::Blob &blob) {
  if (blob.bytes)
    return Error::success();
  auto found = inputIndexes_.find(blob.id.digest);
  cache::Blob &held = found != inputIndexes_.end() ? inputs_[found->second] : blob;
  if (!held.bytes)
    held.bytes = store_.get({cache::Kind::Blob, blob.id.digest});
  if (!held.bytes) {
    if (found == inputIndexes_.end())
      return make_error<MissingBlobError>();
    if (Error error = fetch({{found->second, blob.id}}))
      return error;
  }
  blob.bytes = held.bytes;
  return Error::success();
}

} // namespace postlink::server
