// The results of actions, on the local disk and in the shared store. Thread-safe.
//
// A tool's result is a hit only if its dependencies hold. If they do not, the values that differ
// lead to the next variant's key, so links with and without a variable both stay cached:
//
//   key -> result without CL_CONFIG_X       digest(key, CL_CONFIG_X=1) -> result with it
#pragma once

#include "cache/shared_store.h"
#include "server/execution/action.h"

namespace postlink::server {

class ActionCache {
public:
  // `sharedStore` may be null.
  ActionCache(cache::Store &store, cache::SharedStore *sharedStore)
      : store_(store), sharedStore_(sharedStore) {}

  // One for each key, null for a miss. The outputs are named but not read. Keys that need the
  // shared store go there in parallel.
  std::vector<ActionResultPtr> lookUp(llvm::ArrayRef<ActionKey> keys);
  // Never waits for the network.
  ActionResultPtr lookUpLocally(const ActionKey &key) { return findVariant(key).result; }

  // Does nothing for a result that is not reusable.
  void store(const ActionKey &key, const ActionResult &result);

  // Whether a result that was computed for another job would be a hit for this key.
  static bool isValidFor(const ActionKey &key, const ActionResult &result);

private:
  struct Variant {
    // Where the matching result is, or else where it belongs.
    Digest key;
    ActionResultPtr result;
  };

  Variant findVariant(const ActionKey &key);

  cache::Store &store_;
  cache::SharedStore *sharedStore_;
};

} // namespace postlink::server
