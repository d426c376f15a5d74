// A variable marked ESIMD_REGISTER lives in the register file, so LLVM must not optimize its loads
// and stores:
//
//   @counter = global %simd zeroinitializer #{"genx_volatile"}
//   store <8 x i32> %v, ptr @counter   becomes   call @llvm.genx.vstore(<8 x i32> %v, ptr @counter)
//
// An address is known only after local variables are promoted. Until then every access of such a
// variable's type is guarded; afterwards those that go elsewhere become plain again.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Module.h>

namespace postlink::passes::esimd {

using RegisterTypes = llvm::SmallPtrSet<llvm::Type *, 4>;

// Gives each variable of a simd type the bare vector type. Returns the register variables' types.
RegisterTypes unwrapVectorGlobals(llvm::Module &module);

// A store, or a call of __esimd_vload or __esimd_vstore, with one of the types.
bool mayAccessRegister(const llvm::Instruction &instruction, const RegisterTypes &types);
// Emits the replacement for such an access before it.
llvm::Value &emitGuardedAccess(llvm::Instruction &access);

// Makes guarded accesses plain unless they go to a register variable, and gives those that do the
// variable's own address space.
void settleVectorAccesses(llvm::Function &function);

} // namespace postlink::passes::esimd
