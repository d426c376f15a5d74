// A thin layer over one SQLite connection. Not thread-safe.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Error.h>

#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace postlink::cache {

class Row {
public:
  explicit Row(sqlite3_stmt *statement) : statement_(statement) {}
  int64_t number(int column) const;
  // Valid until the next row.
  llvm::StringRef bytes(int column) const;

private:
  sqlite3_stmt *statement_;
};

class Database {
public:
  using Parameter = std::variant<int64_t, llvm::StringRef>;

  static llvm::Expected<std::unique_ptr<Database>> open(const std::string &path);
  Database(const Database &) = delete;
  Database &operator=(const Database &) = delete;
  ~Database();

  // Runs one statement. `sql` must be a literal: it is compiled once, by its address.
  // A failure is kept for takeError(), and later statements are skipped until then.
  void run(const char *sql, std::initializer_list<Parameter> parameters = {},
           llvm::function_ref<void(Row)> onRow = nullptr);
  // The first column of the last row, or zero.
  int64_t number(const char *sql, std::initializer_list<Parameter> parameters = {});

  bool hasFailed() const { return !error_.empty(); }
  // Also rolls back an open transaction.
  llvm::Error takeError();
  // Whether a failure has shown the file itself to be unusable.
  bool isDamaged() const { return damaged_; }
  // Reads the whole file. Damage counts as a failure.
  void checkIntegrity();
  // Whether the file was deleted or replaced since it was opened.
  bool hasMoved();

private:
  Database() = default;
  void fail(int code);

  sqlite3 *connection_ = nullptr;
  llvm::DenseMap<const char *, sqlite3_stmt *> statements_;
  std::string error_;
  bool damaged_ = false;
};

} // namespace postlink::cache
