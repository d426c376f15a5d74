// Confines a process and its descendants. Landlock restricts them to the allowed files. A seccomp
// filter denies what Landlock's first ABI does not cover: sockets, truncation and file attributes.
// On a kernel without Landlock, only the filter applies.
#pragma once

#include "proto/support/files.h"
#include "server/process/syscall_filter.h"

namespace postlink::server {

class Sandbox {
public:
  // Allows no file.
  Sandbox();

  bool hasLandlock() const { return static_cast<bool>(ruleset_); }

  // A directory includes all that is below it. A path that does not exist is skipped.
  void allowReading(const std::string &path);
  void allowWriting(const std::string &path);
  bool allowsReading(const std::string &path) const;

  // Applies to the calling thread, permanently. Makes only system calls, so it is safe after vfork.
  bool enter() const;

private:
  void allowAccess(const std::string &path, uint64_t rights);

  FileDescriptor ruleset_;
  SyscallFilter filter_;
  // Real paths.
  std::vector<std::string> allowedPaths_;
};

// A sanitizer writes its reports to files, and its shadow memory exceeds any limit.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool isSanitized = true;
#else
constexpr bool isSanitized = false;
#endif

} // namespace postlink::server
