// Declares the intrinsics of Intel's vector back end. To stock LLVM they are ordinary functions,
// whose names end in the types that may vary:
//
//   declare <8 x float> @llvm.genx.rdregionf.v8f32.v16f32.i16(<16 x float>, ...)
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace postlink::passes::esimd {

constexpr llvm::StringLiteral genxPrefix = "llvm.genx.";

enum class Effects : uint8_t { None, Reads, Writes, Any, Synchronizes };

struct GenxCall {
  std::string name; // without the prefix and the types
  Effects effects = Effects::Any;
  llvm::Type *result = nullptr;
  llvm::SmallVector<llvm::Value *, 16> operands;
  llvm::SmallVector<llvm::Type *, 4> typesInName;
};

llvm::CallInst *emit(llvm::IRBuilder<> &builder, const GenxCall &call,
                     const llvm::Twine &name = "");

// Whether the instruction calls llvm.genx.NAME, with any types.
bool callsGenx(const llvm::Instruction &instruction, llvm::StringRef name);

} // namespace postlink::passes::esimd
