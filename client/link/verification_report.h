// The working directory of one check under POSTLINK_VERIFY. After a difference it is kept, with the
// inputs, the commands and both results.
#pragma once

#include "client/rpc/session.h"
#include "client/toolchain/job.h"

#include <atomic>

namespace postlink::client {

// Thread-safe.
class VerificationReport {
public:
  static llvm::Expected<std::unique_ptr<VerificationReport>> create(const Settings &settings);
  VerificationReport(const VerificationReport &) = delete;
  VerificationReport &operator=(const VerificationReport &) = delete;
  ~VerificationReport();

  // A path that no other call returns.
  std::string makePath(const llvm::Twine &suffix);
  llvm::Expected<std::string> addFile(const llvm::Twine &suffix, llvm::StringRef content);

  // Runs a program of the toolchain, with the shims disabled and its messages in a file.
  llvm::Error runTool(Command command);

  // Succeeds if the two are equal, and otherwise saves both and fails with `difference`.
  llvm::Error compare(llvm::StringRef actual, llvm::StringRef expected,
                      const llvm::Twine &difference);

  // Prints a failure of the check, and returns it as one that allows no fallback.
  llvm::Error conclude(llvm::Error result);

private:
  explicit VerificationReport(std::string directory) : directory_(std::move(directory)) {}

  std::string directory_;
  std::atomic<unsigned> fileCount_ = 0;
  std::mutex mutex_;
  std::string commands_;
  bool isKept_ = false;
};

} // namespace postlink::client
