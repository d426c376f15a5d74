// Serves the daemon's counters to Prometheus.
#pragma once

#include "cache/store.h"
#include "server/execution/scheduler.h"

namespace prometheus {
class Exposer;
} // namespace prometheus

namespace postlink::server {

class Metrics {
public:
  Metrics(cache::Store &store, Scheduler &scheduler);
  Metrics(const Metrics &) = delete;
  Metrics &operator=(const Metrics &) = delete;
  ~Metrics();

  // At /metrics.
  llvm::Error serve(const std::string &address);
  void recordJob(double seconds);

private:
  class Collector;

  std::shared_ptr<Collector> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

} // namespace postlink::server
