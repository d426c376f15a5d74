// The marks on ESIMD code, and the questions that several of its passes ask.
#pragma once

#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

constexpr llvm::StringLiteral stackCall = "VCStackCall";
constexpr llvm::StringLiteral simtFunction = "CMGenxSIMT";
constexpr llvm::StringLiteral registerVariable = "genx_volatile";
constexpr llvm::StringLiteral invokeSimdTarget = "__invoke_simd_target";
constexpr llvm::StringLiteral slmSize = "VCSLMSize";
constexpr llvm::StringLiteral namedBarrierCount = "VCNamedBarrierCount";

bool isMarked(const llvm::Function &function);
// Returns whether the marker is new.
bool mark(llvm::Function &function);
bool isEsimdKernel(const llvm::Function &function);
bool isAccessor(const llvm::Argument &parameter);
void requireOneLane(llvm::Function &function);

// "barrier" for _Z15__esimd_barrierv; nothing for a function that is no ESIMD intrinsic.
llvm::StringRef intrinsicName(const llvm::Function &function);

using Calls = llvm::SmallVector<llvm::CallInst *, 8>;
// In the order of the use list.
Calls directCalls(llvm::Function &callee);
Calls callsOfIntrinsic(llvm::Module &module, llvm::StringRef name);

// The functions, and all that call them through any number of direct calls.
llvm::SetVector<llvm::Function *> withCallers(llvm::ArrayRef<llvm::Function *> functions);
llvm::SmallVector<llvm::Function *, 2> kernelsReaching(llvm::Function &function);

// The error for a call of an intrinsic that has not the form which its name implies.
llvm::Error malformedCall(const llvm::CallInst &call);
// The call's only argument, if that is a constant which fits a count.
std::optional<uint32_t> constantArgument(const llvm::CallInst &call);
// A kernel's need of a resource is a numeric attribute, which is 0 while it is absent.
uint64_t needOf(const llvm::Function &kernel, llvm::StringRef resource);
void raiseNeed(llvm::Function &kernel, llvm::StringRef resource, uint64_t amount);

// The vector that `type` is, or that it wraps in structs of one member, as simd<T, N> does.
llvm::Type *vectorIn(llvm::Type *type);
// The uses of a pointer, seen through casts and through steps to a first member.
llvm::SmallVector<llvm::Use *, 4> usesOfAddress(llvm::Value &pointer);

} // namespace postlink::passes::esimd
