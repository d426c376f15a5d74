// What the Itanium mangling of a declaration says about it.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Function.h>

namespace postlink::passes::spirv {

// "foo" for "_Z3fooi". Any other name, a nested one included, is returned unchanged.
llvm::StringRef getUnqualifiedName(llvm::StringRef name);

// The pointee of each parameter, null where it has none. Empty unless the name states a scalar,
// vector or pointer pointee for every pointer parameter.
llvm::SmallVector<llvm::Type *, 8> demanglePointees(const llvm::Function &declaration);

} // namespace postlink::passes::spirv
