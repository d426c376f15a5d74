#include "proto/support/temporary_directory.h"

#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/xxhash.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

using namespace llvm;

namespace postlink {
namespace {

// With the machine in it: on a network file system, one machine may not see another's locks.
const std::string &namePrefix() {
  static const std::string prefix = [] {
    utsname machine{};
    uname(&machine);
    return ("postlink-tmp-" + Twine::utohexstr(xxh3_64bits(StringRef(machine.nodename)) >> 32) +
            "-")
        .str();
  }();
  return prefix;
}

FileDescriptor openFolder(const std::string &path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

} // namespace

Expected<TemporaryDirectory> TemporaryDirectory::createIn(StringRef parent) {
  // Until it is locked it looks abandoned, and may be removed.
  while (true) {
    std::string path = pathIn(parent, namePrefix() + "XXXXXX");
    if (mkdtemp(path.data()) == nullptr)
      return fileError("create a folder in", parent, errnoAsErrorCode());
    FileDescriptor lock = openFolder(path);
    if (!lock && errno != ENOENT) {
      std::error_code cause = errnoAsErrorCode();
      rmdir(path.c_str());
      return fileError("open", path, cause);
    }
    // Where locks do not work, nothing counts as abandoned either.
    sys::RetryAfterSignal(-1, ::flock, lock.get(), LOCK_SH);
    if (sys::fs::exists(path))
      return TemporaryDirectory(std::move(path), std::move(lock));
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  if (lock_)
    std::ignore = sys::fs::remove_directories(path_);
}

std::string getSystemTemporaryDirectory() {
  SmallString<128> folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  std::ignore = sys::fs::make_absolute(folder);
  return std::string(folder);
}

void removeAbandonedDirectories(StringRef parent) {
  std::error_code code;
  for (sys::fs::directory_iterator entry(parent, code), end; !code && entry != end;
       entry.increment(code)) {
    if (!sys::path::filename(entry->path()).starts_with(namePrefix()))
      continue;
    FileDescriptor folder = openFolder(entry->path());
    struct stat status{};
    if (fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
        flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
      std::ignore = sys::fs::remove_directories(entry->path());
  }
}

} // namespace postlink
