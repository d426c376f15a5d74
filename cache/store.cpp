#include "cache/store.h"

#include <spdlog/spdlog.h>

using namespace std::chrono_literals;

namespace postlink::cache {
namespace {

constexpr uint64_t mostUnwrittenBytes = uint64_t{32} << 20;
// Readers wait while a batch is inserted, so batches are short.
constexpr size_t batchEntries = 256;
constexpr uint64_t batchBytes = uint64_t{2} << 20;
constexpr auto writeDelay = 200ms;

} // namespace

Store::Store(llvm::StringRef directory, uint64_t maxBytes)
    : disk_(directory), maxBytes_(maxBytes), thread_([this] { maintain(); }) {}

Store::~Store() {
  flush();
  {
    std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

Bytes Store::get(const Key &key) {
  {
    std::scoped_lock lock(mutex_);
    if (auto found = unwritten_.find(key); found != unwritten_.end())
      return found->second;
  }
  bool wasDamaged = false;
  Bytes content = readFromDisk(key, wasDamaged);
  if (content)
    noteUse(key);
  return content;
}

Bytes Store::readFromDisk(const Key &key, bool &wasDamaged) {
  std::optional<std::string> stored = disk_.read(key);
  if (!stored)
    return nullptr;
  std::optional<std::string> content = decodeEntry(key, *stored);
  if (!content) {
    spdlog::warn("cache: removed the damaged entry {}", key.digest.hex());
    count("damaged_entries");
    disk_.remove(key);
    wasDamaged = true;
    return nullptr;
  }
  return share(std::move(*content));
}

bool Store::contains(const Key &key) {
  {
    std::scoped_lock lock(mutex_);
    if (unwritten_.contains(key))
      return true;
  }
  bool found = disk_.contains(key);
  if (found)
    noteUse(key);
  return found;
}

void Store::noteUse(const Key &key) {
  std::scoped_lock lock(mutex_);
  if (!hasWork())
    wake_.notify_one();
  uses_.push_back(key);
}

void Store::put(const Key &key, Bytes content) {
  std::unique_lock lock(mutex_);
  progressed_.wait(lock, [&] { return unwrittenBytes_ < mostUnwrittenBytes; });
  bool wasIdle = !hasWork();
  auto [entry, isNew] = unwritten_.insert({key, std::move(content)});
  if (!isNew)
    return;
  unwrittenBytes_ += entry->second->size();
  writeOrder_.push_back(key);
  if (wasIdle || hasFullBatch())
    wake_.notify_one();
}

void Store::count(llvm::StringRef name, uint64_t amount) {
  std::scoped_lock lock(mutex_);
  if (!hasWork())
    wake_.notify_one();
  increments_[name.str()] += amount;
}

Counters Store::counters(bool thenZero) {
  flush();
  return disk_.counters(thenZero);
}

void Store::flush() {
  std::unique_lock lock(mutex_);
  uint64_t ticket = ++flushesAsked_;
  wake_.notify_one();
  progressed_.wait(lock, [&] { return flushesDone_ >= ticket; });
}

bool Store::hasWork() const {
  return !writeOrder_.empty() || !uses_.empty() || !increments_.empty();
}

bool Store::hasFullBatch() const {
  return writeOrder_.size() >= batchEntries || unwrittenBytes_ >= batchBytes;
}

void Store::maintain() {
  // The limit may be lower than it was.
  evict();
  std::unique_lock lock(mutex_);
  auto isUrgent = [&] { return stopping_ || flushesAsked_ > flushesDone_; };
  while (!stopping_) {
    wake_.wait(lock, [&] { return isUrgent() || hasWork(); });
    bool busy = wake_.wait_for(lock, writeDelay, [&] { return isUrgent() || hasFullBatch(); });
    uint64_t ticket = flushesAsked_;
    bool settles = !busy || isUrgent();

    size_t due = writeOrder_.size();
    lock.unlock();
    disk_.restoreFolder();
    lock.lock();
    while (due != 0)
      due -= std::min(due, writeBatch(lock));
    lock.unlock();
    if (settles || disk_.bytesUsed() > maxBytes_) {
      recordUses();
      evict();
      disk_.shrink();
    }
    lock.lock();
    flushesDone_ = ticket;
    progressed_.notify_all();
  }
}

size_t Store::writeBatch(std::unique_lock<std::mutex> &lock) {
  std::vector<std::pair<Key, Bytes>> batch;
  uint64_t bytes = 0;
  while (!writeOrder_.empty() && batch.size() < batchEntries && bytes < batchBytes) {
    bytes += batch.emplace_back(*unwritten_.find(writeOrder_.front())).second->size();
    writeOrder_.pop_front();
  }

  lock.unlock();
  std::vector<Disk::Entry> entries;
  for (auto &[key, content] : batch)
    // One that is over the limit by itself would only push out all the others.
    if (std::string stored = encodeEntry(key, *content); stored.size() < maxBytes_)
      entries.push_back({key, std::move(stored)});
  disk_.write(entries);
  lock.lock();

  for (auto &[key, content] : batch)
    unwritten_.erase(key);
  unwrittenBytes_ -= bytes;
  progressed_.notify_all();
  return batch.size();
}

void Store::recordUses() {
  std::unique_lock lock(mutex_);
  std::vector<Key> uses = std::exchange(uses_, {});
  Counters increments = std::exchange(increments_, {});
  lock.unlock();
  for (size_t start = 0; start < uses.size(); start += batchEntries)
    disk_.touch(llvm::ArrayRef(uses).drop_front(start).take_front(batchEntries));
  if (!increments.empty())
    disk_.addTo(increments);
}

void Store::evict() {
  if (disk_.bytesUsed() <= maxBytes_)
    return;
  // With a margin, so that the next write does not start another round.
  disk_.addTo({{"evictions", evictDownTo(maxBytes_ / 10 * 9)}});
  // Totals that were altered would otherwise evict every entry from now on.
  if (disk_.bytesUsed() > maxBytes_)
    disk_.recount();
}

uint64_t Store::trim(uint64_t bytes) {
  flush();
  return evictDownTo(bytes);
}

uint64_t Store::removeDamaged() {
  flush();
  uint64_t removed = disk_.checkIndex() ? 0 : 1;
  disk_.recount();
  for (std::vector<Key> keys = disk_.keysAfter("", batchEntries); !keys.empty();
       keys = disk_.keysAfter(keys.back().bytes(), batchEntries)) {
    for (const Key &key : keys) {
      bool wasDamaged = false;
      readFromDisk(key, wasDamaged);
      removed += wasDamaged ? 1 : 0;
    }
  }
  return removed;
}

uint64_t Store::evictDownTo(uint64_t bytes) {
  uint64_t evicted = 0;
  // No more than there are now, or busy links could keep this going for ever.
  for (uint64_t entries = disk_.entryCount(); evicted < entries && disk_.bytesUsed() > bytes;) {
    uint64_t step = std::clamp<uint64_t>((entries - evicted) / 100, 1, batchEntries);
    std::vector<Key> oldest = disk_.leastRecentlyUsed(static_cast<int64_t>(step));
    uint64_t removed = disk_.remove(oldest);
    // Either the index cannot be written, or another thread was first.
    if (removed == 0 && (oldest.empty() || disk_.contains(oldest.front())))
      break;
    evicted += removed;
  }
  disk_.shrink();
  return evicted;
}

} // namespace postlink::cache
