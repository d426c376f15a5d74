// One budget of parallel jobs and memory for all the links of a daemon.
//
// Each link has a queue, and the queues share the time equally, by self-clocked fair queuing: the
// next item is the one that would finish first if all queues were served at the same rate. So a
// short translation waits for at most one running compile, whatever other links have queued.
//
// Within a queue, work for the workers goes first, oldest first: it is short, and it reveals the
// tool runs. Those go longest first, so that no long one starts when the others are nearly done.
#pragma once

#include "server/backend/resident_pool.h"
#include "server/execution/worker.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <thread>

namespace postlink::server {

struct Cost {
  std::chrono::microseconds time{};
  uint64_t memory = 0;
};

class Scheduler {
  struct Queue;

public:
  struct Limits {
    unsigned jobs = 1;
    uint64_t memory = 0;
    Confinement confinement;
  };
  using QueuePtr = std::shared_ptr<Queue>;
  using MemoryReservation = std::shared_ptr<void>;

  explicit Scheduler(Limits limits);
  Scheduler(const Scheduler &) = delete;
  Scheduler &operator=(const Scheduler &) = delete;
  ~Scheduler();

  static QueuePtr createQueue();
  void runOnWorker(const QueuePtr &queue, unsigned workerIndex, Cost cost,
                   std::function<void(Worker &)> work);
  void run(const QueuePtr &queue, Cost cost, std::function<void()> work);

  // Counts memory that a link holds outside its work, for as long as the result lives. Links get
  // half the budget for that, in order of arrival, and one alone gets what it asks for. Null if
  // `isCancelled` said so while it waited.
  MemoryReservation reserveMemory(uint64_t memory, llvm::function_ref<bool()> isCancelled);

  unsigned getJobCount() const { return limits_.jobs; }
  const Confinement &getConfinement() const { return limits_.confinement; }
  ResidentPool &getResidents() { return residents_; }
  size_t countQueuedItems();
  // Which of the threads is calling, from 0.
  static unsigned getCurrentSlot();

private:
  using Lock = std::unique_lock<std::mutex>;
  using Duration = std::chrono::microseconds;

  struct WorkerItem {
    unsigned workerIndex;
    Cost cost;
    std::function<void(Worker &)> work;
  };
  struct ToolItem {
    Cost cost;
    std::function<void()> work;
  };
  struct Queue {
    std::deque<WorkerItem> workerItems;
    std::multimap<Duration, ToolItem, std::greater<>> toolItems;
    // When its started items finish, in virtual time.
    Duration finishTime{};

    bool isEmpty() const { return workerItems.empty() && toolItems.empty(); }
    Duration getNextDuration() const;
  };
  struct WorkerSlot {
    Worker worker;
    bool isBusy = false;
    // Resident memory when it last finished.
    uint64_t memory = 0;
    std::chrono::steady_clock::time_point lastUsed;
  };

  void serve();
  void prepareToEnqueue(const QueuePtr &queue);
  QueuePtr selectQueue() const;
  bool runWorkerItem(Lock &lock, const QueuePtr &queue);
  bool runToolItem(Lock &lock, const QueuePtr &queue);
  void runItem(Lock &lock, const QueuePtr &queue, Cost cost, llvm::function_ref<void()> work);
  void waitForSuccessor(Lock &lock, const Queue &served);
  bool admitMemory(uint64_t memory, const WorkerSlot *needed);
  void stopIdleWorkers(std::chrono::seconds minIdleTime, const WorkerSlot *needed);

  Limits limits_;
  std::mutex mutex_;
  std::condition_variable workAvailable_;
  // The queues that have items.
  std::vector<QueuePtr> backlog_;
  size_t queuedItemCount_ = 0;
  Duration virtualTime_{};
  std::deque<WorkerSlot> slots_;
  ResidentPool residents_;
  unsigned runningCount_ = 0;
  uint64_t runningMemory_ = 0;
  uint64_t reservedMemory_ = 0;
  std::list<uint64_t> waitingReservations_;
  std::condition_variable reservationsChanged_;
  bool isStopping_ = false;
  std::vector<std::thread> threads_;
};

} // namespace postlink::server
