// To learn which members of static libraries a program uses, the old offload driver links the host
// code twice. The first program is only read, for the device symbols of the members in it:
//
//   ld -> clang-offload-deps -> device link -> ld
//
// The real program holds the same list. So a relink predicts the previous list, skips the first two
// jobs, and validates the list against the staged program. A misprediction costs no more host links
// than no prediction.
#pragma once

#include "client/launcher/job_graph.h"
#include "client/launcher/prediction_cache.h"
#include "client/launcher/speculation.h"
#include "proto/config/settings.h"

namespace postlink::client {

class UsedMembers {
public:
  // Nothing if the plan has no such jobs, or not in the known shape.
  static std::optional<UsedMembers> in(const JobGraph &graph, Scratch &scratch,
                                       const Settings &settings);

  // Writes the lists from the last link, if it left them. Returns the job that need not run then.
  const Job *predict(Speculation &speculation) const;

  // After a link that did not predict.
  void remember() const;

private:
  // One for each target, as bitcode.
  using Lists = std::vector<std::string>;

  UsedMembers(const JobGraph &graph, const Job &lister, Scratch &scratch)
      : graph_(graph), lister_(lister), scratch_(scratch) {}
  bool runQuietly(const Command &command) const;
  // Empty if they cannot be had.
  Lists listsOf(llvm::StringRef program) const;
  Validation validate(const Lists &predicted, llvm::StringRef stagedProgram) const;
  bool store(const Lists &lists) const;

  const JobGraph &graph_;
  const Job &lister_;
  Scratch &scratch_;
  std::vector<PredictionCacheEntry> entries_;
};

} // namespace postlink::client
