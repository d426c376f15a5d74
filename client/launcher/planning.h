// Learns a link's jobs from the driver.
//
// The driver starts two programs for every object, only to learn which targets it holds. Objects
// with the same targets get the same jobs, so the driver is shown one of a run,
//
//   icpx -fsycl a.o b.o c.o d.o       is planned as       icpx -fsycl a.o b.o
//
// and the jobs of b.o are repeated for c.o and d.o.
#pragma once

#include "client/formats/device_code.h"
#include "client/toolchain/job.h"

namespace postlink::client {

using AskDriver = llvm::function_ref<std::optional<DriverPlan>(Command)>;

// Nothing, or no jobs, if the driver rejects the command.
std::optional<DriverPlan> planLink(const Command &command, AskDriver ask, llvm::StringRef scratch,
                                   ObjectReader &objects);

} // namespace postlink::client
