// Branches, and the loop controls that a latch's metadata adds to its header.
#include "passes/spirv/function_writer.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace postlink::passes::spirv {

// The mask, then its parameters.
Operands FunctionWriter::getLoopControl(const MDNode &loop) {
  Operands control{spv::LoopControlMaskNone};
  auto addPartialCount = [&](Word count) {
    binary_.requireMinorVersion(4);
    control[0] |= spv::LoopControlPartialCountMask;
    control.push_back(count);
  };
  for (const MDOperand &operand : drop_begin(loop.operands())) {
    const auto *property = dyn_cast_or_null<MDNode>(operand);
    if (isa_and_nonnull<DILocation>(property))
      continue;
    if (property == nullptr || property->getNumOperands() == 0 ||
        !isa_and_nonnull<MDString>(property->getOperand(0)))
      decline("malformed metadata 'llvm.loop'");
    StringRef name = cast<MDString>(property->getOperand(0))->getString();
    if (name == "llvm.loop.unroll.disable") {
      control[0] |= spv::LoopControlDontUnrollMask;
    } else if (name == "llvm.loop.unroll.enable") {
      control[0] |= spv::LoopControlUnrollMask;
    } else if (name == "llvm.loop.unroll.full") {
      control[0] |= spv::LoopControlUnrollMask;
      addPartialCount(1);
    } else if (name == "llvm.loop.unroll.count") {
      if ((control[0] & spv::LoopControlDontUnrollMask) == 0)
        addPartialCount(getIntegerOperand(*property, 1));
    } else if (!is_contained(ignoredLoopProperties, name)) {
      decline("loop property '" + name + "'");
    }
  }
  return control;
}

// The control goes before the last instruction that the header has so far, which is not its
// terminator if the header is the latch or follows it.
void FunctionWriter::writeLoopControl(BranchInst &latch, ArrayRef<Word> control) {
  auto insertMerge = [&](Block &header, Id exit) {
    Section merge;
    merge.add(spv::OpLoopMerge, {exit, block_->label}, control);
    insertCode(header, header.lastInstructionOffset, merge);
  };
  Block &first = getBlock(*latch.getSuccessor(0));
  if (latch.isUnconditional()) {
    size_t offset = first.lastInstructionOffset;
    if (!first.code.words.empty() && first.code.getOpcode(offset) == spv::OpBranchConditional) {
      insertMerge(first, first.code.words[offset + 3]);
      return;
    }
    Section unstructured;
    unstructured.add(spv::OpLoopControlINTEL, control);
    binary_.require(spv::CapabilityUnstructuredLoopControlsINTEL);
    insertCode(first, offset, unstructured);
    return;
  }

  // The translator writes one merge for every loop of the function.
  if (!loops_)
    loops_.emplace(DominatorTree(*latch.getFunction()));
  Block &second = getBlock(*latch.getSuccessor(1));
  for (const Loop *loop : loops_->getLoopsInPreorder()) {
    if (loop->getHeader() == latch.getSuccessor(1))
      insertMerge(second, first.label);
    else
      insertMerge(first, second.label);
  }
}

void FunctionWriter::writeBranch(BranchInst &branch) {
  if (const MDNode *loop = branch.getMetadata(LLVMContext::MD_loop)) {
    Operands control = getLoopControl(*loop);
    if (control[0] != spv::LoopControlMaskNone)
      writeLoopControl(branch, control);
  }
  Id first = getBlock(*branch.getSuccessor(0)).label;
  if (branch.isUnconditional())
    emit(spv::OpBranch, {first});
  else
    emit(spv::OpBranchConditional,
         {getValue(*branch.getCondition()), first, getBlock(*branch.getSuccessor(1)).label});
}

void FunctionWriter::writeSwitch(SwitchInst &instruction) {
  unsigned bitWidth = instruction.getCondition()->getType()->getIntegerBitWidth();
  if (bitWidth == 1 || (bitWidth > 32 && bitWidth != 64))
    decline("instruction 'switch' on i" + Twine(bitWidth));
  Operands operands{getValue(*instruction.getCondition()),
                    getBlock(*instruction.getDefaultDest()).label};
  for (const auto &alternative : instruction.cases()) {
    operands.append(encodeScalar(*alternative.getCaseValue()));
    operands.push_back(getBlock(*alternative.getCaseSuccessor()).label);
  }
  emit(spv::OpSwitch, operands);
}

} // namespace postlink::passes::spirv
