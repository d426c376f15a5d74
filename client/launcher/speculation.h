// A relink nearly always has the driver plan and the used archive members of the previous link,
// and computing those takes about as long as the host link. So it runs on predictions of them, and
// validates those concurrently or afterwards.
//
// Until then nothing is printed, and nothing is written outside the scratch directory: the host
// link's output is staged there. After a misprediction, the process is replaced and starts over.
#pragma once

#include "client/launcher/scratch.h"

#include <functional>
#include <mutex>
#include <thread>

namespace postlink::client {

enum class Validation : uint8_t {
  Passed,
  // The prediction was wrong, and the next link will not repeat it.
  Corrected,
  Uncorrected,
};

// Whether the job is a host link whose output is the same in any directory, and its only effect.
bool canStageOutput(const Job &job);

class Speculation {
public:
  // `launched` is what the user gave to postlink.
  Speculation(Command launched, Scratch &scratch)
      : launched_(std::move(launched)), scratch_(scratch) {}

  // Starts the check now, on a thread of its own.
  void validateConcurrently(std::function<Validation()> check);
  // Defers the check until it is needed. It gets the staged program, if one has been linked.
  void validateLater(std::function<Validation(llvm::StringRef)> check) {
    deferredCheck_ = std::move(check);
  }

  // Returns only if all predictions are right.
  void validate() { validate({}); }

  // As Scratch::run(). The job's effects appear only after validate().
  llvm::Expected<ExitStatus> run(const Job &job);

private:
  void validate(llvm::StringRef stagedProgram);
  void restartUnlessPassed(Validation result);
  llvm::Expected<ExitStatus> runStaged(const Job &job);

  Command launched_;
  Scratch &scratch_;
  std::function<Validation(llvm::StringRef)> deferredCheck_;
  // Held during a staged link. A restart waits for it, since the linker may have children.
  std::mutex stagedLinkMutex_;
  // Last, so that it is joined first.
  std::jthread validator_;
};

} // namespace postlink::client
