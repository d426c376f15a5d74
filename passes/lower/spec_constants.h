// A specialization constant gets its value when the kernel is launched. The headers leave a call
// that gives its name and its default:
//
//   %n = call i32 @__sycl_getScalar2020SpecConstantValue(ptr @name, ptr @default, ptr %buffer)
//
// A JIT compiler takes numbered constants:    call i32 @__spirv_SpecConstant(i32 0, i32 7)
// Compiled code reads a buffer:               load i32, ptr %buffer
// A default-values image needs neither:       i32 7
//
// Named metadata records the numbers and offsets, for the properties.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace postlink::passes {

namespace metadata {
constexpr llvm::StringLiteral specConstants = "sycl.specialization-constants";
constexpr llvm::StringLiteral specConstantDefaults = "sycl.specialization-constants-default-values";
} // namespace metadata

enum class SpecConstantLowering : uint8_t { Native, Emulated, Defaults };

bool usesSpecConstants(const llvm::Module &module);

// Returns whether a call was lowered.
llvm::Expected<bool> lowerSpecConstants(llvm::Module &module, SpecConstantLowering lowering);

} // namespace postlink::passes
