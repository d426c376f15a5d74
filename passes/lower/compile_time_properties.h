// SYCL's headers state compile-time properties by name, in attributes and annotations. The SPIR-V
// translator reads numbered decorations and metadata:
//
//   @g = global i32 0 "sycl-init-mode"="1"
//   @g = global i32 0, !spirv.Decorations !{!{i32 6148, i32 1}}
//
//   call @llvm.ptr.annotation(%p, "sycl-properties", ..., {"sycl-num-banks", "4"})
//   call @llvm.ptr.annotation(%p, "{5827:\224\22}", ..., null)
//
// DPC++ does this when it compiles, unless LLVM's passes are off. It keeps the attributes, so
// whatever has its metadata already is left alone.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// Only the launch sizes, which a split key reads. `kernel` may be a copy that is in no module.
void deriveKernelMetadata(llvm::Function &kernel, const llvm::Module &module);

// Returns whether anything was left to lower.
bool lowerCompileTimeProperties(llvm::Module &module);

} // namespace postlink::passes
