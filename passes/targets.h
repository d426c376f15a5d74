// Targets that stock LLVM's triple parser does not know, such as spir64_gen and native_cpu.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

inline bool targetsSpir(const llvm::Module &module) {
  return module.getTargetTriple().getArchName().starts_with("spir");
}

// Its machine code is built from the input of post-link, so only an image's properties count.
inline bool targetsNativeCpu(const llvm::Module &module) {
  return module.getTargetTriple().getArchName() == "native_cpu";
}

} // namespace postlink::passes
