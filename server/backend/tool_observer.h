// Observes the files and the variables that one tool process and its descendants consult.
#pragma once

#include "server/process/process.h"

#include <set>

namespace postlink::server {

struct Observation {
  FileAccesses files;
  std::set<std::string> variables;
  // NAME=VALUE for each variable that the tool has set, in order.
  Environment assignments;
  // Some process read its environment in a way that does not name the variables.
  bool readsWholeEnvironment = false;
  bool hasRunShellScript = false;
};

class ToolObserver {
public:
  enum class Preload : uint8_t {
    // The tool runs unchanged, and its whole environment counts.
    Nothing,
    VariableObserver,
    // Each of these includes those above it.
    ForkServer,
    FastAllocator,
  };

  // Makes `command` start under this observer, which must outlive the start. Returns false, with
  // nothing preloaded, if a library is not installed.
  bool prepareCommand(Command &command, Preload preload);

  // Accesses below `scratchDirectory` are not recorded.
  void setDirectories(std::string workingDirectory, std::string scratchDirectory) {
    fileObserver_.setDirectories(std::move(workingDirectory), std::move(scratchDirectory));
  }

  void setWritesDenied(bool areDenied) { fileObserver_.setWritesDenied(areDenied); }

  // Adds what was consulted since the last call. Returns whether any of it is new.
  bool updateObservation();
  // All since the start.
  Observation &getObservation() { return observation_; }

private:
  bool readVariableLog();

  FileObserver fileObserver_;
  // In the order of their numbers in preload/protocol.h.
  std::vector<FileDescriptor> descriptors_;
  Observation observation_;
  uint32_t consumedLogBytes_ = 0;
};

} // namespace postlink::server
