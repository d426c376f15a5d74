// Gets the bytes of a job's blobs: from the job itself, the cache or the client.
#pragma once

#include "cache/store.h"
#include "server/job/caller.h"

#include <unordered_map>

namespace postlink::server {

// A cached result names a blob that has since been evicted or damaged.
class MissingBlobError : public llvm::ErrorInfo<MissingBlobError> {
public:
  static inline char ID = 0; // NOLINT(readability-identifier-naming): LLVM looks it up by name

  void log(llvm::raw_ostream &out) const override { out << "a blob of a cached result is missing"; }
  std::error_code convertToErrorCode() const override { return llvm::inconvertibleErrorCode(); }
};

class JobBlobs {
public:
  JobBlobs(const v1::Job &job, cache::Store &store, Caller &caller);

  // Named, but not necessarily in memory.
  const cache::Blob &getInput(uint32_t index) const { return inputs_[index]; }
  llvm::ArrayRef<cache::Blob> getInputs() const { return inputs_; }

  // Asks the client, in one round trip, for those of these inputs that the cache lacks.
  llvm::Error fetchMissing(llvm::ArrayRef<cache::Blob> needed);
  // Inputs stay in memory until the job ends, so eviction cannot take them away.
  llvm::Error load(cache::Blob &blob);

private:
  llvm::Error fetch(llvm::ArrayRef<Caller::RequestedInput> requested);

  cache::Store &store_;
  Caller &caller_;
  std::vector<cache::Blob> inputs_;
  // Inputs may repeat; this is the first with each digest.
  std::unordered_map<Digest, uint32_t> inputIndexes_;
};

} // namespace postlink::server
