// The vector back end does not take a few constructs of ordinary IR:
//
//   fptosi <8 x float> %v to <8 x i16>               fptosi to <8 x i32>, then trunc
//   call @llvm.fmuladd(%a, %b, %c)                   fmul, then fadd
//   load @__spirv_BuiltInSubgroupSize                1
//   call @__devicelib_ConvertFToBF16INTEL(ptr %p)    load, then call @__spirv_ConvertFToBF16INTEL
//
// Each replacement is emitted before the instruction, which the caller erases.
#pragma once

#include <llvm/IR/Instructions.h>

namespace postlink::passes::esimd {

// For all but the bfloat16 conversions. Null if the instruction may stay.
llvm::Value *emitSubstitute(llvm::Instruction &instruction);

// Whether a direct call is one of the device library's scalar bfloat16 conversions.
bool hasNativeConversion(const llvm::CallInst &call);
// The hardware's own conversion, which takes its operand by value.
llvm::Value *emitNativeConversion(llvm::CallInst &call);

} // namespace postlink::passes::esimd
