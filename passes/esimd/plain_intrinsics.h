// Some __esimd_* functions need no help from the back end, as LLVM can say the same:
//
//   %v = call <8 x i32> @__esimd_slm_block_ld<int, 8, 16>(i32 %offset)
//
// becomes a load with alignment 16 from `inttoptr %offset to ptr addrspace(3)`.
#pragma once

#include "passes/esimd/template_arguments.h"

#include <llvm/IR/IRBuilder.h>

namespace postlink::passes::esimd {

bool isPlainIntrinsic(llvm::StringRef name);

// Emits the equivalent before the call. Null if the call has not the form that its name implies.
llvm::Value *emitPlainIntrinsic(llvm::CallInst &call, llvm::StringRef name,
                                const TemplateArguments &constants);

// A mask of ESIMD has any value but 0 in its active lanes.
llvm::Value *emitPredicate(llvm::IRBuilder<> &builder, llvm::Value *mask);

} // namespace postlink::passes::esimd
