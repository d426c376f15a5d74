// How long an action will take and how much memory it will need.
//
// An action that ran before is a cache hit, so its own cost says nothing. But the same kernels are
// compiled again after each edit, at about the same cost, and that is what is recorded.
#pragma once

#include "cache/store.h"
#include "server/execution/action.h"
#include "server/execution/scheduler.h"

namespace postlink::server {

Cost estimateCost(cache::Store &store, const Action &action);
// For a tool that would run on the action's inputs, or on something of their size.
Cost estimateToolCost(cache::Store &store, const Action &action, const ToolDescriptor &tool);
void recordCost(cache::Store &store, const Action &action, const work::Result &result);

} // namespace postlink::server
