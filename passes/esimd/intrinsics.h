// The headers reach the hardware through undefined function templates. Each becomes an intrinsic
// of the back end, with its template arguments as operands:
//
//   call @__esimd_rdregion<float, 16, 8, 0, 8, 2, 16>(%v, i16 4)
//   call @llvm.genx.rdregionf.v8f32.v16f32.i16(%v, i32 0, i32 8, i32 2, i16 4, i32 16)
//
// The same walk makes the replacements of ordinary_code.h.
#pragma once

#include "passes/esimd/register_globals.h"

#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

// Leaves slm_alloc and slm_free for reserveSlm.
llvm::Error lowerIntrinsics(llvm::Module &module, const RegisterTypes &registerTypes);

} // namespace postlink::passes::esimd
