#include "passes/optimize/kernel_annotations.h"

#include "passes/sycl_ir.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {

KernelAnnotations::KernelAnnotations(Module &module) {
  for (StringRef name : {"nvvm.annotations", "amdgcn.annotations"}) {
    NamedMDNode *list = module.getNamedMetadata(name);
    for (unsigned row = 0; list != nullptr && row < list->getNumOperands(); ++row) {
      const MDNode *node = list->getOperand(row);
      for (unsigned value = 2; value < node->getNumOperands(); value += 2)
        if (auto *function = mdconst::dyn_extract_or_null<Function>(node->getOperand(0)))
          annotations_[function].push_back({stringAt(node, value - 1), list, row, value});
    }
  }
}

ArrayRef<KernelAnnotations::Annotation> KernelAnnotations::of(const Function &function) const {
  auto found = annotations_.find(&function);
  return found != annotations_.end() ? ArrayRef(found->second) : ArrayRef<Annotation>();
}

bool KernelAnnotations::marksAsKernel(const Function &function) const {
  return any_of(of(function), [](const Annotation &entry) { return entry.key == "kernel"; });
}

bool KernelAnnotations::fixesPositions(const Function &function) const {
  return any_of(of(function), [](const Annotation &entry) {
    return is_contained({"align", "sampler", "rdoimage", "wroimage", "rdwrimage"}, entry.key);
  });
}

void KernelAnnotations::renumber(const Function &function, const SmallBitVector &removed) const {
  LLVMContext &context = function.getContext();
  for (const Annotation &entry : of(function)) {
    const MDNode *node = entry.list->getOperand(entry.row);
    const auto *positions = dyn_cast_or_null<MDNode>(node->getOperand(entry.valueIndex));
    if (entry.key != "grid_constant" || positions == nullptr)
      continue;
    // Positions count from 1.
    SmallVector<Metadata *, 8> renumbered;
    uint32_t position = 0;
    for (unsigned index = 0; index < removed.size(); ++index) {
      if (removed[index])
        continue;
      ++position;
      if (is_contained(positions->operands(), integerNode(context, index + 1)))
        renumbered.push_back(integerNode(context, position));
    }
    SmallVector<Metadata *, 4> operands(node->operands());
    operands[entry.valueIndex] = MDNode::get(context, renumbered);
    entry.list->setOperand(entry.row, MDNode::get(context, operands));
  }
}

} // namespace postlink::passes
