// The new offload driver leaves the whole link to clang-linker-wrapper. Its dry run prints the
// commands that it would start, and from those come our device links and a plain host link.
#pragma once

#include "client/formats/device_code.h"
#include "client/launcher/scratch.h"
#include "client/link/device_link.h"
#include "client/toolchain/job.h"

namespace postlink::client {

struct WrapperPlan {
  std::vector<DeviceLink> links;
  // None under -fsycl-link, where the one link's object is the output.
  std::optional<Job> hostLink;
};

// The job's inputs must exist. What is not recognized fails with FALLBACK_UNKNOWN_JOB.
llvm::Expected<WrapperPlan> planLinkerWrapper(const Job &wrapper, Scratch &scratch,
                                              ObjectReader &objects, const Settings &settings);

} // namespace postlink::client
