// Runs one job's tool actions on a farm.
//
// An action goes there with its successors, so an image's whole back-end chain is one call. Actions
// with an equal chain are sent in batches that all start at once, so a job costs a fixed number of
// round trips. What the farm refuses, fails at or delays beyond its expected cost runs locally.
#pragma once

#include "server/execution/local_executors.h"
#include "server/remote/remote_client.h"

#include <list>

namespace postlink::server {

class RemoteExecutor final : public ActionExecutor {
public:
  // `jobTemplate` has the fields that every remote job gets, and no inputs.
  RemoteExecutor(RemoteClient &client, v1::Job jobTemplate, ToolExecutor &localExecutor,
                 cache::Store &store)
      : client_(client), jobTemplate_(std::move(jobTemplate)), localExecutor_(localExecutor),
        store_(store) {}
  ~RemoteExecutor() override;

  void execute(ExecutionPtr execution) override;
  void poll() override;

private:
  using Clock = RemoteClient::Clock;
  using ToolChain = std::vector<ToolContextPtr>;

  struct Batch {
    ToolChain tools;
    // Equal actions get the same number on every machine, and a number is routed to one node.
    unsigned number = 0;
    std::vector<ExecutionPtr> executions;
    // Of its longest chain, on this machine.
    Clock::duration expectedTime{};
    Clock::time_point startTime;
    std::atomic<bool> isRunningLocally = false;
    std::atomic<bool> isDone = false;
    // Last, so that it ends first.
    std::jthread thread;
  };

  ToolChain selectChain(const Action &action) const;
  void startBatches();
  void runBatch(Batch &batch, const std::stop_token &stop);
  // Null if one of the runs is not valid here.
  ActionResultPtr makeResults(const ToolChain &tools, v1::Image image);
  void runLocally(Batch &batch);

  RemoteClient &client_;
  v1::Job jobTemplate_;
  ToolExecutor &localExecutor_;
  cache::Store &store_;
  std::vector<ExecutionPtr> pending_;
  std::atomic<Clock::time_point> lastResultTime_{};
  // Set when a batch is overdue, until the farm's next result.
  std::atomic<bool> isStalled_ = false;
  std::list<Batch> batches_;
};

} // namespace postlink::server
