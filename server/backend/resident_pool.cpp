#include "server/backend/resident_pool.h"

using namespace std::chrono_literals;

namespace postlink::server {

ResidentPool::Identity ResidentPool::identify(const ToolContext &tool) {
  const work::RunTool &message = tool.getMessage();
  return {tool.getLocation().program, tool.getSandbox(),
          tool.getDescriptor().residency == Residency::BeforeMain ? message.fingerprint()
                                                                  : message.SerializeAsString()};
}

std::unique_ptr<ResidentProcess> ResidentPool::takeIdleProcess(const Identity &identity) {
  std::scoped_lock lock(mutex_);
  auto found = std::ranges::find(idle_, identity, &IdleProcess::identity);
  if (found == idle_.end())
    return nullptr;
  std::unique_ptr<ResidentProcess> process = std::move(found->process);
  idle_.erase(found);
  return process;
}

std::unique_ptr<ResidentProcess> ResidentPool::acquire(ToolContext &tool,
                                                       const Confinement &confinement) {
  const ToolDescriptor &descriptor = tool.getDescriptor();
  if (descriptor.residency == Residency::None)
    return nullptr;
  Identity identity = identify(tool);
  // The check reads files, so it runs without the lock.
  if (std::unique_ptr<ResidentProcess> process = takeIdleProcess(identity);
      process && process->isValidFor(tool))
    return process;

  std::unique_lock lock(mutex_);
  constexpr size_t maxHistories = 1024;
  if (histories_.size() >= maxHistories)
    histories_.clear();
  History &history = histories_[identity];
  if (history.requestCount++ < descriptor.runsBeforeResidency ||
      Clock::now() < history.nextStartTime)
    return nullptr;
  lock.unlock();
  std::unique_ptr<ResidentProcess> process = ResidentProcess::start(tool, confinement);
  // The cause may be one link's variables, so the failure is not permanent.
  if (lock.lock(); !process)
    histories_[identity].nextStartTime = Clock::now() + 5min;
  return process;
}

void ResidentPool::release(const ToolContext &tool, std::unique_ptr<ResidentProcess> process) {
  if (!process->isReusable())
    return;
  // Before the lock, so that the process is stopped after it is released.
  std::list<IdleProcess> evicted;
  std::scoped_lock lock(mutex_);
  idle_.push_front({identify(tool), std::move(process), Clock::now()});
  if (idle_.size() > maxIdleCount_)
    evicted.splice(evicted.end(), idle_, std::prev(idle_.end()));
}

uint64_t ResidentPool::getIdleMemory() {
  std::scoped_lock lock(mutex_);
  uint64_t memory = 0;
  for (const IdleProcess &idle : idle_)
    memory += idle.process->getResidentMemory();
  return memory;
}

void ResidentPool::stopIdleProcesses(std::chrono::seconds minIdleTime) {
  std::scoped_lock lock(mutex_);
  idle_.remove_if(
      [&](const IdleProcess &idle) { return Clock::now() - idle.releaseTime >= minIdleTime; });
}

} // namespace postlink::server
