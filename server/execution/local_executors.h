// The two executors that run actions on this machine, within the scheduler's budget.
#pragma once

#include "cache/store.h"
#include "server/execution/action_executor.h"
#include "server/execution/scheduler.h"

namespace postlink::server {

// Runs our own code, in a worker process.
class WorkerExecutor final : public ActionExecutor {
public:
  WorkerExecutor(Scheduler &scheduler, Scheduler::QueuePtr queue, cache::Store &store)
      : scheduler_(scheduler), queue_(std::move(queue)), store_(store) {}
  void execute(ExecutionPtr execution) override;

private:
  Scheduler &scheduler_;
  Scheduler::QueuePtr queue_;
  cache::Store &store_;
};

// Runs an external tool. Unlike other executors, it may be called on any thread.
class ToolExecutor final : public ActionExecutor {
public:
  ToolExecutor(Scheduler &scheduler, Scheduler::QueuePtr queue, cache::Store &store)
      : scheduler_(scheduler), queue_(std::move(queue)), store_(store) {}
  void execute(ExecutionPtr execution) override;

private:
  Scheduler &scheduler_;
  Scheduler::QueuePtr queue_;
  cache::Store &store_;
};

} // namespace postlink::server
