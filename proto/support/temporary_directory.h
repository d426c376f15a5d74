// A private folder under TMPDIR. It is locked while it is in use, so one that a killed process has
// left can be told from those of running ones.
#pragma once

#include "proto/support/files.h"

namespace postlink {

class TemporaryDirectory {
public:
  static llvm::Expected<TemporaryDirectory> createIn(llvm::StringRef parent);
  TemporaryDirectory(TemporaryDirectory &&) = default;
  ~TemporaryDirectory();

  const std::string &path() const { return path_; }

private:
  TemporaryDirectory(std::string path, FileDescriptor lock)
      : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  FileDescriptor lock_;
};

// This process's TMPDIR, as an absolute path.
std::string getSystemTemporaryDirectory();

// Those of this user on this machine.
void removeAbandonedDirectories(llvm::StringRef parent);

} // namespace postlink
