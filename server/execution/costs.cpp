#include "server/execution/costs.h"

namespace postlink::server {
namespace {

// Shorter runs are too many to be worth an entry, and their order hardly matters.
constexpr uint64_t minRecordedMicroseconds = 100'000;
// A build reads only a part of its inputs, so their size says nothing about its time.
constexpr CostModel workerCostModel{1'000, 0, uint64_t{48} << 20, 16};

Cost applyModel(const CostModel &model, const Action &action) {
  uint64_t bytes = 0;
  for (const cache::Blob &input : action.inputs)
    bytes += input.id.size;
  auto variableTime = static_cast<uint64_t>(model.microsecondsPerByte * static_cast<double>(bytes));
  return {std::chrono::microseconds(model.fixedMicroseconds + variableTime),
          model.fixedMemory + (model.memoryPerByte * bytes)};
}

cache::Key getCostKey(const Action &action, const ToolDescriptor &tool) {
  return {cache::Kind::Result,
          Digest::of("cost of " + tool.name.str() + " " + action.costIdentity)};
}

} // namespace

Cost estimateToolCost(cache::Store &store, const Action &action, const ToolDescriptor &tool) {
  work::Result recorded;
  if (cache::Bytes stored =
          action.costIdentity.empty() ? nullptr : store.get(getCostKey(action, tool));
      stored && recorded.ParseFromString(*stored))
    return {std::chrono::microseconds(recorded.microseconds()), recorded.peak_memory()};
  return applyModel(tool.cost, action);
}

Cost estimateCost(cache::Store &store, const Action &action) {
  return action.tool ? estimateToolCost(store, action, action.tool->getDescriptor())
                     : applyModel(workerCostModel, action);
}

void recordCost(cache::Store &store, const Action &action, const work::Result &result) {
  if (action.costIdentity.empty() || result.microseconds() < minRecordedMicroseconds)
    return;
  work::Result cost;
  cost.set_microseconds(result.microseconds());
  cost.set_peak_memory(result.peak_memory());
  store.put(getCostKey(action, action.tool->getDescriptor()),
            cache::share(cost.SerializeAsString()));
}

} // namespace postlink::server
