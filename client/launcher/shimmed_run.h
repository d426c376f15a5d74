// Runs a command as it is, with the shims in reach of any DPC++ driver that it starts. This serves
// wrapper scripts, and commands for which the driver itself must run.
#pragma once

#include "client/toolchain/job.h"
#include "proto/config/settings.h"

namespace postlink::client {

// Counts a fallback if device code was linked without the shims, as when a wrapper clears the
// environment. `expanded` is `command` with its response files read. Returns the code to exit with.
int runWithShims(const Command &command, const Command &expanded, const Settings &settings);

} // namespace postlink::client
