// A job's first two stages: a summary of each input, then one plan from all of them.
//
// Most links take nothing from the largest device libraries. So those get only an outline at first,
// and a full summary once a link proves to need one.
#pragma once

#include "server/job/action_graph.h"

namespace postlink::server {

// The images in `message`, and the merged header in `outputs`.
llvm::Expected<ActionResult> summarizeAndPlan(JobContext &context, ActionGraph &graph);

} // namespace postlink::server
