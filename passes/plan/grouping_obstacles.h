// Kernels of one image share its variables and its code addresses. Kernel groups do not:
//
//   kernel put stores to @latch; kernel take loads it
//
// In two images each has its own @latch, and take reads zero. This finds what makes the boundaries
// of an image observable from its device code.
#pragma once

#include "passes/plan/plan.h"

namespace postlink::passes {

// Completes "stays whole because ...". Nothing if `image` may be divided into kernel groups.
std::optional<std::string> findGroupingObstacle(const PlannedImage &image,
                                                llvm::ArrayRef<Summary> inputs,
                                                const Options &options);

} // namespace postlink::passes
