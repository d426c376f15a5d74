#include "cache/database.h"

#include <sqlite3.h>

using namespace llvm;

namespace postlink::cache {
namespace {

// SQLite makes every path absolute, and then refuses one of over 512 bytes. This file system is
// the default one, but takes a path as it is given.
const char *fileSystemForRelativePaths() {
  static const char *name = [] {
    static sqlite3_vfs system = *sqlite3_vfs_find(nullptr);
    system.zName = "relative";
    system.xFullPathname = [](sqlite3_vfs *, const char *path, int capacity, char *result) {
      if (StringRef(path).size() >= static_cast<size_t>(capacity))
        return SQLITE_CANTOPEN;
      sqlite3_snprintf(capacity, result, "%s", path);
      return SQLITE_OK;
    };
    sqlite3_vfs_register(&system, /*makeDflt=*/0);
    return system.zName;
  }();
  return name;
}

} // namespace

int64_t Row::number(int column) const { return sqlite3_column_int64(statement_, column); }

StringRef Row::bytes(int column) const {
  const void *data = sqlite3_column_blob(statement_, column);
  return {static_cast<const char *>(data),
          static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Expected<std::unique_ptr<Database>> Database::open(const std::string &path) {
  std::unique_ptr<Database> database(new Database);
  int code = sqlite3_open_v2(path.c_str(), &database->connection_,
                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                             fileSystemForRelativePaths());
  if (code != SQLITE_OK)
    return createStringError("cannot open '" + path + "': " + sqlite3_errstr(code));
  // The daemon of another execution context holds the write lock for one short batch at a time.
  sqlite3_busy_timeout(database->connection_, 1000);
  return database;
}

Database::~Database() {
  for (auto [sql, statement] : statements_)
    sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::run(const char *sql, std::initializer_list<Parameter> parameters,
                   function_ref<void(Row)> onRow) {
  if (!error_.empty())
    return;
  sqlite3_stmt *statement = statements_.lookup(sql);
  if (statement == nullptr) {
    int code =
        sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr);
    if (code != SQLITE_OK) {
      fail(code);
      return;
    }
    statements_[sql] = statement;
  }

  int index = 0;
  for (const Parameter &parameter : parameters) {
    if (const auto *bytes = std::get_if<StringRef>(&parameter))
      sqlite3_bind_blob64(statement, ++index, bytes->begin(), bytes->size(), SQLITE_STATIC);
    else
      sqlite3_bind_int64(statement, ++index, std::get<int64_t>(parameter));
  }
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW)
    if (onRow)
      onRow(Row(statement));
  if (code != SQLITE_DONE)
    fail(code);
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

int64_t Database::number(const char *sql, std::initializer_list<Parameter> parameters) {
  int64_t value = 0;
  run(sql, parameters, [&](Row row) { value = row.number(0); });
  return value;
}

void Database::checkIntegrity() {
  run("PRAGMA integrity_check(1)", {}, [&](Row row) {
    if (row.bytes(0) != "ok") {
      error_ = row.bytes(0);
      damaged_ = true;
    }
  });
}

bool Database::hasMoved() {
  int moved = 0;
  sqlite3_file_control(connection_, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

void Database::fail(int code) {
  error_ = sqlite3_errmsg(connection_);
  // Our statements are fixed, so a plain error or a broken constraint means an altered file.
  // One altered byte of the header makes a file read-only.
  damaged_ |= is_contained(
      {SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_CONSTRAINT, SQLITE_READONLY}, code);
}

Error Database::takeError() {
  if (error_.empty())
    return Error::success();
  if (sqlite3_get_autocommit(connection_) == 0)
    sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
  return createStringError(std::exchange(error_, {}));
}

} // namespace postlink::cache
