// An image may call library functions that it does not hold. Each bit of the mask asks the runtime
// to link one fallback library: a declaration of __devicelib_sinf sets 0x2, for cmath.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

uint32_t deviceLibraryMask(const llvm::Module &module);

} // namespace postlink::passes
