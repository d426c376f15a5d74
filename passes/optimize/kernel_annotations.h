// NVPTX and AMDGPU modules may describe kernels in a list of keys and values, beside the function:
//
//   !nvvm.annotations = !{!{ptr @k, !"kernel", i32 1, !"grid_constant", !{i32 1, i32 3}}}
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallBitVector.h>
#include <llvm/IR/Module.h>

namespace postlink::passes {

class KernelAnnotations {
public:
  explicit KernelAnnotations(llvm::Module &module);

  bool marksAsKernel(const llvm::Function &function) const;
  // Whether a parameter is named by a position that renumber() does not update.
  bool fixesPositions(const llvm::Function &function) const;
  // Call it before the parameters are removed.
  void renumber(const llvm::Function &function, const llvm::SmallBitVector &removed) const;

private:
  struct Annotation {
    llvm::StringRef key;
    llvm::NamedMDNode *list;
    unsigned row;
    unsigned valueIndex;
  };
  llvm::ArrayRef<Annotation> of(const llvm::Function &function) const;

  llvm::DenseMap<const llvm::Function *, llvm::SmallVector<Annotation, 2>> annotations_;
};

} // namespace postlink::passes
