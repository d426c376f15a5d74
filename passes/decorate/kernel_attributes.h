// A kernel's own properties arrive as function attributes, and the back ends read metadata:
//
//   define spir_kernel void @k() "sycl-work-group-size"="4,8"
//   gains !reqd_work_group_size !{i64 8, i64 4, i64 1} and !work_group_num_dim !{i32 2}
//
// Metadata that is already there wins. Each function returns whether it added any.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// Work-group and sub-group sizes, which every target reads. The kernel may be in no module.
bool lowerLaunchSizes(llvm::Function &kernel, const llvm::DataLayout &layout);

// What only the SPIR-V translator reads.
bool lowerExecutionModes(llvm::Function &kernel);

} // namespace postlink::passes
