// Each sanitized object appends its kernels to one table. The runtime reads that table as a device
// global, which must be an external struct of a known size:
//
//   @__AsanKernelMetadata = appending global [2 x %entry]
//   @__AsanKernelMetadata = global { [2 x %entry] }, with its size and a host-access decoration
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// "asan", "msan", "tsan" or nothing.
llvm::StringRef sanitizerOf(const llvm::Module &module);

bool isSanitizerTable(llvm::StringRef variableName);

// Returns whether the module has such a table.
bool publishSanitizerTable(llvm::Module &module);

} // namespace postlink::passes
