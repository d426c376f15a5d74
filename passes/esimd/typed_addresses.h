// Stock LLVM simplifies address arithmetic by counting in bytes. DPC++'s optimizer counts in
// elements, preferably those of the access:
//
//   %a = getelementptr i8, ptr %p, i32 8
//   %b = getelementptr i8, ptr %a, i32 4      %b = getelementptr float, ptr %p, i64 3
//   load float, ptr %b                        load float, ptr %b
//
// A "step", here and in the other ESIMD passes, is one getelementptr.
#pragma once

#include <llvm/IR/Instructions.h>

namespace postlink::passes::esimd {

void simplifyTypedAddresses(llvm::Function &function);

// Makes a constant step in bytes count the elements of the step before it, if it can.
void countInElementsOfBase(llvm::GetElementPtrInst &step);

} // namespace postlink::passes::esimd
