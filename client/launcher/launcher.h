// `postlink icpx ...`: does the device part of a link in the daemon, and the rest as the driver
// would. A wrapper or another compiler is run as it is, with the shims in its reach.
#pragma once

#include "proto/config/settings.h"

namespace postlink::client {

// Returns the code to exit with.
int launch(llvm::ArrayRef<std::string> command, const Settings &settings);

} // namespace postlink::client
