#include "server/execution/in_flight_actions.h"

using namespace llvm;

namespace postlink::server {

Subscription InFlightActions::subscribe(Request request) {
  auto action = std::make_shared<InFlightAction>(InFlightAction{.key = request.key.digest});
  std::unique_lock lock(mutex_);
  if (request.sharing == Sharing::JoinEqualAction)
    action = actions_.try_emplace(action->key, action).first->second;
  action->callbacks.push_back(std::move(request.onResult));
  bool isNew = action->subscriberCount++ == 0;
  lock.unlock();
  Subscription subscription(action.get(), [this, action](void *) { unsubscribe(*action); });
  if (!isNew)
    return subscription;

  if (ActionResultPtr result = request.lookUp()) {
    notifySubscribers(*action, result, Provenance::Cached);
    return subscription;
  }
  auto execution = std::make_shared<Execution>(
      std::move(request.action), [this, action, key = std::move(request.key)](
                                     Execution &finished, const ActionResultPtr &result) {
        // A plan depends on every input, so the next link with the same ones hits as a whole.
        if (!finished.getAction().message.has_plan())
          cache_.store(key, *result);
        notifySubscribers(*action, result, Provenance::Executed);
      });
  lock.lock();
  action->execution = execution;
  lock.unlock();
  request.executor.execute(std::move(execution));
  return subscription;
}

void InFlightActions::removeEntry(const InFlightAction &action) {
  if (auto found = actions_.find(action.key);
      found != actions_.end() && found->second.get() == &action)
    actions_.erase(found);
}

void InFlightActions::notifySubscribers(InFlightAction &action, const ActionResultPtr &result,
                                        Provenance provenance) {
  std::unique_lock lock(mutex_);
  removeEntry(action);
  std::vector<Callback> callbacks = std::move(action.callbacks);
  lock.unlock();
  for (auto [index, callback] : enumerate(callbacks))
    callback(result, index == 0 ? provenance : Provenance::Joined);
}

void InFlightActions::unsubscribe(InFlightAction &action) {
  std::unique_lock lock(mutex_);
  if (--action.subscriberCount != 0)
    return;
  removeEntry(action);
  ExecutionPtr execution = action.execution.lock();
  lock.unlock();
  // After a result, this stops only the loser of a race between a farm and this machine.
  if (execution)
    execution->getCancellation().cancel();
}

} // namespace postlink::server
