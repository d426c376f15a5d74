#include "server/daemon/metrics.h"

#include "server/execution/counters.h"

#include <prometheus/exposer.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>

using namespace llvm;
using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;

namespace postlink::server {

class Metrics::Collector final : public prometheus::Collectable {
public:
  Collector(cache::Store &store, Scheduler &scheduler) : store_(store), scheduler_(scheduler) {}

  void recordJob(double seconds) { durations_.Observe(seconds); }

  std::vector<MetricFamily> Collect() const override {
    cache::Counters values = store_.counters(/*thenZero=*/false);
    auto count = [&](StringRef name) { return static_cast<double>(values[name.str()]); };
    std::vector<MetricFamily> families;
    auto add = [&](StringRef name, StringRef help, MetricType type) -> std::vector<ClientMetric> & {
      return families.emplace_back(MetricFamily{"postlink_" + name.str(), help.str(), type, {}})
          .metric;
    };

    std::vector<ClientMetric> &lookUps =
        add("lookups_total", "Cache look-ups by stage, tier and result.", MetricType::Counter);
    auto addRate = [&](const char *stage, const char *tier, double hits, double misses) {
      for (auto [result, value] : {std::pair("hit", hits), {"miss", misses}})
        lookUps.push_back(
            {.label = {{"stage", stage}, {"tier", tier}, {"result", result}}, .counter = {value}});
    };
    addRate("job", "node", count(counter::jobHits), count(counter::jobs) - count(counter::jobHits));
    addRate("summarize", "node", count(counter::summariesReused), count(counter::summariesMade));
    addRate("build", "node", count(counter::imagesReused), count(counter::imagesBuilt));
    addRate("tool", "node", count(counter::toolHits), count(counter::toolRuns));
    addRate("any", "store", count("store_hits"), count("store_misses"));
    addRate("any", "farm", count(counter::remoteHits), count(counter::remoteRuns));

    for (auto [name, help] : std::initializer_list<std::pair<StringRef, StringRef>>{
             {counter::jobs, "Jobs that were admitted."},
             {counter::jobFailures, "Jobs that ended in a failure."},
             {counter::refusals, "Calls that were turned away."},
             {counter::workerCrashes, "Workers that crashed or hung."},
             {counter::toolRunsNotStored, "Back-end runs whose result could not be cached."},
             {counter::spirvWritten, "Images that the built-in SPIR-V writer wrote."},
             {counter::spirvDeclined, "Images that it left to the translator."},
             {counter::uploadedBytes, "Bytes of input from callers."},
             {"evictions", "Entries evicted from this node's disk."},
             {"damaged_entries", "Entries that failed their check."},
             {"store_failures", "Failed requests to the shared store."},
             {"store_read_bytes", "Bytes read from the shared store."},
             {"store_written_bytes", "Bytes written to the shared store."}})
      add(name.str() + "_total", help, MetricType::Counter).push_back({.counter = {count(name)}});

    auto addGauge = [&](StringRef name, StringRef help, uint64_t value) {
      add(name, help, MetricType::Gauge).push_back({.gauge = {static_cast<double>(value)}});
    };
    addGauge("queue_length", "Actions that wait for a job slot or for memory.",
             scheduler_.countQueuedItems());
    addGauge("cache_bytes", "Size of this node's cache.", store_.bytesUsed());
    addGauge("cache_max_bytes", "Limit of this node's cache.", store_.maxBytes());
    add("job_duration_seconds", "Time from a job's arrival to its outcome.", MetricType::Histogram)
        .push_back(durations_.Collect());
    return families;
  }

private:
  cache::Store &store_;
  Scheduler &scheduler_;
  prometheus::Histogram durations_{prometheus::Histogram::BucketBoundaries{
      0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800}};
};

Metrics::Metrics(cache::Store &store, Scheduler &scheduler)
    : collector_(std::make_shared<Collector>(store, scheduler)) {}

Metrics::~Metrics() = default;

void Metrics::recordJob(double seconds) { collector_->recordJob(seconds); }

Error Metrics::serve(const std::string &address) {
  try {
    exposer_ = std::make_unique<prometheus::Exposer>(address, /*num_threads=*/1);
  } catch (const std::exception &error) {
    return createStringError("cannot serve metrics on " + address + ": " + error.what());
  }
  exposer_->RegisterCollectable(collector_);
  return Error::success();
}

} // namespace postlink::server
