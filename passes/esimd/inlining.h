// The vector back end wants literals for many operands, and the headers hand them down through
// layers of small functions:
//
//   @kernel -> esimd::named_barrier_wait(id) -> @__esimd_nbarrier(0, id, 0)
//
// So the ESIMD library is always inlined. DPC++ goes further and inlines all other code, even
// noinline functions if the image is pure ESIMD. Options::esimdKeepsFunctions leaves that alone.
#pragma once

#include "passes/options.h"

#include <llvm/IR/Module.h>

namespace postlink::passes::esimd {

// Adds alwaysinline; LLVM's inliner does the rest.
void markForInlining(llvm::Module &module, const Options &options);

} // namespace postlink::passes::esimd
