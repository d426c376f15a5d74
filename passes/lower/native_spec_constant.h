// SPIR-V specializes scalars only, so a composite constant is put together from one numbered
// scalar per leaf. For struct S { int a; char b; }, from id 4:
//
//   %a = call i32 @__spirv_SpecConstant(i32 4, i32 1)
//   %b = call i8 @__spirv_SpecConstant(i32 5, i8 2)
//   %s = call %S @__spirv_SpecConstantComposite(i32 %a, i8 %b)
//
// with the slots {4, 0, 4}, {5, 4, 1} and {padding, 5, 3}.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/Support/Error.h>

namespace postlink::passes {

// Tells the runtime which bytes of the user's value belong to which id.
struct SpecConstantSlot {
  static constexpr uint32_t padding = 0xFFFFFFFF;
  uint32_t id;
  uint32_t offset;
  uint32_t size;
};

struct NativeSpecConstant {
  llvm::Value *value = nullptr;
  uint32_t idCount = 0;
  llvm::SmallVector<SpecConstantSlot, 2> slots;
};

llvm::Expected<NativeSpecConstant> buildNativeSpecConstant(llvm::Type &type,
                                                           llvm::Constant &defaultValue,
                                                           uint32_t firstId,
                                                           llvm::Instruction &before);

} // namespace postlink::passes
