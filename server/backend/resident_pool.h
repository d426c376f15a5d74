// The resident processes that are not running a request. Thread-safe.
#pragma once

#include "server/backend/resident_process.h"

#include <list>

namespace postlink::server {

class ResidentPool {
public:
  // A link alternates between a translator and one compiler for each device.
  explicit ResidentPool(unsigned jobCount) : maxIdleCount_(size_t{8} * jobCount) {}

  // An idle process for the tool, or else a new one. Null if the run needs a plain process.
  std::unique_ptr<ResidentProcess> acquire(ToolContext &tool, const Confinement &confinement);
  void release(const ToolContext &tool, std::unique_ptr<ResidentProcess> process);

  uint64_t getIdleMemory();
  void stopIdleProcesses(std::chrono::seconds minIdleTime);

private:
  // The program and its sandbox, then its fingerprint and any arguments of its warm-up.
  using Identity = std::tuple<std::string, const Sandbox *, std::string>;
  using Clock = std::chrono::steady_clock;

  struct IdleProcess {
    Identity identity;
    std::unique_ptr<ResidentProcess> process;
    Clock::time_point releaseTime;
  };
  struct History {
    unsigned requestCount = 0;
    // After a failed start.
    Clock::time_point nextStartTime;
  };

  static Identity identify(const ToolContext &tool);
  std::unique_ptr<ResidentProcess> takeIdleProcess(const Identity &identity);

  size_t maxIdleCount_;
  std::mutex mutex_;
  // The most recently used first.
  std::list<IdleProcess> idle_;
  std::map<Identity, History> histories_;
};

} // namespace postlink::server
