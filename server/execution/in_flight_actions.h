// The actions that are running for any job. Equal actions run once, and their results are stored
// in the cache. Thread-safe.
#pragma once

#include "server/execution/action_cache.h"
#include "server/execution/action_executor.h"

#include <unordered_map>

namespace postlink::server {

enum class Provenance : uint8_t { Cached, Joined, Executed };

// Subscription to an in-flight action; dropping the last one cancels it.
using Subscription = std::shared_ptr<void>;

class InFlightActions {
public:
  using Callback = std::function<void(ActionResultPtr, Provenance)>;
  enum class Sharing : uint8_t { JoinEqualAction, Exclusive };

  struct Request {
    ActionKey key;
    Action action;
    ActionExecutor &executor;
    Sharing sharing;
    // An equal action may have finished since the caller's look-up, so this is asked again.
    llvm::function_ref<ActionResultPtr()> lookUp;
    // Called once, on any thread, unless the action is cancelled.
    Callback onResult;
  };

  explicit InFlightActions(ActionCache &cache) : cache_(cache) {}

  Subscription subscribe(Request request);

private:
  struct InFlightAction {
    Digest key;
    std::weak_ptr<Execution> execution;
    std::vector<Callback> callbacks;
    unsigned subscriberCount = 0;
  };

  void notifySubscribers(InFlightAction &action, const ActionResultPtr &result,
                         Provenance provenance);
  void unsubscribe(InFlightAction &action);
  // Needs the lock.
  void removeEntry(const InFlightAction &action);

  ActionCache &cache_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::shared_ptr<InFlightAction>> actions_;
};

} // namespace postlink::server
