// SPIR-V indexes a cooperative matrix directly and wants its layout as a literal. SYCL's headers
// wrap the matrix in a struct and, when unoptimized, pass the layout through memory:
//
//   %m = alloca { target("spirv.CooperativeMatrixKHR", ...) }
//   call @__spirv_AccessChain(ptr %m, i64 1)
//
// The alloca gets the matrix type itself, and the layout becomes a constant.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// Returns whether a matrix or a layout was rewritten.
bool lowerJointMatrices(llvm::Module &module);

} // namespace postlink::passes
