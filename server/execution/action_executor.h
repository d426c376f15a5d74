// The interface of whatever runs actions: an LLVM worker, an external tool or a remote node.
#pragma once

#include "server/execution/action.h"
#include "server/process/process.h"

#include <atomic>
#include <functional>

namespace postlink::server {

// One request to run an action. Thread-safe.
class Execution {
public:
  using Callback = std::function<void(Execution &, const ActionResultPtr &)>;

  // The action's inputs must be in memory.
  Execution(Action action, Callback onCompletion)
      : action_(std::move(action)), onCompletion_(std::move(onCompletion)) {}

  const Action &getAction() const { return action_; }
  Cancellation &getCancellation() { return cancellation_; }
  // Whether it has completed, or nobody waits for it any more.
  bool isFinished() const { return isCompleted_ || cancellation_.isCancelled(); }

  // Two executors may race, and only the first call counts. Returns whether this one did.
  bool complete(const ActionResultPtr &result) {
    if (isCompleted_.exchange(true))
      return false;
    onCompletion_(*this, result);
    return true;
  }

private:
  Action action_;
  Callback onCompletion_;
  Cancellation cancellation_;
  std::atomic<bool> isCompleted_ = false;
};

using ExecutionPtr = std::shared_ptr<Execution>;

// Each job has its own executors, and calls them on its own thread. Work that other jobs have
// subscribed to continues after they are destroyed.
class ActionExecutor {
public:
  ActionExecutor() = default;
  ActionExecutor(const ActionExecutor &) = delete;
  ActionExecutor &operator=(const ActionExecutor &) = delete;
  virtual ~ActionExecutor() = default;

  // Does not wait. The execution completes on any thread, unless it is cancelled first.
  virtual void execute(ExecutionPtr execution) = 0;
  // Called after each batch of execute() calls, and several times a second.
  virtual void poll() {}
};

} // namespace postlink::server
