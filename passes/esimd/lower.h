// Turns a module of ESIMD code into what Intel's vector back end reads. The order of the steps,
// and the optimizations between them, are those of DPC++: they decide the bytes of the SPIR-V.
#pragma once

#include "passes/options.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

llvm::Error lower(llvm::Module &module, const Options &options);

} // namespace postlink::passes::esimd
