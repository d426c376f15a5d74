// Rewrites the IR that SPIR-V cannot express, with the same results as the translator's passes.
//
//   %r = zext i1 %c to i32      =>    %r = select i1 %c, i32 1, i32 0
//
// It also removes freeze, turns constant expressions into instructions, expands the intrinsics
// that have no instruction, and puts loops into the form that loop controls need.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes::spirv {

void lowerModule(llvm::Module &module);

} // namespace postlink::passes::spirv
