#include "passes/esimd/differing_rewrites.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace postlink::passes::esimd {
namespace {

template <typename Kind> SmallVector<Kind *, 16> allOf(Function &function) {
  SmallVector<Kind *, 16> found;
  for (Instruction &instruction : instructions(function))
    if (auto *match = dyn_cast<Kind>(&instruction))
      found.push_back(match);
  return found;
}

bool wouldCountInBytes(GetElementPtrInst &step) {
  if (!step.getType()->isPointerTy())
    return false;
  if (step.hasAllConstantIndices())
    return true;
  Value *index = step.getOperand(1);
  return step.getNumIndices() == 1 && !step.getSourceElementType()->isIntegerTy(8) &&
         index->getType() == step.getDataLayout().getIndexType(step.getType()) &&
         match(index,
               m_CombineOr(m_c_Mul(m_Value(), m_ConstantInt()), m_Shl(m_Value(), m_ConstantInt())));
}

// An address inside a variable whose contents are unknown; loads from other variables should fold.
bool isMemberOfVariable(const Value &operand) {
  if (!isa<ConstantExpr>(operand) || !operand.getType()->isPointerTy())
    return false;
  const auto *variable = dyn_cast<GlobalVariable>(getUnderlyingObject(&operand));
  return variable != nullptr && operand.stripPointerCasts() != variable &&
         !(variable->isConstant() && variable->hasDefinitiveInitializer());
}

void hideAddresses(Function &function, StandIns &standIns) {
  for (Instruction &instruction : instructions(function))
    if (isa<LoadInst, StoreInst, CallInst>(instruction))
      for (Use &operand : instruction.operands())
        if (isMemberOfVariable(*operand))
          standIns.hideConstant(operand);
  for (GetElementPtrInst *step : allOf<GetElementPtrInst>(function))
    if (wouldCountInBytes(*step))
      standIns.hide(*step);
}

// Stock LLVM may compute these in the wider type instead of extending them.
bool mayBeWidened(const Value *value) {
  const auto *instruction = dyn_cast<Instruction>(value);
  return instruction != nullptr && (isa<TruncInst, SelectInst, PHINode>(instruction) ||
                                    (instruction->isBinaryOp() && !instruction->isIntDivRem() &&
                                     !instruction->isArithmeticShift()));
}

void hideExtensions(Function &function, StandIns &standIns) {
  // Each stand-in would hide facts from the analysis of the next.
  SmallVector<std::pair<SExtInst *, KnownBits>, 16> extensions;
  for (SExtInst *extension : allOf<SExtInst>(function))
    if (!isa<Constant, ZExtInst, SExtInst>(extension->getOperand(0)) &&
        !extension->getSrcTy()->isIntOrIntVectorTy(1) &&
        !all_of(extension->users(), IsaPred<TruncInst>))
      extensions.emplace_back(extension, computeKnownBits(extension, function.getDataLayout()));

  for (auto &[extension, bits] : extensions) {
    if (bits.isNonNegative() && !bits.hasConflict())
      standIns.hide(*extension, ConstantRange::fromKnownBits(bits, /*IsSigned=*/false));
    else if (mayBeWidened(extension->getOperand(0)))
      standIns.hideOrigin(extension->getOperandUse(0));
  }
}

// A lane that is truncated, as work-item IDs often are, would be read from a narrower vector.
void hideLoadedLanes(Function &function, StandIns &standIns) {
  for (ExtractElementInst *lane : allOf<ExtractElementInst>(function))
    if (lane->getType()->isIntegerTy() && lane->hasOneUse() && !isa<PHINode>(lane->user_back()) &&
        isa<LoadInst>(lane->getVectorOperand()))
      standIns.hideOrigin(*lane->use_begin());
}

void hideMergesInLoops(Function &function, StandIns &standIns) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (PHINode *merge : allOf<PHINode>(function)) {
    if (loops.getLoopFor(merge->getParent()) == nullptr || loops.isLoopHeader(merge->getParent()) ||
        !merge->hasOneUser() || none_of(merge->incoming_values(), IsaPred<Constant>))
      continue;
    User *user = merge->user_back();
    if (isa<CastInst>(user) ||
        (isa<BinaryOperator, CmpInst>(user) && isa<Constant>(user->getOperand(1))))
      standIns.hideOrigin(user->getOperandUse(0));
  }
}

} // namespace

void hideStepsToFirstMembers(Function &function, StandIns &standIns) {
  for (GetElementPtrInst *step : allOf<GetElementPtrInst>(function))
    if (step->getNumIndices() > 1 && step->hasAllZeroIndices() && step->getType()->isPointerTy())
      standIns.hideKeepingAddress(*step);
}

void hideFromInstCombine(Function &function, StandIns &standIns) {
  hideAddresses(function, standIns);
  hideExtensions(function, standIns);
  hideLoadedLanes(function, standIns);
  hideMergesInLoops(function, standIns);
}

void shiftInPlaceOfRoundTrips(Function &function) {
  for (SExtInst *extension : allOf<SExtInst>(function)) {
    auto *narrow = dyn_cast<TruncInst>(extension->getOperand(0));
    if (narrow == nullptr || !narrow->hasOneUse() || narrow->getSrcTy() != extension->getType())
      continue;
    unsigned distance =
        narrow->getSrcTy()->getScalarSizeInBits() - narrow->getType()->getScalarSizeInBits();
    IRBuilder<> builder(extension);
    Value *shifted =
        builder.CreateAShr(builder.CreateShl(narrow->getOperand(0), distance), distance);
    shifted->takeName(extension);
    extension->replaceAllUsesWith(shifted);
    extension->eraseFromParent();
  }
}

} // namespace postlink::passes::esimd
