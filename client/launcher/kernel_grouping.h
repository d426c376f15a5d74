// Decides which device links have their images divided into kernel groups. The daemon checks the
// device code; this checks the host code, to which a kernel bundle shows whole images:
//
//   auto bundle = get_kernel_bundle<executable>(context, {get_kernel_id<A>()});
//   bundle.get_kernel(get_kernel_id<B>());     // throws unless A and B share an image
//
// That code need not be in the kernels' object, so every input of the host link counts.
#pragma once

#include "client/link/device_link.h"
#include "client/toolchain/job.h"

namespace postlink::client {

// Sets max_kernel_group_size in the options of those `links` that may be grouped, and otherwise
// records the obstacle in the journal. `hostLink` is the command's last job, or null.
// `makeHostObjects` is called before the inputs of `hostLink` are read.
llvm::Error enableKernelGroups(llvm::MutableArrayRef<DeviceLink> links, const Job *hostLink,
                               llvm::function_ref<llvm::Error()> makeHostObjects, Session &session);

} // namespace postlink::client
