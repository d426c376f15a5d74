// The LLVM passes that run between the steps of the lowering. Each is kept from the rewrites that
// differing_rewrites.h lists.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

namespace postlink::passes::esimd {

class Optimizer {
public:
  Optimizer();
  ~Optimizer();

  void inlineMarked(llvm::Module &module);
  // These two take definitions.
  void promoteVariables(llvm::Function &function);
  void simplify(llvm::Function &function);

private:
  struct Analyses;

  template <typename Pass> void run(Pass pass, llvm::Function &function);
  void eliminateCommonExpressions(llvm::Function &function);
  void combineInstructions(llvm::Function &function);

  std::unique_ptr<Analyses> analyses_;
};

} // namespace postlink::passes::esimd
