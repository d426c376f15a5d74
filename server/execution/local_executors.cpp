#include "server/execution/local_executors.h"

#include "proto/support/failure.h"
#include "server/backend/tool_run.h"
#include "server/execution/costs.h"
#include "server/execution/counters.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <spdlog/spdlog.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {
namespace {

// Null if the execution had finished before its turn.
std::shared_ptr<ActionResult> runTimed(const Execution &execution,
                                       function_ref<Expected<ActionResult>()> work) {
  if (execution.isFinished())
    return nullptr;
  auto start = std::chrono::steady_clock::now();
  auto startTime = std::chrono::system_clock::now();
  auto result = std::make_shared<ActionResult>();
  if (Error error = work().moveInto(*result))
    result->failure = toFailure(std::move(error));
  result->startTime = startTime;
  result->slot = Scheduler::getCurrentSlot();
  result->message.set_microseconds((std::chrono::steady_clock::now() - start) / 1us);
  return result;
}

// The worker may have died of an earlier input or of a lack of memory, so a new one tries again.
Expected<ActionResult> runWithRetry(Execution &execution, Worker &worker, cache::Store &store) {
  for (int retriesLeft = 1;; --retriesLeft) {
    Expected<ActionResult> result = worker.run(execution.getAction(), execution.getCancellation());
    if (result || execution.isFinished())
      return result;
    store.count(counter::workerCrashes);
    if (retriesLeft == 0)
      return result;
    spdlog::warn("{}", toString(result.takeError()));
  }
}

Expected<ActionResult> runToolAction(Execution &execution, Scheduler &scheduler,
                                     cache::Store &store) {
  const Action &action = execution.getAction();
  Expected<ToolOutput> output = runTool(
      *action.tool,
      map_to_vector(action.inputs, [](const cache::Blob &blob) { return StringRef(*blob.bytes); }),
      {scheduler.getConfinement(), scheduler.getResidents(), execution.getCancellation(),
       action.isProbe});
  if (!action.isProbe) {
    store.count(counter::toolRuns);
    if (action.tool->getDescriptor().stage == v1::Step::STAGE_COMPILE)
      store.count(counter::compileRuns);
  }
  if (!output)
    return output.takeError();
  ActionResult result{.message = std::move(output->result)};
  for (std::string &file : output->files)
    result.addOutput(cache::Blob::of(std::move(file)));
  result.isReusable = !result.message.dependencies().empty();
  if (!result.isReusable && !action.isProbe) {
    store.count(counter::toolRunsNotStored);
    spdlog::info("the result of {} is not stored: {}", action.tool->getLocation().program,
                 output->untrackedReason);
  }
  return result;
}

} // namespace

void WorkerExecutor::execute(ExecutionPtr execution) {
  const Action &action = execution->getAction();
  scheduler_.runOnWorker(queue_, action.workerIndex, estimateCost(store_, action),
                         [&store = store_, execution = std::move(execution)](Worker &worker) {
                           auto result = runTimed(
                               *execution, [&] { return runWithRetry(*execution, worker, store); });
                           if (!result)
                             return;
                           const work::Action &message = execution->getAction().message;
                           if (message.has_build_image())
                             store.count(counter::imagesBuilt, result->outputs.size());
                           if (message.has_summarize() && !result->failure)
                             store.count(counter::summariesMade);
                           execution->complete(result);
                         });
}

void ToolExecutor::execute(ExecutionPtr execution) {
  Cost cost = estimateCost(store_, execution->getAction());
  scheduler_.run(
      queue_, cost, [&store = store_, &scheduler = scheduler_, execution = std::move(execution)] {
        auto result =
            runTimed(*execution, [&] { return runToolAction(*execution, scheduler, store); });
        if (!result)
          return;
        if (!result->failure)
          recordCost(store, execution->getAction(), result->message);
        execution->complete(result);
      });
}

} // namespace postlink::server
