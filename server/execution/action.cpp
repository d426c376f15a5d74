#include "server/execution/action.h"

#include "proto/support/build_id.h"

namespace postlink::server {
namespace {

// Increment this when a cached run of an external tool must no longer be served: when the meaning
// of work::RunTool, work::Result or work::Dependencies changes, or a fault in them is fixed.
constexpr uint32_t toolSchemaVersion = 1;

} // namespace

Action Action::forTool(ToolContextPtr tool, std::string costIdentity) {
  Action action{.tool = std::move(tool), .costIdentity = std::move(costIdentity)};
  *action.message.mutable_run_tool() = action.tool->getMessage();
  return action;
}

ActionKey computeKey(Action &action, llvm::StringRef salt) {
  action.message.clear_inputs();
  for (const cache::Blob &input : action.inputs)
    input.id.writeTo(*action.message.add_inputs());
  action.message.set_salt(salt.str());
  if (action.tool) {
    action.message.set_schema_version(toolSchemaVersion);
    return {Digest::ofMessage(action.message), {action.tool}, true};
  }
  action.message.set_build(buildId().str());
  return {.digest = Digest::ofMessage(action.message), .isShared = action.message.has_whole_job()};
}

} // namespace postlink::server
