// Decides when the daemon ends: when it is told to, or when no call has run for a while.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace postlink::server {

class Lifetime {
public:
  // The daemon is not idle while one exists.
  class Activity {
  public:
    explicit Activity(Lifetime &lifetime);
    Activity(const Activity &) = delete;
    Activity &operator=(const Activity &) = delete;
    ~Activity();

  private:
    Lifetime &lifetime_;
  };

  void requestStop();
  // A timeout of zero never passes.
  void waitForEnd(std::chrono::seconds idleTimeout);
  bool hasBeenIdleFor(std::chrono::milliseconds time);

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned active_ = 0;
  std::chrono::steady_clock::time_point lastActive_ = std::chrono::steady_clock::now();
  bool stopRequested_ = false;
};

} // namespace postlink::server
