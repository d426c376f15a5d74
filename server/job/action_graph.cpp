#include "server/job/action_graph.h"

#include "server/job/statistics.h"
#include "server/job/validation.h"

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::server {

v1::Step makeStep(v1::Step::Stage stage, std::optional<uint32_t> group, ArrayRef<uint32_t> inputs) {
  v1::Step step;
  step.set_stage(stage);
  if (group)
    step.set_group(*group);
  step.mutable_inputs()->Add(inputs.begin(), inputs.end());
  return step;
}

void ActionGraph::CompletionQueue::push(Completion completion) {
  std::scoped_lock lock(mutex);
  completions.push_back(std::move(completion));
  isNotEmpty.notify_one();
}

std::vector<ActionGraph::Completion>
ActionGraph::CompletionQueue::takeAll(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex);
  isNotEmpty.wait_for(lock, timeout, [&] { return !completions.empty(); });
  return std::exchange(completions, {});
}

ActionGraph::NodeId ActionGraph::addAction(Action action, v1::Step step, Continuation continuation,
                                           ArrayRef<Edge> edges) {
  auto node =
      nodes_.insert(nodes_.end(), {std::move(action), std::move(step), std::move(continuation)});
  for (const Edge &edge : edges) {
    edge.producer->consumers.push_back({node, node->action.inputs.size(), edge.outputIndex});
    node->action.inputs.emplace_back();
  }
  node->pendingInputCount = edges.size();
  if (edges.empty())
    readyNodes_.push_back(node);
  return node;
}

ActionResultPtr ActionGraph::applyHitPolicy(ActionResultPtr cached) {
  if (!cached || policy_ == HitPolicy::TrustResults)
    return cached;
  auto loaded = std::make_shared<ActionResult>(*cached);
  for (cache::Blob &blob : loaded->outputs)
    if (errorToBool(context_.blobs.load(blob)))
      return nullptr;
  return loaded;
}

ActionResultPtr ActionGraph::lookUpLocally(const ActionKey &key) {
  return context_.job.recompute()
             ? nullptr
             : applyHitPolicy(context_.services.actionCache.lookUpLocally(key));
}

bool ActionGraph::isCached(Action action) {
  return lookUpLocally(computeKey(action, context_.job.salt())) != nullptr;
}

Error ActionGraph::dispatchReadyNodes() {
  ActionCache &cache = context_.services.actionCache;
  std::vector<NodeId> batch;
  std::vector<ActionKey> keys;
  for (NodeId node : std::exchange(readyNodes_, {})) {
    node->key = computeKey(node->action, context_.job.salt());
    if (node->prefetchedResult) {
      cache.store(node->key, *node->prefetchedResult);
      completions_->push({node, node->prefetchedResult, Provenance::Executed});
    } else {
      batch.push_back(node);
      keys.push_back(node->key);
    }
  }

  std::vector<ActionResultPtr> results =
      context_.job.recompute() ? std::vector<ActionResultPtr>(keys.size()) : cache.lookUp(keys);
  std::vector<NodeId> misses;
  std::vector<cache::Blob> neededInputs;
  for (auto [node, cached] : zip(batch, results)) {
    if (ActionResultPtr result = applyHitPolicy(cached)) {
      completions_->push({node, std::move(result), Provenance::Cached});
    } else if (context_.selectExecutor(node->action) == nullptr) {
      context_.report.set_incomplete(true);
      removeNode(node, nullptr);
    } else {
      misses.push_back(node);
      append_range(neededInputs, node->action.inputs);
    }
  }

  if (Error error = context_.blobs.fetchMissing(neededInputs))
    return error;
  // Another job's action may give a result without its blobs.
  auto sharing = policy_ == HitPolicy::TrustResults ? InFlightActions::Sharing::JoinEqualAction
                                                    : InFlightActions::Sharing::Exclusive;
  for (NodeId node : misses)
    if (Error error = executeNode(node, sharing))
      return error;
  return Error::success();
}

Error ActionGraph::executeNode(NodeId node, InFlightActions::Sharing sharing) {
  for (cache::Blob &input : node->action.inputs)
    if (Error error = context_.blobs.load(input))
      return error;
  if (Error error = authorizeAction(node->action, context_.role))
    return error;

  Action action = node->action;
  for (NodeId last = node; last->consumers.size() == 1;) {
    last = last->consumers.front().node;
    if (!last->action.tool || last->action.inputs.size() != 1)
      break;
    action.successorTools.push_back(last->action.tool);
  }
  node->subscription = context_.services.inFlightActions.subscribe(
      {node->key, std::move(action), *context_.selectExecutor(node->action), sharing,
       [&] { return lookUpLocally(node->key); },
       [completions = completions_, node](ActionResultPtr result, Provenance provenance) {
         completions->push({node, std::move(result), provenance});
       }});
  return Error::success();
}

void ActionGraph::removeNode(NodeId node, const ActionResult *result, ActionResultPtr successor) {
  for (const auto &[consumer, inputIndex, outputIndex] : node->consumers) {
    if (result != nullptr && outputIndex < result->outputs.size())
      consumer->action.inputs[inputIndex] = result->outputs[outputIndex];
    else
      consumer->lacksInput = true;
    consumer->prefetchedResult = std::exchange(successor, nullptr);
    if (--consumer->pendingInputCount != 0)
      continue;
    if (consumer->lacksInput)
      removeNode(consumer, nullptr);
    else
      readyNodes_.push_back(consumer);
  }
  nodes_.erase(node);
}

Error ActionGraph::finishNode(const Completion &completion) {
  const auto &[node, result, provenance] = completion;
  if (provenance == Provenance::Joined && !ActionCache::isValidFor(node->key, *result))
    return executeNode(node, InFlightActions::Sharing::Exclusive);

  totals_.set_microseconds(totals_.microseconds() + result->message.microseconds());
  if (node->action.tool && !node->action.isProbe)
    totals_.set_tool_action_count(totals_.tool_action_count() + 1);
  if (node->step.stage() == v1::Step::STAGE_COMPILE)
    totals_.set_compile_action_count(totals_.compile_action_count() + 1);
  dependencies_.insert(result->message.dependencies().begin(),
                       result->message.dependencies().end());
  isReusable_ &= result->isReusable;
  recordAction(context_, std::move(node->step), *result, provenance);

  Continuation continuation = std::move(node->continuation);
  removeNode(node, result.get(), provenance == Provenance::Executed ? result->successor : nullptr);
  return continuation(*result);
}

Error ActionGraph::run() {
  constexpr auto pollInterval = 100ms;
  auto nextCallerCheck = std::chrono::steady_clock::now() + pollInterval;
  while (true) {
    if (Error error = dispatchReadyNodes())
      return error;
    if (nodes_.empty())
      return Error::success();
    context_.pollExecutors();
    if (auto now = std::chrono::steady_clock::now(); now >= nextCallerCheck) {
      if (context_.caller.isDisconnected())
        return makeDisconnectError();
      nextCallerCheck = now + pollInterval;
    }
    for (const Completion &completion : completions_->takeAll(pollInterval))
      if (Error error = finishNode(completion))
        return error;
  }
}

ActionResult ActionGraph::summarizeResults() const {
  ActionResult summary{.message = totals_, .isReusable = isReusable_};
  summary.message.mutable_dependencies()->Add(dependencies_.begin(), dependencies_.end());
  return summary;
}

} // namespace postlink::server
