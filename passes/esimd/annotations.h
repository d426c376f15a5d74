// The SPIR-V translator knows vector code by attributes, which it turns into decorations, and
// surfaces by their types:
//
//   define spir_kernel void @k(ptr addrspace(1) "VCArgumentIOKind"="0" %p)
//       "VCFunction" "VCSLMSize"="0" "VCNamedBarrierCount"="0" "CMGenxMain" "oclrt"="1"
//
// With stateful memory, an accessor's pointer becomes a target("spirv.BufferSurfaceINTEL").
#pragma once

#include "passes/options.h"

#include <llvm/IR/Module.h>

namespace postlink::passes::esimd {

void annotateForBackEnd(llvm::Module &module, const Options &options);

} // namespace postlink::passes::esimd
