#include "passes/esimd/typed_addresses.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/SimplifyQuery.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace postlink::passes::esimd {
namespace {

// 0 for a type without a fixed size.
int64_t sizeOf(Type *type, const DataLayout &layout) {
  return type->isSized() && !type->isScalableTy() ? layout.getTypeAllocSize(type).getFixedValue()
                                                  : 0;
}

void eraseIfUnused(Value *value) {
  if (auto *instruction = dyn_cast<Instruction>(value); instruction && instruction->use_empty())
    instruction->eraseFromParent();
}

GetElementPtrInst *replace(GetElementPtrInst &step, Type *indexed, Value *base,
                           ArrayRef<Value *> indices, GEPNoWrapFlags flags) {
  auto *replacement =
      GetElementPtrInst::Create(indexed, base, indices, flags, "", step.getIterator());
  replacement->takeName(&step);
  replacement->setDebugLoc(step.getDebugLoc());
  step.replaceAllUsesWith(replacement);
  step.eraseFromParent();
  return replacement;
}

void widenConstantIndices(GetElementPtrInst &step) {
  Type *wide = step.getDataLayout().getIndexType(step.getType());
  gep_type_iterator level = gep_type_begin(step);
  for (Use &index : step.indices())
    if (auto *constant = dyn_cast<ConstantInt>(index); (level++).isSequential() && constant)
      index.set(
          ConstantInt::get(wide, constant->getValue().sextOrTrunc(wide->getIntegerBitWidth())));
}

using Indices = SmallVector<Value *, 4>;

// The base's indices, with a constant step added to the constant ones at their end. None if the sum
// lies between elements, or outside the element that the variable indices select.
Indices sumOfConstants(GetElementPtrInst &base, GetElementPtrInst &step) {
  Indices indices(base.indices());
  Indices constants;
  while (!indices.empty() && isa<ConstantInt>(indices.back()))
    constants.insert(constants.begin(), indices.pop_back_val());
  const DataLayout &layout = step.getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(step.getType()), 0);
  bool hasVariables = !indices.empty();
  if (constants.empty() || (hasVariables && !base.hasOneUse()) ||
      !step.accumulateConstantOffset(layout, offset))
    return {};

  Type *indexed = base.getSourceElementType();
  if (hasVariables) {
    indexed = GetElementPtrInst::getIndexedType(indexed, indices);
    constants.insert(constants.begin(), ConstantInt::get(step.getContext(), APInt(64, 0)));
  }
  if (!GEPOperator::accumulateConstantOffset(indexed, constants, layout, offset))
    return {};
  SmallVector<APInt> sum = layout.getGEPIndicesForOffset(indexed, offset);
  if (!offset.isZero() || (hasVariables && !sum.front().isZero()))
    return {};
  for (const APInt &index : drop_begin(sum, hasVariables ? 1 : 0))
    indices.push_back(ConstantInt::get(step.getContext(), index));
  return indices;
}

// Indices for a step that goes on inside the element that the base arrives at.
Indices concatenation(GetElementPtrInst &base, GetElementPtrInst &step) {
  // InstCombine first takes a sum in the base's index apart.
  if (base.getResultElementType() != step.getSourceElementType() ||
      (base.getNumIndices() == 1 &&
       match(base.getOperand(1), m_OneUse(m_Add(m_Value(), m_Value())))))
    return {};
  Indices indices(base.indices());
  bool endsInSequence = false;
  for (gep_type_iterator level = gep_type_begin(base); level != gep_type_end(base); ++level)
    endsInSequence = level.isSequential();
  if (!match(step.getOperand(1), m_Zero())) {
    if (!endsInSequence || !match(indices.back(), m_Zero()))
      return {};
    indices.back() = step.getOperand(1);
  }
  append_range(indices, drop_begin(step.indices()));
  return indices;
}

GetElementPtrInst *mergeWithBase(GetElementPtrInst &step) {
  auto *base = dyn_cast<GetElementPtrInst>(step.getPointerOperand());
  if (base == nullptr || !base->hasIndices() ||
      (step.hasAllZeroIndices() && !base->hasAllZeroIndices() && !base->hasOneUse()))
    return &step;
  Indices indices = sumOfConstants(*base, step);
  if (indices.empty())
    indices = concatenation(*base, step);
  if (indices.empty())
    return &step;
  GetElementPtrInst *merged =
      replace(step, base->getSourceElementType(), base->getPointerOperand(), indices,
              base->getNoWrapFlags().intersectForOffsetAdd(step.getNoWrapFlags()));
  eraseIfUnused(base);
  return merged;
}

