#include "cache/disk.h"

#include "proto/support/files.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <spdlog/spdlog.h>

#include <fcntl.h>
#include <random>
#include <sys/file.h>

using namespace llvm;

namespace postlink::cache {
namespace {

// Up to here SQLite reads and writes an entry faster than the file system does.
constexpr size_t largestInlineEntry = size_t{64} << 10;
constexpr uint64_t fileBlock = 4096;

constexpr std::array schema{
    "PRAGMA auto_vacuum = INCREMENTAL",
    "PRAGMA journal_mode = WAL",
    // A transaction that reads first gets no help from the busy handler when it comes to write.
    "BEGIN IMMEDIATE",
    "CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,"
    " file_bytes INTEGER NOT NULL, used INTEGER NOT NULL)",
    "CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used)",
    // Apart from `entries`, so that marking a use does not rewrite the data.
    "CREATE TABLE IF NOT EXISTS small (id INTEGER PRIMARY KEY, stored BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS totals (id INTEGER PRIMARY KEY, entries INTEGER NOT NULL,"
    " file_bytes INTEGER NOT NULL)",
    "INSERT OR IGNORE INTO totals VALUES (1, 0, 0)",
    "CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON entries BEGIN"
    " UPDATE totals SET entries = entries + 1, file_bytes = file_bytes + new.file_bytes; END",
    "CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON entries BEGIN"
    " UPDATE totals SET entries = entries - 1, file_bytes = file_bytes - old.file_bytes;"
    " DELETE FROM small WHERE id = old.id; END",
    "CREATE TABLE IF NOT EXISTS counters (name BLOB PRIMARY KEY, value INTEGER NOT NULL)",
    "PRAGMA user_version = 1",
};
static_assert(formatVersion == 1, "the schema states the version too");

void removeIfPresent(const Twine &path) {
  if (std::error_code code = sys::fs::remove(path))
    spdlog::warn("cache: {}", toString(fileError("remove", path, code)));
}

} // namespace

Disk::Disk(StringRef directory)
    : root_(pathIn(directory, "v" + Twine(formatVersion))),
      incomingSuffix_("." + std::to_string(std::random_device()())) {
  // Unless another daemon is writing there, those files are a killed daemon's.
  if (FileDescriptor lock = lockIncomingFiles(LOCK_EX | LOCK_NB)) {
    std::error_code code;
    for (sys::fs::directory_iterator file(pathIn(root_, "incoming"), code), end;
         !code && file != end; file.increment(code))
      removeIfPresent(file->path());
  }
}

FileDescriptor Disk::lockIncomingFiles(int operation) const {
  FileDescriptor directory(open(pathIn(root_, "incoming").c_str(), O_RDONLY | O_CLOEXEC));
  return flock(directory.get(), operation) == 0 ? std::move(directory) : FileDescriptor();
}

std::string Disk::pathOf(const Key &key) const {
  return pathIn(root_, "files/" + toHex(key.bytes(), /*LowerCase=*/true));
}

std::string Disk::incomingPathOf(const Key &key) const {
  return pathIn(root_, "incoming/" + toHex(key.bytes(), /*LowerCase=*/true) + incomingSuffix_);
}

int64_t Disk::now() {
  auto time = std::chrono::system_clock::now().time_since_epoch();
  clock_ = std::max<int64_t>(clock_ + 1, time / std::chrono::microseconds(1));
  return clock_;
}

Error Disk::makeFolders() const {
  for (const char *folder : {"files", "incoming"})
    if (Error error = prepareDirectory(pathIn(root_, folder)))
      return error;
  return Error::success();
}

Error Disk::openIndex() {
  if (Error error = makeFolders())
    return error;
  if (Error error = Database::open(pathIn(root_, "index.sqlite")).moveInto(index_))
    return error;
  index_->run("PRAGMA synchronous = OFF");
  // An index that exists is opened without a write, so that a full disk still gives hits.
  if (index_->number("PRAGMA user_version") != formatVersion) {
    for (const char *statement : schema)
      index_->run(statement);
    adoptFiles();
    index_->run("COMMIT");
  }
  return index_->takeError();
}

void Disk::restoreFolder() {
  std::scoped_lock lock(mutex_);
  if (index_ && index_->hasMoved())
    index_.reset();
  // The write that needs them reports the failure.
  consumeError(makeFolders());
}

bool Disk::checkIndex() {
  unsigned before = replacedIndexes_;
  withIndex([](Database &index) { index.checkIntegrity(); });
  return replacedIndexes_ == before;
}

void Disk::recount() {
  withIndex([](Database &index) {
    index.run("INSERT OR REPLACE INTO totals"
              " SELECT 1, count(*), CAST(total(file_bytes) AS INTEGER) FROM entries");
  });
}

void Disk::adoptFiles() {
  std::error_code code;
  for (sys::fs::directory_iterator file(pathIn(root_, "files"), code), end; !code && file != end;
       file.increment(code)) {
    std::string name;
    std::optional<Key> key;
    if (tryGetFromHex(sys::path::filename(file->path()), name))
      key = Key::fromBytes(name);
    if (auto status = file->status(); key && status)
      insert(*index_, *key, {}, std::max(status->getSize(), uint64_t{1}));
  }
}

void Disk::withIndex(function_ref<void(Database &)> work) {
  std::scoped_lock lock(mutex_);
  for (int attempt = 0; attempt < 2; ++attempt) {
    bool wasOpen = index_ != nullptr;
    Error error = wasOpen ? Error::success() : openIndex();
    if (!error) {
      wasOpen = true;
      work(*index_);
      error = index_->takeError();
    }
    if (!error)
      return;

    spdlog::warn("cache index: {}", toString(std::move(error)));
    bool damaged = index_ && index_->isDamaged();
    if (damaged || !wasOpen)
      index_.reset();
    if (!damaged)
      return;
    ++replacedIndexes_;
    for (const char *suffix : {"", "-wal", "-shm"})
      removeIfPresent(pathIn(root_, Twine("index.sqlite") + suffix));
  }
}

std::optional<std::string> Disk::read(const Key &key) {
  std::optional<std::string> stored;
  FileDescriptor file;
  withIndex([&](Database &index) {
    bool inFile = false;
    stored.reset();
    index.run("SELECT file_bytes, stored FROM entries LEFT JOIN small USING (id) WHERE key = ?",
              {key.bytes()}, [&](Row row) {
                inFile = row.number(0) != 0;
                if (!inFile)
                  stored = row.bytes(1).str();
              });
    if (!inFile)
      return;
    // Once it is open, eviction cannot take it away.
    file = FileDescriptor(open(pathOf(key).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno == ENOENT)
      index.run("DELETE FROM entries WHERE key = ?", {key.bytes()});
  });
  if (!file)
    return stored;
  // Not mapped: a file that someone truncates must not end the process.
  auto content = MemoryBuffer::getOpenFile(file.get(), "", /*FileSize=*/-1,
                                           /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  return content ? (*content)->getBuffer().str() : "";
}

bool Disk::contains(const Key &key) {
  bool found = false;
  withIndex([&](Database &index) {
    found = index.number("SELECT 1 FROM entries WHERE key = ?", {key.bytes()}) != 0;
  });
  return found;
}

void Disk::insert(Database &index, const Key &key, StringRef stored, uint64_t fileBytes) {
  std::string name = key.bytes();
  index.run("DELETE FROM entries WHERE key = ?", {name});
  index.run("INSERT INTO entries (key, file_bytes, used) VALUES (?, ?, ?)",
            {name, static_cast<int64_t>(alignTo(fileBytes, fileBlock)), now()});
  if (fileBytes == 0)
    index.run("INSERT INTO small VALUES (last_insert_rowid(), ?)", {stored});
}

void Disk::write(ArrayRef<Entry> entries) {
  FileDescriptor lock = lockIncomingFiles(LOCK_SH);
  std::vector<const Entry *> small;
  std::vector<const Entry *> large;
  for (const Entry &entry : entries) {
    if (entry.stored.size() <= largestInlineEntry) {
      small.push_back(&entry);
    } else if (std::error_code code = writeFile(incomingPathOf(entry.key), entry.stored)) {
      spdlog::warn("cache: {}", toString(fileError("write", incomingPathOf(entry.key), code)));
      removeIfPresent(incomingPathOf(entry.key));
    } else {
      large.push_back(&entry);
    }
  }

  withIndex([&](Database &index) {
    index.run("BEGIN IMMEDIATE");
    for (const Entry *entry : large)
      insert(index, entry->key, {}, entry->stored.size());
    for (const Entry *entry : small)
      insert(index, entry->key, entry->stored, 0);
    index.run("COMMIT");
    if (!index.hasFailed())
      erase_if(large, [&](const Entry *entry) {
        return !sys::fs::rename(incomingPathOf(entry->key), pathOf(entry->key));
      });
  });
  for (const Entry *entry : large)
    removeIfPresent(incomingPathOf(entry->key));
}

uint64_t Disk::remove(ArrayRef<Key> keys) {
  // Freeing a large file is slow, so readers do not wait for it.
  for (const Key &key : keys)
    removeIfPresent(pathOf(key));
  uint64_t removed = 0;
  withIndex([&](Database &index) {
    removed = 0;
    index.run("BEGIN IMMEDIATE");
    for (const Key &key : keys) {
      index.run("DELETE FROM entries WHERE key = ? RETURNING file_bytes", {key.bytes()},
                [&](Row row) {
                  ++removed;
                  // It may have been written again meanwhile.
                  if (row.number(0) != 0)
                    removeIfPresent(pathOf(key));
                });
    }
    index.run("COMMIT");
    if (index.hasFailed())
      removed = 0;
  });
  return removed;
}

void Disk::touch(ArrayRef<Key> keys) {
  withIndex([&](Database &index) {
    index.run("BEGIN IMMEDIATE");
    for (const Key &key : keys)
      index.run("UPDATE entries SET used = ? WHERE key = ?", {now(), key.bytes()});
    index.run("COMMIT");
  });
}

std::vector<Key> Disk::selectKeys(const char *sql,
                                  std::initializer_list<Database::Parameter> parameters) {
  std::vector<Key> keys;
  withIndex([&](Database &index) {
    std::vector<std::string> garbled;
    index.run(sql, parameters, [&](Row row) {
      if (std::optional<Key> key = Key::fromBytes(row.bytes(0)))
        keys.push_back(*key);
      else
        garbled.push_back(row.bytes(0).str());
    });
    for (const std::string &name : garbled)
      index.run("DELETE FROM entries WHERE key = ?", {name});
  });
  return keys;
}

std::vector<Key> Disk::leastRecentlyUsed(int64_t count) {
  return selectKeys("SELECT key FROM entries ORDER BY used LIMIT ?", {count});
}

std::vector<Key> Disk::keysAfter(StringRef after, int64_t count) {
  return selectKeys("SELECT key FROM entries WHERE key > ? ORDER BY key LIMIT ?", {after, count});
}

uint64_t Disk::bytesUsed() {
  int64_t bytes = 0;
  withIndex([&](Database &index) {
    int64_t pages = index.number("PRAGMA page_count") - index.number("PRAGMA freelist_count");
    bytes =
        (pages * index.number("PRAGMA page_size")) + index.number("SELECT file_bytes FROM totals");
  });
  return bytes;
}

uint64_t Disk::entryCount() {
  int64_t count = 0;
  withIndex([&](Database &index) { count = index.number("SELECT entries FROM totals"); });
  return count;
}

void Disk::shrink() {
  withIndex([](Database &index) {
    index.run("PRAGMA incremental_vacuum");
    index.run("PRAGMA wal_checkpoint(TRUNCATE)");
  });
}

void Disk::addTo(const Counters &increments) {
  withIndex([&](Database &index) {
    index.run("BEGIN IMMEDIATE");
    for (const auto &[name, amount] : increments)
      index.run("INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2",
                {name, static_cast<int64_t>(amount)});
    index.run("COMMIT");
  });
}

Counters Disk::counters(bool thenZero) {
  Counters values;
  withIndex([&](Database &index) {
    index.run("SELECT name, value FROM counters", {},
              [&](Row row) { values[row.bytes(0).str()] = row.number(1); });
    if (thenZero)
      index.run("DELETE FROM counters");
  });
  return values;
}

} // namespace postlink::cache
