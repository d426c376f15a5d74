// Notes what one link does, for `postlink explain` and POSTLINK_TRACE. Thread-safe.
#pragma once

#include "proto/config/settings.h"
#include "proto/record.pb.h"

#include <mutex>

namespace postlink::client {

class Journal {
public:
  // Adds a phase that lasts as long as the object.
  class Phase {
  public:
    Phase(Journal &journal, std::string name);
    Phase(const Phase &) = delete;
    Phase &operator=(const Phase &) = delete;
    ~Phase();

  private:
    Journal &journal_;
    record::Phase phase_;
  };

  Journal();

  void addJob(record::Job job);
  void addFallback(const v1::Failure &failure);
  void setHostGroupingObstacle(std::string obstacle);
  // Keeps the record, and writes the trace if one is asked for. Never fails the link.
  void save(llvm::StringRef output, const Settings &settings);

private:
  std::mutex mutex_;
  record::Link link_;
};

// The kept records, newest first.
std::vector<record::Link> readJournal(const Settings &settings);

// The one spelling of an output's path that records use.
std::string recordedPath(llvm::StringRef output);

// Such as "translate".
std::string nameOf(v1::Step::Stage stage);

} // namespace postlink::client
