// LLVM cannot change a function's type, so a new function must take over its body, its calls and
// all that is indexed by parameter:
//
//   define void @f(i32 %idle, ptr align 8 %p) !kernel_arg_name !{!"idle", !"p"}
//   define void @f(ptr align 8 %p) !kernel_arg_name !{!"p"}
#pragma once

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/IR/Function.h>

namespace postlink::passes {

// Whether every use is a plain call, and every per-parameter record is one that can be updated.
bool canChangeSignature(const llvm::Function &function);

// Puts a function of `type` before `function`, with its name, body, attributes and metadata. The
// caller replaces the old arguments and uses, and erases `function`.
llvm::Function &moveToType(llvm::Function &function, llvm::FunctionType &type);

// The parameters must be unused. A new function of the same name takes the old one's place.
void removeParameters(llvm::Function &function, const llvm::SmallBitVector &removed);

} // namespace postlink::passes
