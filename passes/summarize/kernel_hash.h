// Two files may give one name to different kernels; the link keeps the first, and the wrong code
// runs. A kernel from an inline function or a template also arrives many times, harmlessly. These
// hashes tell the cases apart: copies built with equal settings have equal code.
#pragma once

#include <llvm/IR/Function.h>

namespace postlink::passes {

// Covers operations, literal numbers and callees. Leaves out what differs between copies: the
// names of types and data, metadata and debug info.
uint64_t hashCode(const llvm::Function &kernel);

// Covers the compiler flags that show in attributes, such as the optimization level.
uint64_t hashSettings(const llvm::Function &kernel);

} // namespace postlink::passes
