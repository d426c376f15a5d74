// Counts the cache hits of a job, and reports its work to the caller. The executors count runs.
#pragma once

#include "server/job/context.h"

namespace postlink::server {

void recordAction(JobContext &context, v1::Step step, const ActionResult &result,
                  Provenance provenance);

void recordWholeJobHit(JobContext &context, const work::Result &result);

// For `explain`: says of each tool whether it, or what it found around it, differs between links.
void reportTools(JobContext &context, llvm::ArrayRef<ToolContextPtr> tools,
                 const work::Result &result);

} // namespace postlink::server
