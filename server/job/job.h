// Answers one job: with a single look-up if it was seen before, else stage by stage.
#pragma once

#include "server/job/context.h"

namespace postlink::server {

// The job must be valid. The images go to the caller. A failure of the job is in the Outcome; an
// error is a CallError.
llvm::Expected<v1::Outcome> runJob(const v1::Job &job, const Services &services, Caller &caller,
                                   Role role);

} // namespace postlink::server
