// DPC++ has its own versions of LLVM's passes, which leave out some of the stock rewrites, and the
// vector back end is tested with what those produce. So we hide from the stock passes what they
// would rewrite differently:
//
//   getelementptr float, ptr %p, i64 4          not: getelementptr i8, ptr %p, i64 16
//   getelementptr %half, ptr %p, i64 0, i32 0   not: %p
//   sext i32 %positive to i64                   not: zext nneg
//   zext (phi [%x, 0]), inside a loop           not: phi [zext %x, 0]
//
// The list comes from comparing outputs. A rewrite that it lacks costs only equal bytes.
#pragma once

#include "passes/esimd/stand_ins.h"

namespace postlink::passes::esimd {

// The inliner and EarlyCSE would fold such a step into its base.
void hideStepsToFirstMembers(llvm::Function &function, StandIns &standIns);
void hideFromInstCombine(llvm::Function &function, StandIns &standIns);

// Turns sext (trunc %x) into two shifts. Both versions do that, but reach it in different ways.
void shiftInPlaceOfRoundTrips(llvm::Function &function);

} // namespace postlink::passes::esimd
