// Hides instructions from LLVM's passes, which have no switches for single rewrites. While a
// StandIns object lives, calls without effects take their place:
//
//   %q = getelementptr float, ptr %p, i64 4   is   %q = call ptr @0(i32 FLAGS, ptr %p, i64 4)
//
// Passes may move, merge, copy and delete those calls as they would the instructions.
#pragma once

#include <llvm/ADT/UniqueVector.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace postlink::passes::esimd {

class StandIns {
public:
  explicit StandIns(llvm::Module &module) : module_(module) {}
  StandIns(const StandIns &) = delete;
  StandIns &operator=(const StandIns &) = delete;
  // Puts the instructions back.
  ~StandIns();

  void hide(llvm::GetElementPtrInst &step);
  // For a step that adds nothing. Alias analysis sees through it, and so does InstCombine.
  void hideKeepingAddress(llvm::GetElementPtrInst &step);
  // Passes still learn that the result is in `range`.
  void hide(llvm::SExtInst &extension, const llvm::ConstantRange &range);
  // Hides only where an operand comes from.
  void hideOrigin(llvm::Use &operand);
  // For an operand that is a constant address.
  void hideConstant(llvm::Use &operand);

private:
  struct Kind {
    unsigned opcode;     // LLVM's, or one of the two for operands
    llvm::Type *indexed; // by a getelementptr
    llvm::Function *declaration;
  };

  llvm::CallInst &replace(llvm::GetElementPtrInst &step);
  llvm::CallInst *emit(unsigned opcode, llvm::Type *indexed, llvm::Type *result,
                       llvm::ArrayRef<llvm::Value *> operands, llvm::Instruction &before);
  void restore(llvm::CallInst &call, const Kind &kind) const;

  llvm::Module &module_;
  llvm::SmallVector<Kind, 8> kinds_;
  // Passes would fold them even as arguments, so the calls have their numbers instead.
  llvm::UniqueVector<llvm::Constant *> constants_;
};

} // namespace postlink::passes::esimd
