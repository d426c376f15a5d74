// Decides whether an argument can affect the program, by following it forwards through pure
// instructions, calls and returns. Most arguments meet an effect within a few steps, so the cost
// does not grow with the size of the image.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Function.h>

namespace postlink::passes {

class Liveness {
public:
  // If `argument` is dead, adds it and all that it flows into to the dead values.
  void examine(llvm::Argument &argument);

  // Arguments and instructions. Each is used only by other dead values, as the operand for a dead
  // parameter, or as a result that no caller needs.
  const llvm::SetVector<llvm::Value *> &deadValues() const { return dead_; }

private:
  // Adds the values that `use` flows into. Returns false if it has an effect of its own.
  bool follow(llvm::Use &use, llvm::SmallVectorImpl<llvm::Value *> &targets);
  // Whether all its callers are known, so that values can be followed into it and out of it.
  bool isTransparent(const llvm::Function &function);

  llvm::SetVector<llvm::Value *> dead_;
  llvm::DenseSet<const llvm::Value *> live_;
  llvm::DenseMap<const llvm::Function *, bool> transparent_;
};

} // namespace postlink::passes
