// The launcher's temporary directory, and the commands that need it.
#pragma once

#include "client/toolchain/process.h"
#include "proto/support/temporary_directory.h"

#include <llvm/Support/Error.h>

#include <atomic>

namespace postlink::client {

// The directory is under TMPDIR. It is removed with the object, or when an interrupt ends the
// process. Thread-safe.
class Scratch {
public:
  static llvm::Expected<std::unique_ptr<Scratch>> create();
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { remove(); }

  // For a process that is about to be replaced.
  void remove() const;

  const std::string &path() const { return directory_.path(); }
  std::string newFile(llvm::StringRef extension);

  // As runProcess(), with what it prints in these files, if given. A command that is too long for
  // the system gets its arguments in a response file.
  llvm::Expected<ExitStatus> run(Command command, std::string output = {}, std::string errors = {});
  // Runs a program that only prints its plan, with its own temporary files in this directory.
  // Nothing if it fails.
  std::optional<std::string> planOf(Command command);

private:
  explicit Scratch(TemporaryDirectory directory) : directory_(std::move(directory)) {}
  llvm::Expected<ProcessSpec> childFor(Command command);

  TemporaryDirectory directory_;
  std::atomic<unsigned> files_ = 0;
};

} // namespace postlink::client
