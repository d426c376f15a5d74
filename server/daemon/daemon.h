// Puts the daemon's parts together and serves until it is stopped or idle.
#pragma once

#include "proto/config/settings.h"

namespace postlink::server {

struct DaemonOptions {
  Settings settings;
  // Started by a client: log to the directory's file, and exit when idle.
  bool background = false;
  // Exit once this process has, and no call runs. Zero for none.
  pid_t owner = 0;
  std::string expectedTool;
  // The execution context that it serves.
  std::string contextId;

  // For a node of a farm. Paths are absolute.
  std::string listen;
  std::vector<std::string> toolchains;
  std::string storeUrl;
  bool storeIsReadOnly = false;
  std::string certificateFile;
  std::string keyFile;
  std::string clientCaFile;
  std::string accessFile;
  std::string metricsAddress;
  std::chrono::seconds toolTimeout = std::chrono::hours(2);
  unsigned maxJobs = 2000;
  unsigned maxJobsPerSecond = 5000;
  uint64_t maxJobBytes = uint64_t{4} << 30;
};

llvm::Error runDaemon(const DaemonOptions &options);

} // namespace postlink::server
