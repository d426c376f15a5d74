// An execution context is all that a child process inherits and a daemon cannot reproduce:
// namespaces, root directory, credentials, cgroup, resource limits, CPU affinity, priority and
// umask. Each context gets its own daemon, so a tool runs as it would under its client.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

namespace postlink {

// That of this process, as a decimal number.
std::string getExecutionContextId();

// Relative to the `dir` setting.
struct DaemonFiles {
  std::string socket;
  // Held for as long as the daemon runs.
  std::string lock;
};

DaemonFiles getDaemonFiles(llvm::StringRef contextId);

// The contexts that have, or recently had, a daemon in this directory.
std::vector<std::string> listDaemonContexts(llvm::StringRef directory);

} // namespace postlink
