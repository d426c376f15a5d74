// The local cache: blobs by their content, results by the key of their action. Thread-safe.
//
// A write returns at once and is readable at once. A thread of the store compresses it, writes it
// with its neighbours in one transaction, and evicts what was used least recently.
#pragma once

#include "cache/blob.h"
#include "cache/disk.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace postlink::cache {

class Store {
public:
  Store(llvm::StringRef directory, uint64_t maxBytes);
  Store(const Store &) = delete;
  Store &operator=(const Store &) = delete;
  ~Store();

  // Null if the entry is absent or damaged. A damaged entry is removed.
  Bytes get(const Key &key);
  // Counts as a use.
  bool contains(const Key &key);
  // Waits only when the disk has fallen far behind.
  void put(const Key &key, Bytes content);
  void put(const Blob &blob) { put({Kind::Blob, blob.id.digest}, blob.bytes); }

  // Counters are kept with the cache, so they survive restarts.
  void count(llvm::StringRef name, uint64_t amount = 1);
  Counters counters(bool thenZero);

  // Returns when every write so far is on disk and the size is within the limit.
  void flush();
  // Both return how many entries they removed. A damaged index counts as one.
  uint64_t trim(uint64_t bytes);
  uint64_t removeDamaged();

  uint64_t maxBytes() const { return maxBytes_; }
  uint64_t bytesUsed() { return disk_.bytesUsed(); }
  uint64_t entryCount() { return disk_.entryCount(); }

private:
  void maintain();
  bool hasWork() const;
  bool hasFullBatch() const;
  size_t writeBatch(std::unique_lock<std::mutex> &lock);
  void noteUse(const Key &key);
  void recordUses();
  void evict();
  uint64_t evictDownTo(uint64_t bytes);
  Bytes readFromDisk(const Key &key, bool &wasDamaged);

  Disk disk_;
  uint64_t maxBytes_;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable progressed_;
  std::map<Key, Bytes> unwritten_;
  std::deque<Key> writeOrder_;
  uint64_t unwrittenBytes_ = 0;
  std::vector<Key> uses_;
  Counters increments_;
  uint64_t flushesAsked_ = 0;
  uint64_t flushesDone_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

} // namespace postlink::cache
