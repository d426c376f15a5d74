// Asks the driver for a command's jobs. Its previous answer is a prediction; see speculation.h.
#pragma once

#include "client/launcher/speculation.h"
#include "proto/config/settings.h"

namespace postlink::client {

// Nothing, or no jobs, if the driver rejects the command.
std::optional<DriverPlan> askDriver(Command command, Scratch &scratch, Speculation &speculation,
                                    const Settings &settings);

bool linksDeviceCode(llvm::ArrayRef<Job> jobs);

// Whether a link with these jobs may run on predictions.
bool maySpeculate(llvm::ArrayRef<Job> jobs, const Settings &settings);

} // namespace postlink::client
