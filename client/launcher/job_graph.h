// The driver's jobs, and the temporary files that join them. The first job to name a temporary
// file is the one that makes it, so no tool's flags need be known for this.
#pragma once

#include "client/toolchain/job.h"

#include <llvm/ADT/StringMap.h>

namespace postlink::client {

class JobGraph {
public:
  JobGraph(std::vector<Job> jobs, llvm::StringRef scratch);

  llvm::ArrayRef<Job> jobs() const { return jobs_; }
  // Null for a file that is not temporary.
  const Job *producerOf(llvm::StringRef file) const { return producers_.lookup(file); }
  llvm::SmallVector<llvm::StringRef, 4> inputsOf(const Job &job) const;
  llvm::SmallVector<llvm::StringRef, 4> outputsOf(const Job &job) const;

private:
  std::vector<Job> jobs_;
  std::string scratch_;
  llvm::StringMap<const Job *> producers_;
};

} // namespace postlink::client
