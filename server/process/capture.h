// Collects what a child process prints.
#pragma once

#include "server/process/process.h"

namespace postlink::server {

struct Captured {
  Exit exit;
  std::string output;
  std::string errors;
};

// A file in memory for a child's output. Unlike a pipe, it never makes the child wait.
FileDescriptor captureFile();
// What was written to it. It is empty again afterwards.
std::string takeCaptured(const FileDescriptor &file);

// Runs a command to its end and collects what it printed. A timeout of zero never passes.
llvm::Expected<Captured> runAndCapture(Command command, Cancellation &cancellation,
                                       std::chrono::seconds timeout = {});

} // namespace postlink::server
