// Finds the global values that code, initializers and metadata mention.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/GlobalValue.h>
#include <llvm/IR/Metadata.h>

namespace postlink::passes {

using GlobalVisitor = llvm::function_ref<void(llvm::GlobalValue &)>;

// Visits what a function's body, a variable's initializer or an alias's target mentions, through
// any depth of constants, in order of appearance. A value may be visited more than once.
void forEachReference(llvm::GlobalValue &user, GlobalVisitor visit);

// The first global value under `node`, or null.
llvm::GlobalValue *firstGlobalUnder(llvm::MDNode &node);

} // namespace postlink::passes
