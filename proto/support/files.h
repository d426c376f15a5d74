// The files of a daemon's folder and of the installation, and small helpers for files.
#pragma once

#include <llvm/Support/Error.h>

#include <chrono>
#include <string>
#include <utility>

namespace postlink {

namespace file_name {
// A second name for the socket of one of the directory's daemons, for other gRPC clients.
constexpr const char *socket = "socket";
// A directory; see execution_context.h.
constexpr const char *daemons = "daemons";
constexpr const char *log = "daemon.log";
// Held by the daemon that `socket` leads to.
constexpr const char *daemonLock = "daemon.lock";
// Held by the one client that is starting a daemon.
constexpr const char *startLock = "start.lock";
// Clients append one line per fallback, which works even when no daemon does.
constexpr const char *fallbacks = "fallbacks";
// A directory; see client/launcher/prediction_cache.h.
constexpr const char *hints = "hints";
// A folder; see client/journal/journal.h.
constexpr const char *links = "links";
} // namespace file_name

std::string pathIn(llvm::StringRef directory, const llvm::Twine &name);

// Whether `path` is `directory` or starts with it. Compares only the text.
bool isBelow(llvm::StringRef path, llvm::StringRef directory);

// Creates the folder for this user alone. Fails if another user owns it.
llvm::Error prepareDirectory(llvm::StringRef directory);

// The same for a folder in the daemon's, and for that too. Gives its path.
llvm::Expected<std::string> prepareSubdirectory(llvm::StringRef directory, llvm::StringRef name);

// A path relative to the folder that holds the running program.
std::string besideThisProgram(const llvm::Twine &relative);

// It holds the links through which the driver finds the shims, and the fork server.
inline std::string shimDirectory() { return besideThisProgram("../libexec/postlink"); }

// A descriptor that is closed when it goes out of scope.
class FileDescriptor {
public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor &&other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor &operator=(FileDescriptor &&other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

private:
  int number_;
};

// Waits for an exclusive lock, which lasts as long as the descriptor.
llvm::Expected<FileDescriptor> lockFile(const std::string &path,
                                        std::chrono::milliseconds patience);

llvm::Expected<std::string> readFile(const llvm::Twine &path);

// Each pair is a path and where its content goes. An empty path is skipped.
llvm::Error readFiles(std::initializer_list<std::pair<llvm::StringRef, std::string &>> files);

// Writes a file in place. For one that others may be reading, write elsewhere and rename.
std::error_code writeFile(const std::string &path, llvm::StringRef content);
std::error_code writeFile(const std::string &path,
                          llvm::function_ref<void(llvm::raw_ostream &)> write);
std::error_code writeAndClose(int descriptor, llvm::function_ref<void(llvm::raw_ostream &)> write);

// "cannot ACTION 'PATH': CAUSE"
llvm::Error fileError(llvm::StringRef action, const llvm::Twine &path, std::error_code cause);

} // namespace postlink