// The number type that all users of the step load or store.
Type *accessedType(GetElementPtrInst &step) {
  Type *type = nullptr;
  for (User *user : step.users()) {
    if (getLoadStorePointerOperand(user) != &step ||
        (type != nullptr && type != getLoadStoreType(user)))
      return nullptr;
    type = getLoadStoreType(user);
  }
  return type != nullptr && (type->isIntegerTy() || type->isFloatingPointTy()) ? type : nullptr;
}

// `index` / `ratio`, where that is exact and costs nothing.
Value *divide(Value *index, int64_t ratio, GetElementPtrInst &step) {
  if (ratio == 1)
    return index;
  const APInt *constant = nullptr;
  if (match(index, m_APInt(constant)))
    return constant->srem(ratio) == 0 ? ConstantInt::get(index->getType(), constant->sdiv(ratio))
                                      : nullptr;
  Value *factor = nullptr;
  if (match(index, m_NSWShl(m_Value(factor), m_SpecificInt(Log2_64(ratio)))) &&
      isPowerOf2_64(ratio))
    return factor;
  if (!match(index, m_OneUse(m_NSWMul(m_Value(factor), m_APInt(constant)))) ||
      constant->srem(ratio) != 0)
    return nullptr;
  Value *product = IRBuilder<>(&step).CreateNSWMul(
      factor, ConstantInt::get(index->getType(), constant->sdiv(ratio)));
  product->takeName(index);
  return product;
}

GetElementPtrInst *countIn(Type *element, GetElementPtrInst &step) {
  int64_t from = sizeOf(step.getSourceElementType(), step.getDataLayout());
  int64_t to = sizeOf(element, step.getDataLayout());
  if (element == step.getSourceElementType() || from == 0 || to == 0 || to % from != 0 ||
      !all_of(drop_begin(step.indices()), [](Value *index) { return match(index, m_Zero()); }))
    return &step;
  Value *index = divide(step.getOperand(1), to / from, step);
  if (index == nullptr)
    return &step;
  return replace(step, element, step.getPointerOperand(), index,
                 step.getNoWrapFlags().withoutNoUnsignedWrap());
}

// p[i + 1] is one step after p[i], which neighbouring accesses can share.
GetElementPtrInst *splitOffConstant(GetElementPtrInst &step) {
  Value *index = step.getOperand(1);
  Value *variable = nullptr;
  ConstantInt *constant = nullptr;
  if (step.getNumIndices() != 1 ||
      !match(index,
             m_OneUse(m_SExt(m_OneUse(m_NSWAddLike(m_Value(variable), m_ConstantInt(constant)))))))
    return &step;
  IRBuilder<> builder(&step);
  Type *element = step.getSourceElementType();
  Value *base = builder.CreateGEP(element, step.getPointerOperand(),
                                  builder.CreateSExt(variable, index->getType()));
  return replace(step, element, base, builder.CreateSExt(constant, index->getType()),
                 GEPNoWrapFlags::none());
}

void simplify(GetElementPtrInst *step) {
  widenConstantIndices(*step);
  step = splitOffConstant(*step);
  step = mergeWithBase(*step);
  if (Type *accessed = accessedType(*step); accessed != nullptr && !step->hasAllZeroIndices())
    step = countIn(accessed, *step);

  if (step->getNumIndices() == 1 && step->hasAllZeroIndices()) {
    step->replaceAllUsesWith(step->getPointerOperand());
    step->eraseFromParent();
    return;
  }
  SimplifyQuery query(step->getDataLayout(), step);
  if (step->hasNoUnsignedSignedWrap() &&
      all_of(step->indices(), [&](Value *index) { return isKnownNonNegative(index, query); }))
    step->setNoWrapFlags(step->getNoWrapFlags() | GEPNoWrapFlags::noUnsignedWrap());
}

} // namespace

void simplifyTypedAddresses(Function &function) {
  // Bases come first, so only steps that were seen already are erased.
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : make_early_inc_range(*block))
      if (auto *step = dyn_cast<GetElementPtrInst>(&instruction);
          step != nullptr && step->hasIndices() && step->getType()->isPointerTy())
        simplify(step);
}

void countInElementsOfBase(GetElementPtrInst &step) {
  auto *base = dyn_cast<GetElementPtrInst>(step.getPointerOperand());
  if (base != nullptr && base->getNumIndices() == 1 && step.getNumIndices() == 1 &&
      step.getSourceElementType()->isIntegerTy(8) && step.hasAllConstantIndices())
    countIn(base->getSourceElementType(), step);
}

} // namespace postlink::passes::esimd
