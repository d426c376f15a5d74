// Stored entries on disk, in format version 1. Thread-safe, and several daemons may share them.
//
//   v1/index.sqlite     every entry's key and time of last use; small entries; counters
//   v1/files/KEY        large entries, named by their key in hex
//
// A file gets its name after its row is added and is removed before it, both under the lock, so no
// crash or race leaves a file that the index does not count. A row without its file is a miss, and
// no damage. Nothing is synced: every entry is checked when read, and an index that a power cut has
// damaged is replaced.
//
// No failure reaches the caller. It is logged, and it costs a miss.
#pragma once

#include "cache/database.h"
#include "cache/entry.h"
#include "proto/support/files.h"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

namespace postlink::cache {

using Counters = std::map<std::string, uint64_t, std::less<>>;

class Disk {
public:
  struct Entry {
    Key key;
    std::string stored;
  };

  explicit Disk(llvm::StringRef directory);

  std::optional<std::string> read(const Key &key);
  bool contains(const Key &key);
  void write(llvm::ArrayRef<Entry> entries);
  // Returns how many were there.
  uint64_t remove(llvm::ArrayRef<Key> keys);
  // Marks the entries as used now, the last of them latest.
  void touch(llvm::ArrayRef<Key> keys);

  std::vector<Key> leastRecentlyUsed(int64_t count);
  // Up to `count` keys that sort after `after`.
  std::vector<Key> keysAfter(llvm::StringRef after, int64_t count);
  uint64_t bytesUsed();
  uint64_t entryCount();
  // Gives free pages and the write-ahead log back to the file system.
  void shrink();
  // Makes anew what someone has deleted.
  void restoreFolder();
  // Both read the whole index. The first replaces one that is damaged, and then returns false.
  bool checkIndex();
  void recount();

  void addTo(const Counters &increments);
  Counters counters(bool thenZero);

private:
  // Runs `work` under the lock, and replaces the index if it proves to be damaged.
  void withIndex(llvm::function_ref<void(Database &)> work);
  llvm::Error makeFolders() const;
  llvm::Error openIndex();
  void adoptFiles();
  void insert(Database &index, const Key &key, llvm::StringRef stored, uint64_t fileBytes);
  std::vector<Key> selectKeys(const char *sql,
                              std::initializer_list<Database::Parameter> parameters);
  std::string pathOf(const Key &key) const;
  std::string incomingPathOf(const Key &key) const;
  FileDescriptor lockIncomingFiles(int operation) const;
  int64_t now();

  std::string root_;
  // Two daemons may write the same entry at once.
  std::string incomingSuffix_;
  std::mutex mutex_;
  std::unique_ptr<Database> index_;
  int64_t clock_ = 0;
  std::atomic<unsigned> replacedIndexes_ = 0;
};

} // namespace postlink::cache
