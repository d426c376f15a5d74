// Runs one job's actions, many at a time, and their continuations one at a time on the job's own
// thread. So the job's state needs no locks, and a waiting action costs no thread.
//
// An action is ready once the producers of its inputs have finished. Ready actions are looked up in
// the cache together, and the misses go to their executors. A continuation may add further actions,
// since only a result shows how many images there are.
#pragma once

#include "server/job/context.h"

#include <list>
#include <set>

namespace postlink::server {

v1::Step makeStep(v1::Step::Stage stage, std::optional<uint32_t> group,
                  llvm::ArrayRef<uint32_t> inputs = {});

class ActionGraph {
  struct Node;

public:
  enum class HitPolicy : uint8_t {
    // A cached result is a hit without a look at its blobs, most of which are never needed.
    TrustResults,
    // A cached result is a hit only if its blobs can be read.
    RequireBlobs,
  };

  // Also gets failed results. An error ends the graph.
  using Continuation = std::function<llvm::Error(const ActionResult &)>;
  // Valid until the graph next runs or resumes.
  using NodeId = std::list<Node>::iterator;
  struct Edge {
    NodeId producer;
    unsigned outputIndex = 0;
  };

  ActionGraph(JobContext &context, HitPolicy policy) : context_(context), policy_(policy) {}

  // The outputs that `edges` name become inputs, after the action's own. If one of those is never
  // produced, the action is dropped. `step` describes it in the job's report.
  NodeId addAction(Action action, v1::Step step, Continuation continuation,
                   llvm::ArrayRef<Edge> edges = {});
  bool isCached(Action action);
  // Until no action is left or a continuation fails. What still runs is cancelled with the graph.
  llvm::Error run();

  // The time, the count, the dependencies and the reusability of all the finished actions together.
  ActionResult summarizeResults() const;

private:
  struct Consumer {
    NodeId node;
    size_t inputIndex;
    unsigned outputIndex;
  };
  struct Node {
    Action action;
    v1::Step step;
    Continuation continuation;
    std::vector<Consumer> consumers;
    unsigned pendingInputCount = 0;
    bool lacksInput = false;
    // From a producer whose executor has run this action too.
    ActionResultPtr prefetchedResult;
    ActionKey key;
    Subscription subscription;
  };
  struct Completion {
    NodeId node;
    ActionResultPtr result;
    Provenance provenance;
  };
  // Shared with the callbacks of in-flight actions, which may outlive the graph.
  struct CompletionQueue {
    std::mutex mutex;
    std::condition_variable isNotEmpty;
    std::vector<Completion> completions;

    void push(Completion completion);
    std::vector<Completion> takeAll(std::chrono::milliseconds timeout);
  };

  ActionResultPtr applyHitPolicy(ActionResultPtr cached);
  ActionResultPtr lookUpLocally(const ActionKey &key);
  llvm::Error dispatchReadyNodes();
  llvm::Error executeNode(NodeId node, InFlightActions::Sharing sharing);
  llvm::Error finishNode(const Completion &completion);
  // With no result, the consumers are dropped.
  void removeNode(NodeId node, const ActionResult *result, ActionResultPtr successor = nullptr);

  JobContext &context_;
  HitPolicy policy_;
  std::list<Node> nodes_;
  std::vector<NodeId> readyNodes_;
  std::shared_ptr<CompletionQueue> completions_ = std::make_shared<CompletionQueue>();
  work::Result totals_;
  std::set<std::string> dependencies_;
  bool isReusable_ = true;
};

} // namespace postlink::server
