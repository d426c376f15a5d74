// Records every path that a process and its descendants pass to the kernel, whether or not it
// exists. A seccomp filter suspends each such system call until a thread of the daemon has read the
// path. So it sees static programs and the dynamic loader too. It needs Linux 5.8.
#pragma once

#include "proto/support/files.h"

#include <map>
#include <memory>
#include <optional>

namespace postlink::server {

struct PathAccess {
  bool readsContent = false;
  bool listsDirectory = false;
  bool readsLink = false;
  bool writes = false;
  // getFileStatus() just before the first access.
  std::optional<std::string> initialStatus;
};

struct FileAccesses {
  // A relative path is relative to the initial working directory.
  std::map<std::string, PathAccess> paths;
  bool usesWorkingDirectoryPath = false;
  bool readsEnvironmentFile = false;
  // Not empty if the paths are incomplete, or if the process had other inputs or effects.
  std::string untrackedReason;

  // Returns whether that added anything.
  bool merge(const FileAccesses &later);
};

// Changes whenever the file does. Empty if there is no such file.
std::string getFileStatus(const std::string &path);

class FileObserver {
public:
  FileObserver();
  FileObserver(const FileObserver &) = delete;
  FileObserver &operator=(const FileObserver &) = delete;
  ~FileObserver();

  // For one child, between vfork and execve. On failure the child runs unobserved.
  void attachCallingThread() const;

  // Accesses below `ignoredDirectory` are not recorded.
  void setDirectories(std::string workingDirectory, std::string ignoredDirectory);
  // While set, a write outside that directory fails with EROFS, and the accesses are untracked.
  void setWritesDenied(bool areDenied);
  // Those since the last call.
  FileAccesses takeAccesses();

private:
  class Recorder;

  // Shared with a detached thread, which must serve any descendant that outlives this object.
  std::shared_ptr<Recorder> recorder_;
  FileDescriptor childSocket_;
};

} // namespace postlink::server
