#include "client/launcher/job_graph.h"

#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace postlink::client {

JobGraph::JobGraph(std::vector<Job> jobs, StringRef scratch)
    : jobs_(std::move(jobs)), scratch_(scratch) {
  for (const Job &job : jobs_)
    for (StringRef file : job.filesUnder(scratch_))
      producers_.try_emplace(file, &job);
}

SmallVector<StringRef, 4> JobGraph::inputsOf(const Job &job) const {
  return filter_to_vector<4>(job.filesUnder(scratch_),
                             [&](StringRef file) { return producerOf(file) != &job; });
}

SmallVector<StringRef, 4> JobGraph::outputsOf(const Job &job) const {
  return filter_to_vector<4>(job.filesUnder(scratch_),
                             [&](StringRef file) { return producerOf(file) == &job; });
}

} // namespace postlink::client
