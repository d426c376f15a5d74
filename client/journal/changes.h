// Finds why a job missed the cache, by comparing it with the same job of the link before.
#pragma once

#include "proto/record.pb.h"

#include <llvm/ADT/ArrayRef.h>

namespace postlink::client {

class Changes {
public:
  // `previous` is null for an output's first link.
  Changes(const record::Job &job, const record::Link *previous);

  // To follow "because". `build` is null for an image that only a back end had to redo.
  std::string reasonFor(const v1::Step *build) const;

private:
  // Each is empty if there is no such change.
  std::string toAll_;
  std::string toBackends_;
  std::vector<std::string> toInputs_;
  std::string toProgram_;
};

// Those whose device code differs in each of the newest three links. The newest comes first.
std::vector<std::string> inputsThatAlwaysChange(llvm::ArrayRef<record::Link> history);

} // namespace postlink::client
