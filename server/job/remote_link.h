// Sends a job's link to one node of its farm, which returns the images. The remote executor then
// spreads their back ends over the nodes.
#pragma once

#include "server/job/context.h"

namespace postlink::server {

enum class RemoteScope : uint8_t {
  // Fails once the wait exceeds the expected cost of a local link.
  LinkOnly,
  // For a machine without the tools, which can only wait.
  LinkAndBackends,
};

// The result has the images with their code's digests, and that code in `outputs`, in one order.
llvm::Expected<ActionResult> linkRemotely(JobContext &context, RemoteScope scope);

} // namespace postlink::server
