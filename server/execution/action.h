// An action is one cacheable unit of work: input blobs, a description of what runs, output blobs.
#pragma once

#include "cache/blob.h"
#include "proto/action.pb.h"
#include "server/backend/tool_context.h"

#include <chrono>

namespace postlink::server {

struct Action {
  work::Action message;
  std::vector<cache::Blob> inputs;

  // For an external tool.
  ToolContextPtr tool;
  // Identifies the work across edits, so that its cost can be recorded. May be empty.
  std::string costIdentity;
  // It only inspects the tool: it runs locally, and is not counted.
  bool isProbe = false;
  // Tools that will run next, each on the one output of the one before. A remote executor runs
  // them in the same call.
  std::vector<ToolContextPtr> successorTools;

  // For a worker. Actions with one index go to one worker if it is free, since it has their code.
  unsigned workerIndex = 0;

  static Action forTool(ToolContextPtr tool, std::string costIdentity);
};

// Where an action's result is cached, and the tools whose dependencies it must match.
struct ActionKey {
  Digest digest;
  std::vector<ToolContextPtr> tools;
  // Whether the result is worth a round trip to the shared store.
  bool isShared = false;
};

// Completes `action.message` with its inputs' digests, the salt and the version.
ActionKey computeKey(Action &action, llvm::StringRef salt);

struct ActionResult;
using ActionResultPtr = std::shared_ptr<const ActionResult>;

struct ActionResult {
  work::Result message;
  // Not necessarily in memory.
  std::vector<cache::Blob> outputs;
  // Set instead of the others. Failures are never cached.
  std::optional<v1::Failure> failure;
  // False if a tool's inputs are not all known, or if it had other effects than its outputs.
  bool isReusable = true;

  bool isRemote = false;
  // The result of the first of Action::successorTools, if the executor ran that too.
  ActionResultPtr successor;
  // If it was computed here just now: when, and by which of the scheduler's threads.
  std::chrono::system_clock::time_point startTime;
  unsigned slot = 0;

  void addOutput(cache::Blob blob) {
    blob.id.writeTo(*message.add_outputs());
    outputs.push_back(std::move(blob));
  }
};

} // namespace postlink::server
