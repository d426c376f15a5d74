// The compiler optimizes each source file alone, so a call into another object or into a device
// library stays a call, however small its callee:
//
//   %r = call spir_func i32 @twice(i32 %a)      becomes      %r = shl i32 %a, 1
//
// This pass inlines such calls and cleans up after them. It is not LLVM's default pipeline, which
// assumes a CPU and takes a variable that only the host writes for a constant. No pass here
// transforms loops, so none can be fused, and none reasons about the contents of variables.
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"

namespace postlink::passes {

// May replace the image's module.
void optimizeAtLinkTime(Image &image, const Options &options);

} // namespace postlink::passes
