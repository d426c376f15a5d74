// A kernel must state how many named barriers it uses, but the code asks for them piecemeal:
//
//   nbarrier_init(2)                      barriers 0 and 1
//   %first = named_barrier_allocate(3)    %first is 2, and "VCNamedBarrierCount"="5"
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

llvm::Error assignNamedBarriers(llvm::Module &module);

} // namespace postlink::passes::esimd
