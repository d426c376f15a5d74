// The LLVM passes of link-time optimization, and their order.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

// `level` is 0 to 3. Functions that are optnone stay as they are.
void runScalarPipeline(llvm::Module &module, unsigned level);

} // namespace postlink::passes
