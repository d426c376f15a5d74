#include "passes/optimize/spirv_limits.h"

#include <llvm/ADT/SetOperations.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace postlink::passes {
namespace {

bool isStandard(const Type *type) {
  if (const auto *vector = dyn_cast<FixedVectorType>(type))
    return is_contained({2U, 3U, 4U, 8U, 16U}, vector->getNumElements()) &&
           !vector->getElementType()->isPointerTy() && isStandard(vector->getElementType());
  return !type->isIntegerTy() || is_contained({1U, 8U, 16U, 32U, 64U}, type->getIntegerBitWidth());
}

// Those that the passes introduce and that DPC++'s translator accepts.
bool isTranslatable(Intrinsic::ID id) {
  constexpr std::array known{Intrinsic::abs,
                             Intrinsic::assume,
                             Intrinsic::bswap,
                             Intrinsic::copysign,
                             Intrinsic::ctlz,
                             Intrinsic::ctpop,
                             Intrinsic::cttz,
                             Intrinsic::experimental_noalias_scope_decl,
                             Intrinsic::fabs,
                             Intrinsic::fshl,
                             Intrinsic::fshr,
                             Intrinsic::lifetime_end,
                             Intrinsic::lifetime_start,
                             Intrinsic::maxnum,
                             Intrinsic::memcpy,
                             Intrinsic::memset,
                             Intrinsic::minnum,
                             Intrinsic::smax,
                             Intrinsic::smin,
                             Intrinsic::uadd_sat,
                             Intrinsic::umax,
                             Intrinsic::umin,
                             Intrinsic::usub_sat};
  return is_contained(known, id);
}

DenseSet<uint64_t> specConstantsOf(const Module &module) {
  DenseSet<uint64_t> ids;
  for (const Function &function : module)
    if (function.getName().starts_with("_Z20__spirv_SpecConstant"))
      for (const User *user : function.users())
        if (const auto *id = dyn_cast<ConstantInt>(user->getOperand(0)))
          ids.insert(id->getZExtValue());
  return ids;
}

} // namespace

void SpirvLimits::Extras::addFrom(const Function &function) {
  auto addType = [&](const Value *value) {
    if (!isStandard(value->getType()))
      types.insert(value->getType());
  };
  for (const Instruction &instruction : instructions(function)) {
    addType(&instruction);
    for_each(instruction.operand_values(), addType);
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction);
        call != nullptr && !isTranslatable(call->getIntrinsicID()))
      intrinsics.insert(call->getIntrinsicID());
  }
}

SpirvLimits::SpirvLimits(const Module &input) : specConstants_(specConstantsOf(input)) {
  for (const Function &function : input)
    allowed_.addFrom(function);
}

bool SpirvLimits::areExceededBy(const Function &function) const {
  Extras needed;
  needed.addFrom(function);
  return !set_is_subset(needed.types, allowed_.types) ||
         !set_is_subset(needed.intrinsics, allowed_.intrinsics);
}

bool SpirvLimits::keepsSpecConstants(const Module &output) const {
  return set_is_subset(specConstants_, specConstantsOf(output));
}

} // namespace postlink::passes
