// A context numbers metadata kinds, synchronization scopes and bundle tags as it first meets them,
// and the writer copies all three tables into every module. Left alone, an image's bytes would
// depend on what the context saw before.
#pragma once

#include <llvm/IR/LLVMContext.h>

namespace postlink::passes {

// Enters the names that DPC++ and our passes use, in a fixed order.
void registerKnownNames(llvm::LLVMContext &context);

// The tables only grow, so an equal count means that they are unchanged.
size_t countRegisteredNames(const llvm::LLVMContext &context);

} // namespace postlink::passes
