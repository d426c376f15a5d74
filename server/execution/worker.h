// The daemon's handle on one worker process. The process starts on first use and again after a
// crash.
#pragma once

#include "server/execution/action.h"
#include "server/process/channel.h"
#include "server/process/process.h"

namespace postlink::server {

class Worker {
public:
  explicit Worker(Confinement confinement)
      : timeout_(confinement.workerTimeout), memoryLimit_(confinement.memory) {}

  // A crash or a hang is a Failure with FALLBACK_WORKER_CRASH.
  llvm::Expected<ActionResult> run(const Action &action, Cancellation &cancellation);

  bool isAlive() const { return process_ != nullptr; }
  uint64_t getResidentMemory() const { return process_ ? process_->residentMemory() : 0; }
  // Does nothing if it is alive.
  llvm::Error start();
  void stop();

private:
  std::chrono::seconds timeout_;
  uint64_t memoryLimit_;
  std::unique_ptr<Process> process_;
  std::optional<Channel> channel_;
};

} // namespace postlink::server
