// The SPIR calling convention passes simd objects through memory, which is slow on a GPU. Functions
// that were not inlined take and return the vectors themselves, where all callers allow it:
//
//   define void @twice(ptr sret(%simd) %result, ptr %v)
//   define <16 x float> @twice(<16 x float> %v)
//
// Both sides keep their memory accesses, which the optimizations that follow remove.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes::esimd {

void passVectorsByValue(llvm::Module &module);

} // namespace postlink::passes::esimd
