// Shared local memory is reserved when a kernel starts, so its layout is fixed here. slm_init takes
// the start, and each slm_allocator follows the most that can be in use around it:
//
//   slm_init(128)                          [0, 128)
//   { alloc(64) { alloc(32) } }            at 128 and 192
//   { alloc(48) }                          at 128, and "VCSLMSize"="224"
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

// For code that is not lowered yet.
llvm::Error checkSlmInit(llvm::Module &module);

// Comes after lowerIntrinsics. An slm_init of unknown size is left to the back end.
llvm::Error reserveSlm(llvm::Module &module);

} // namespace postlink::passes::esimd
