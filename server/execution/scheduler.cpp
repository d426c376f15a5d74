#include "server/execution/scheduler.h"

using namespace std::chrono_literals;

namespace postlink::server {
namespace {

// An idle worker holds a whole program in memory, and a new one starts in milliseconds.
constexpr auto workerIdleTimeout = 60s;
// How far into a queue to look for an item whose own worker is free.
constexpr size_t lookAheadCount = 64;

thread_local unsigned currentSlot = 0;

} // namespace

Scheduler::Duration Scheduler::Queue::getNextDuration() const {
  return workerItems.empty() ? toolItems.begin()->first : workerItems.front().cost.time;
}

Scheduler::Scheduler(Limits limits) : limits_(limits), residents_(limits.jobs) {
  for (unsigned slot = 0; slot < limits.jobs; ++slot)
    slots_.push_back({.worker = Worker(limits.confinement)});
  for (unsigned slot = 0; slot < limits.jobs; ++slot)
    threads_.emplace_back([this, slot] {
      currentSlot = slot;
      serve();
    });
}

Scheduler::~Scheduler() {
  {
    std::scoped_lock lock(mutex_);
    isStopping_ = true;
  }
  workAvailable_.notify_all();
  for (std::thread &thread : threads_)
    thread.join();
}

Scheduler::QueuePtr Scheduler::createQueue() { return std::make_shared<Queue>(); }

void Scheduler::prepareToEnqueue(const QueuePtr &queue) {
  if (queue->isEmpty()) {
    // An idle queue earns no credit.
    queue->finishTime = std::max(queue->finishTime, virtualTime_);
    backlog_.push_back(queue);
  }
  ++queuedItemCount_;
  workAvailable_.notify_one();
}

void Scheduler::runOnWorker(const QueuePtr &queue, unsigned workerIndex, Cost cost,
                            std::function<void(Worker &)> work) {
  std::scoped_lock lock(mutex_);
  prepareToEnqueue(queue);
  queue->workerItems.push_back({workerIndex % limits_.jobs, cost, std::move(work)});
}

void Scheduler::run(const QueuePtr &queue, Cost cost, std::function<void()> work) {
  std::scoped_lock lock(mutex_);
  prepareToEnqueue(queue);
  queue->toolItems.emplace(cost.time, ToolItem{cost, std::move(work)});
}

Scheduler::MemoryReservation Scheduler::reserveMemory(uint64_t memory,
                                                      llvm::function_ref<bool()> isCancelled) {
  Lock lock(mutex_);
  auto position = waitingReservations_.insert(waitingReservations_.end(), memory);
  auto fits = [&] {
    return position == waitingReservations_.begin() &&
           (reservedMemory_ == 0 || reservedMemory_ + memory <= limits_.memory / 2);
  };
  bool isAdmitted = false;
  while (!(isAdmitted = reservationsChanged_.wait_for(lock, 100ms, fits)) && !isCancelled()) {
  }
  waitingReservations_.erase(position);
  reservationsChanged_.notify_all();
  if (!isAdmitted)
    return nullptr;

  reservedMemory_ += memory;
  return {this, [this, memory](void *) {
            std::scoped_lock releasing(mutex_);
            reservedMemory_ -= memory;
            reservationsChanged_.notify_all();
            if (!backlog_.empty())
              workAvailable_.notify_all();
          }};
}

size_t Scheduler::countQueuedItems() {
  std::scoped_lock lock(mutex_);
  return queuedItemCount_;
}

unsigned Scheduler::getCurrentSlot() { return currentSlot; }

Scheduler::QueuePtr Scheduler::selectQueue() const {
  auto first = std::ranges::min_element(backlog_, {}, [](const QueuePtr &queue) {
    return queue->finishTime + queue->getNextDuration();
  });
  return first != backlog_.end() ? *first : nullptr;
}

void Scheduler::serve() {
  Lock lock(mutex_);
  while (!isStopping_) {
    // No item overtakes one that waits for memory, or that one might never start.
    if (QueuePtr queue = selectQueue();
        queue && (runWorkerItem(lock, queue) || runToolItem(lock, queue))) {
      // Memory was freed, which may admit more than the one item that this thread takes next.
      if (runningCount_ + 1 < limits_.jobs && queuedItemCount_ > 1)
        workAvailable_.notify_all();
      waitForSuccessor(lock, *queue);
    } else if (workAvailable_.wait_for(lock, workerIdleTimeout) == std::cv_status::timeout) {
      stopIdleWorkers(workerIdleTimeout, nullptr);
      residents_.stopIdleProcesses(workerIdleTimeout);
    }
  }
}

// A link queues its next stage a moment after its last item has finished. If a long item took this
// slot at once, a small link would wait for one compile at each of its stages.
void Scheduler::waitForSuccessor(Lock &lock, const Queue &served) {
  constexpr auto timeout = 10ms;
  QueuePtr next = served.isEmpty() ? selectQueue() : nullptr;
  if (next && next->getNextDuration() > 10 * timeout)
    workAvailable_.wait_for(lock, timeout, [&] { return !served.isEmpty(); });
}

void Scheduler::stopIdleWorkers(std::chrono::seconds minIdleTime, const WorkerSlot *needed) {
  for (WorkerSlot &slot : slots_) {
    if (!slot.isBusy && &slot != needed &&
        std::chrono::steady_clock::now() - slot.lastUsed >= minIdleTime) {
      slot.worker.stop();
      slot.memory = 0;
    }
  }
}

// An item that exceeds the budget by itself runs alone: refusing it would break the build.
bool Scheduler::admitMemory(uint64_t memory, const WorkerSlot *needed) {
  uint64_t total = reservedMemory_ + runningMemory_ + memory;
  if (runningCount_ != 0 && total > limits_.memory)
    return false;
  for (const WorkerSlot &slot : slots_)
    if (!slot.isBusy && &slot != needed)
      total += slot.memory;
  if (total + residents_.getIdleMemory() > limits_.memory)
    residents_.stopIdleProcesses(0s);
  if (total > limits_.memory)
    stopIdleWorkers(0s, needed);
  return true;
}

bool Scheduler::runWorkerItem(Lock &lock, const QueuePtr &queue) {
  std::deque<WorkerItem> &items = queue->workerItems;
  if (items.empty())
    return false;
  auto end = items.begin() + static_cast<ptrdiff_t>(std::min(items.size(), lookAheadCount));
  auto item = std::find_if(items.begin(), end, [&](const WorkerItem &candidate) {
    return !slots_[candidate.workerIndex].isBusy;
  });
  WorkerSlot *slot = item != end ? &slots_[item->workerIndex] : nullptr;
  if (slot == nullptr) {
    // Another worker would have to load the code again, so a tool run is the better use of a job.
    if (!queue->toolItems.empty())
      return false;
    item = items.begin();
    slot = &*std::ranges::max_element(slots_, {}, [](const WorkerSlot &candidate) {
      return candidate.isBusy ? -1 : static_cast<int>(candidate.worker.isAlive());
    });
  }
  Cost cost{item->cost.time, std::max(item->cost.memory, slot->memory)};
  if (!admitMemory(cost.memory, slot))
    return false;

  std::function<void(Worker &)> work = std::move(item->work);
  items.erase(item);
  slot->isBusy = true;
  runItem(lock, queue, cost, [&] {
    std::exchange(work, nullptr)(slot->worker);
    // Reading the size costs about as much as a small image.
    if (auto now = std::chrono::steady_clock::now(); now - slot->lastUsed > 20ms) {
      slot->memory = slot->worker.getResidentMemory();
      slot->lastUsed = now;
    }
  });
  slot->isBusy = false;
  return true;
}

bool Scheduler::runToolItem(Lock &lock, const QueuePtr &queue) {
  auto &items = queue->toolItems;
  if (items.empty() || !admitMemory(items.begin()->second.cost.memory, nullptr))
    return false;
  ToolItem item = std::move(items.extract(items.begin()).mapped());
  runItem(lock, queue, item.cost, [&] { std::exchange(item.work, nullptr)(); });
  return true;
}

void Scheduler::runItem(Lock &lock, const QueuePtr &queue, Cost cost,
                        llvm::function_ref<void()> work) {
  --queuedItemCount_;
  if (queue->isEmpty())
    std::erase(backlog_, queue);
  queue->finishTime += cost.time;
  virtualTime_ = queue->finishTime;
  ++runningCount_;
  runningMemory_ += cost.memory;

  lock.unlock();
  auto start = std::chrono::steady_clock::now();
  work();
  auto elapsed = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - start);
  lock.lock();

  runningMemory_ -= cost.memory;
  --runningCount_;
  queue->finishTime += elapsed - cost.time;
}

} // namespace postlink::server
