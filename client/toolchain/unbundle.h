// What the driver's runs of clang-offload-bundler would extract, without running them.
#pragma once

#include "client/formats/device_code.h"
#include "client/toolchain/job.h"

namespace postlink::client {

// The bitcode that the job gives for one of its device outputs: a module for each member of an
// archive, and at most one for an object. Nothing if only the real bundler can tell.
std::optional<std::vector<DeviceCode>> unbundledCode(const Job &unbundle, llvm::StringRef output,
                                                     ObjectReader &objects);

} // namespace postlink::client
