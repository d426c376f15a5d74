// Expands the intrinsics that have no SPIR-V instruction, inline or in a helper function:
//
//   call i32 @llvm.bswap.i32(i32 %x)    =>    call i32 @spirv.llvm_bswap_i32(i32 %x)
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IntrinsicInst.h>

namespace postlink::passes::spirv {

// Acts on bswap, funnel shifts and memset with a variable value or length. A new helper is
// appended to the module.
void redirectToHelper(llvm::IntrinsicInst &call);
bool isHelper(const llvm::Function &function);

llvm::SmallPtrSet<llvm::Function *, 4> findMemmoveCallers(llvm::Module &module);
void expandMemmoves(llvm::Function &function);

} // namespace postlink::passes::spirv
