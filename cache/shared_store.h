// The tier that the daemons of a farm share. Entries have the form of entry.h. Thread-safe.
//
//   v1/results/KEY    a Pack: a result with its small blobs
//   v1/blobs/DIGEST   a large blob, written before the result that names it
//
// Every failure is a miss, and after one the store is left alone for a while.
#pragma once

#include "cache/http.h"
#include "cache/store.h"

#include <llvm/Support/ThreadPool.h>

namespace postlink::cache {

class SharedStore {
public:
  SharedStore(std::unique_ptr<HttpObjects> objects, Store &local, bool readOnly)
      : objects_(std::move(objects)), local_(local), readOnly_(readOnly) {}

  // Copies those of these results that it has, with their blobs, into the local store. Returns
  // which ones.
  std::vector<bool> fetch(llvm::ArrayRef<Digest> keys);

  // Copies a result and its blobs from the local store, in the background.
  void publish(const Digest &key);

private:
  using Rest = std::atomic<std::chrono::steady_clock::time_point>;

  bool fetchOne(const Digest &key);
  void publishNow(const Digest &key);
  std::optional<std::string> read(const Key &key);
  bool write(const Key &key, llvm::StringRef content);
  static bool isResting(const Rest &until) {
    return std::chrono::steady_clock::now() < until.load();
  }
  void rest(Rest &until, llvm::Error cause);

  std::unique_ptr<HttpObjects> objects_;
  Store &local_;
  bool readOnly_;
  // Apart, because a full store still gives hits, and a slow one still takes uploads.
  Rest readsRestUntil_{};
  Rest writesRestUntil_{};
  // The threads only wait for the network. Their pools finish what is queued before they go.
  llvm::DefaultThreadPool downloads_{llvm::hardware_concurrency(32)};
  llvm::DefaultThreadPool uploads_{llvm::hardware_concurrency(8)};
};

} // namespace postlink::cache
