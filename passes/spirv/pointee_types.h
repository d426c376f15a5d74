// SPIR-V pointers have a pointee type, and LLVM's do not. This pass infers one for each pointer.
//
// Instructions constrain their operands in module order, and the first constraint wins. An operand
// that conflicts with a later one gets a bitcast:
//
//   %a = load float, ptr %p          %a = load float, float* %p
//   %b = load i32, ptr %p      =>    %q = bitcast float* %p to i32*
//                                    %b = load i32, i32* %q
//
// Calls unify arguments with parameters, so a function's types depend on the rest of its module.
#pragma once

#include "passes/spirv/builtins.h"
#include "passes/spirv/type_terms.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

namespace postlink::passes::spirv {

class PointeeTypes {
public:
  // Inserts the bitcasts into `module`.
  PointeeTypes(llvm::Module &module, const CalleeTable &callees);

  // The value's type, with typed pointers.
  llvm::Type *getType(llvm::Value &value) {
    return containsPointer(value.getType()) ? terms_.resolve(getTerm(value)) : value.getType();
  }
  llvm::Type *getReturnType(const llvm::Function &function);

private:
  void seedFunction(llvm::Function &function);
  Term getTerm(llvm::Value &value);
  Term inferResult(llvm::Instruction &instruction);
  Term inferElementAddress(llvm::GetElementPtrInst &address);
  std::optional<Term> findSourceTerm(llvm::Value &source);

  void constrainOperands(llvm::Instruction &instruction);
  void constrainCall(llvm::CallInst &call);
  void requireType(llvm::Use &operand, Term type);
  void requirePointee(llvm::Use &operand, Term pointee);
  void insertCast(llvm::Use &operand, Term type);

  const CalleeTable &callees_;
  TypeTerms terms_;
  llvm::DenseMap<const llvm::Value *, Term> valueTerms_;
  llvm::DenseMap<const llvm::Function *, Term> returnTerms_;
  // The source element type of a getelementptr, if it contains a pointer.
  llvm::DenseMap<const llvm::Value *, Term> sourceElementTerms_;
  llvm::SmallPtrSet<const llvm::Value *, 16> inProgress_;
};

} // namespace postlink::passes::spirv
