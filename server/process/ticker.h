// Calls a function at intervals, on a thread of its own, for as long as it lives.
#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

namespace postlink::server {

// False if the thread was asked to stop.
inline bool sleepUnlessStopped(const std::stop_token &stop, std::chrono::milliseconds time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time,
                                                 [&] { return stop.stop_requested(); });
}

inline std::jthread startTicker(std::chrono::milliseconds interval, std::function<void()> tick) {
  return std::jthread([interval, tick = std::move(tick)](const std::stop_token &stop) {
    while (sleepUnlessStopped(stop, interval))
      tick();
  });
}

} // namespace postlink::server
