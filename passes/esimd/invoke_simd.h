// invoke_simd lets the lanes of a sub-group call an ESIMD function together. The headers pass the
// target through a trampoline, which converts the arguments and calls it by pointer:
//
//   call @__builtin_invoke_simd(ptr @trampoline, ptr @target, float %x)
//
// Where the target is known, a copy of the trampoline calls it directly:
//
//   call @__builtin_invoke_simd_2(ptr @trampoline_1, float %x)
#pragma once

#include "passes/image/image.h"

namespace postlink::passes::esimd {

// Returns whether a call became direct.
bool lowerInvokeSimd(Image &image);

} // namespace postlink::passes::esimd
