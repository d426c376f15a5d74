// A pointer's properties arrive as a list of names and values, which the translator cannot read:
//
//   %q = call @llvm.ptr.annotation(%p, "sycl-properties", ..., {"sycl-alignment", "64"})
//   load i32, ptr %q            becomes            load i32, ptr %p, align 64
//
// An alignment goes to the accesses, and cache controls become metadata. The rest become the
// annotation's string; if there are none, the call goes.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// Returns whether there was such a call.
bool lowerPointerAnnotations(llvm::Module &module);

} // namespace postlink::passes
