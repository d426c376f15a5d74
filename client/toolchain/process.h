// Starts every child process of the client, and forwards interrupts to those that it waits for. An
// interrupt is SIGINT, SIGTERM or SIGHUP, unless the client was started with that signal ignored.
#pragma once

#include "client/toolchain/job.h"
#include "proto/support/environment.h"

#include <llvm/Support/Error.h>

#include <sys/types.h>

namespace postlink::client {

struct ProcessSpec {
  // A program name without a slash is looked up on PATH.
  Command arguments;
  Environment environment = ownEnvironment();
  // Paths for stdin, stdout and stderr. An empty one is inherited.
  std::array<std::string, 3> streams;
  bool startsSession = false;
};

// Does not wait for the process, and forwards no signal to it.
llvm::Expected<pid_t> startProcess(ProcessSpec spec);

struct ExitStatus {
  // As a shell gives it: 128 plus the signal, if there is one.
  int code = 0;
  int signal = 0;

  bool succeeded() const { return code == 0; }
};

// Thread-safe.
llvm::Expected<ExitStatus> runProcess(ProcessSpec spec);

// Ends this process by the child's signal, if it had one. Otherwise returns the child's code.
int propagateExitStatus(ExitStatus status);

// Defers an interrupt until one of the next two calls.
void holdInterrupts();
// An interrupt is now forwarded to the children, and removes `directory` before it ends us.
void cleanUpOnInterrupt(std::string directory);
// Restores the default action, and raises a deferred interrupt.
void releaseInterrupts();

} // namespace postlink::client
