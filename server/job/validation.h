// Checks a job's shape before anything trusts its numbers.
#pragma once

#include "server/execution/action.h"
#include "server/job/caller.h"

#include <llvm/Support/Error.h>

namespace postlink::server {

// Fails with a CallError. `maxBytes` limits the inputs of a caller who is not the owner, together.
llvm::Error validateJob(const v1::Job &job, Role role, uint64_t maxBytes);

// For an action whose inputs are in memory. Fails with a CallError.
llvm::Error authorizeAction(const Action &action, Role role);

// The inputs that are linked come first. Any others are libraries that only become images.
uint32_t countLinkedInputs(const v1::Job &job);

} // namespace postlink::server
