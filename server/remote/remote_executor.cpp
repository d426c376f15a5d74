#include "server/remote/remote_executor.h"

#include "server/execution/costs.h"

#include <spdlog/spdlog.h>

using namespace llvm;

namespace postlink::server {
namespace {

constexpr unsigned batchNumberCount = 32;
// While this many calls run, further actions wait to share the next ones.
constexpr int maxRemoteCalls = 8;

// The protocol's back ends have one input and one output.
bool hasOneInputAndOutput(const ToolContext &tool) {
  return count_if(tool.getMessage().arguments(),
                  [](const v1::Argument &argument) { return argument.has_file(); }) == 2;
}

} // namespace

RemoteExecutor::~RemoteExecutor() {
  for (Batch &batch : batches_)
    batch.thread.request_stop();
  // Another job may have subscribed to them.
  for (ExecutionPtr &execution : pending_)
    localExecutor_.execute(std::move(execution));
}

RemoteExecutor::ToolChain RemoteExecutor::selectChain(const Action &action) const {
  ToolChain tools{action.tool};
  append_range(tools, action.successorTools);
  tools.erase(find_if(tools,
                      [&](const ToolContextPtr &tool) {
                        return !hasOneInputAndOutput(*tool) || !client_.mayRunTool(*tool);
                      }),
              tools.end());
  return tools;
}

void RemoteExecutor::execute(ExecutionPtr execution) { pending_.push_back(std::move(execution)); }

void RemoteExecutor::poll() {
  batches_.remove_if([](const Batch &batch) { return batch.isDone.load(); });
  for (Batch &batch : batches_) {
    auto waited = Clock::now() - std::max(batch.startTime, lastResultTime_.load());
    if (batch.isRunningLocally || waited < minRemoteWait + batch.expectedTime)
      continue;
    if (!isStalled_.exchange(true))
      spdlog::warn("no result from the farm within {} ms, so its actions also run here",
                   waited / std::chrono::milliseconds(1));
    runLocally(batch);
  }
  if (isStalled_ || count_if(batches_, [](const Batch &batch) { return !batch.isRunningLocally; }) <
                        maxRemoteCalls)
    startBatches();
}

void RemoteExecutor::startBatches() {
  std::map<std::pair<ToolChain, unsigned>, std::vector<ExecutionPtr>> groups;
  for (ExecutionPtr &execution : std::exchange(pending_, {})) {
    const Action &action = execution->getAction();
    ToolChain tools = isStalled_ || client_.isBackingOff() ? ToolChain() : selectChain(action);
    if (tools.empty()) {
      localExecutor_.execute(std::move(execution));
      continue;
    }
    // With the arguments, so that the devices of one image go to different nodes.
    unsigned number = (action.inputs.front().id.digest.bytes().bytes_begin()[0] +
                       Digest::ofMessage(tools.back()->getMessage()).bytes().bytes_begin()[0]) %
                      batchNumberCount;
    groups[{std::move(tools), number}].push_back(std::move(execution));
  }

  for (auto &[key, executions] : groups) {
    Batch &batch = batches_.emplace_back();
    std::tie(batch.tools, batch.number) = key;
    batch.executions = std::move(executions);
    for (const ExecutionPtr &execution : batch.executions) {
      Clock::duration time{};
      for (const ToolContextPtr &tool : batch.tools)
        time += estimateToolCost(store_, execution->getAction(), tool->getDescriptor()).time;
      batch.expectedTime = std::max(batch.expectedTime, time);
    }
    batch.startTime = Clock::now();
    batch.thread = std::jthread([this, &batch](const std::stop_token &stop) {
      runBatch(batch, stop);
      // This also gives the user the message of their own tool for an input that fails.
      runLocally(batch);
      batch.isDone = true;
    });
  }
}

void RemoteExecutor::runLocally(Batch &batch) {
  if (batch.isRunningLocally.exchange(true))
    return;
  for (const ExecutionPtr &execution : batch.executions)
    if (!execution->isFinished())
      localExecutor_.execute(execution);
}

ActionResultPtr RemoteExecutor::makeResults(const ToolChain &tools, v1::Image image) {
  ActionResultPtr successor;
  for (int index = image.backend_runs_size() - 1; index >= 0; --index) {
    const v1::BackendRun &run = image.backend_runs(index);
    std::optional<BlobId> outputId = BlobId::from(run.output());
    if (!outputId || !client_.acceptRun(*tools[index], run.dependencies()))
      return nullptr;
    auto result = std::make_shared<ActionResult>(ActionResult{.isRemote = true});
    // Only the last output is transferred. The others are needed just for the keys.
    result->addOutput(successor ? cache::Blob{*outputId, nullptr}
                                : cache::Blob::of(std::move(*image.mutable_code())));
    result->message.set_tool_output(run.tool_output());
    result->message.set_tool_errors(run.tool_errors());
    result->message.set_microseconds(run.microseconds());
    result->message.add_dependencies(run.dependencies());
    result->successor = std::exchange(successor, result);
  }
  return successor;
}

void RemoteExecutor::runBatch(Batch &batch, const std::stop_token &stop) {
  v1::Job job = jobTemplate_;
  job.set_send_backend_runs(true);
  for (const ExecutionPtr &execution : batch.executions)
    execution->getAction().inputs.front().id.writeTo(*job.add_inputs()->mutable_digest());
  for (const ToolContextPtr &tool : batch.tools) {
    v1::Backend &backend = *job.add_backends();
    backend.set_name(tool->getMessage().tool_name());
    backend.set_fingerprint(tool->getMessage().fingerprint());
    *backend.mutable_arguments() = tool->getMessage().arguments();
  }

  uint64_t resultCount = 0;
  auto getInput = [&](uint32_t index) {
    return StringRef(*batch.executions[index]->getAction().inputs.front().bytes);
  };
  auto receiveImage = [&](v1::Image image) -> Error {
    uint32_t index = image.group();
    if (index >= batch.executions.size() || image.variant() != 0 ||
        image.backend_runs_size() != std::ssize(batch.tools))
      return createStringError("the farm sent an image that was not requested");
    lastResultTime_ = Clock::now();
    isStalled_ = false;
    ActionResultPtr result = makeResults(batch.tools, std::move(image));
    if (!result)
      return createStringError("the farm's result does not match this machine's context");
    if (batch.executions[index]->complete(result))
      resultCount += batch.tools.size();
    return Error::success();
  };
  auto isCancelled = [&] { return stop.stop_requested(); };
  std::string route = Digest::of(std::to_string(batch.number)).hex();
  if (auto outcome = expectedToOptional(
          client_.runJob(job, route, {.input = getInput, .image = receiveImage}, isCancelled)))
    client_.countResults(resultCount, *outcome);
}

} // namespace postlink::server
