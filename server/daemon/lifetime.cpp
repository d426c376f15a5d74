#include "server/daemon/lifetime.h"

namespace postlink::server {

Lifetime::Activity::Activity(Lifetime &lifetime) : lifetime_(lifetime) {
  std::scoped_lock lock(lifetime_.mutex_);
  ++lifetime_.active_;
}

Lifetime::Activity::~Activity() {
  std::scoped_lock lock(lifetime_.mutex_);
  --lifetime_.active_;
  lifetime_.lastActive_ = std::chrono::steady_clock::now();
}

void Lifetime::requestStop() {
  std::scoped_lock lock(mutex_);
  stopRequested_ = true;
  changed_.notify_all();
}

bool Lifetime::hasBeenIdleFor(std::chrono::milliseconds time) {
  std::scoped_lock lock(mutex_);
  return active_ == 0 && std::chrono::steady_clock::now() - lastActive_ >= time;
}

void Lifetime::waitForEnd(std::chrono::seconds idleTimeout) {
  std::unique_lock lock(mutex_);
  if (idleTimeout.count() == 0)
    changed_.wait(lock, [&] { return stopRequested_; });
  while (!stopRequested_) {
    auto now = std::chrono::steady_clock::now();
    auto deadline = (active_ != 0 ? now : lastActive_) + idleTimeout;
    if (deadline <= now)
      return;
    changed_.wait_until(lock, deadline);
  }
}

} // namespace postlink::server
