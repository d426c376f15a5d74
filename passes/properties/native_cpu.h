// On the Native CPU target, the runtime may regroup the work-items of a kernel that cannot tell
// which work-group it is in. Only the linked image shows whether that is so:
//
//   define spir_kernel void @k() { call void @other() }   ; another object's, with a barrier
//
//   [SYCL/native cpu properties]
//   k@is_nd_range=1|1
//
// A wrong "no" breaks the kernel and a wrong "yes" only slows it, so anything unknown means yes.
#pragma once

#include "passes/image/image.h"
#include "passes/properties/property_table.h"

namespace postlink::passes {

// Adds nothing for other targets.
void addNativeCpuProperties(const Image &image, PropertyTable &table);

} // namespace postlink::passes
