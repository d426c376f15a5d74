// Carries out an action with the pipeline of passes/.
#pragma once

#include "passes/load/workspace.h"
#include "proto/action.pb.h"

namespace postlink::server {

struct WorkerOutput {
  work::Result result;
  std::vector<std::string> blobs;

  void add(std::string blob);
};

class Executor {
public:
  // Gives the bytes of one of the action's inputs.
  using Fetch = std::function<std::string(uint32_t)>;

  // In messages, "<input>" stands for the module at hand, and "<input N>" for an input of the job.
  llvm::Expected<WorkerOutput> execute(const work::Action &action, const Fetch &fetch);

private:
  llvm::Expected<WorkerOutput> summarize(const work::Summarize &step, const passes::Input &input);
  llvm::Expected<WorkerOutput> build(const work::Build &step, llvm::ArrayRef<passes::Input> given);

  passes::Workspace workspace_;
};

} // namespace postlink::server
