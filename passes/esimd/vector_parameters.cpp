#include "passes/esimd/vector_parameters.h"

#include "passes/esimd/queries.h"
#include "passes/optimize/signature.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>

#include <deque>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// A pointer parameter that can carry its vector in a register.
struct Promotion {
  unsigned index;
  Type *vector;
  // The function writes the vector (sret); otherwise it reads it.
  bool isResult;
};

// Null unless `uses` is exactly one load or store of a whole vector.
Type *getSoleAccessType(ArrayRef<Use *> uses) {
  bool isAccess =
      uses.size() == 1 && (isa<LoadInst>(uses.front()->getUser()) || storesThrough(*uses.front()));
  return isAccess ? vectorIn(getLoadStoreType(uses.front()->getUser())) : nullptr;
}

bool isConsistent(ArrayRef<Use *> uses, Type *vector) {
  return is_contained({static_cast<Type *>(nullptr), vector}, getSoleAccessType(uses));
}

// What the function's own body permits.
std::optional<Promotion> proposePromotion(Argument &parameter) {
  if (!parameter.getType()->isPointerTy())
    return std::nullopt;
  SmallVector<Use *, 4> uses = usesOfAddress(parameter);
  bool isResult = parameter.hasStructRetAttr();
  Type *vector = isResult ? vectorIn(parameter.getParamStructRetType()) : getSoleAccessType(uses);
  if (vector == nullptr)
    return std::nullopt;
  bool isPermitted =
      isResult ? parameter.getParent()->getReturnType()->isVoidTy() && isConsistent(uses, vector)
               : isa<LoadInst>(uses.front()->getUser());
  return isPermitted ? std::optional(Promotion{parameter.getArgNo(), vector, isResult})
                     : std::nullopt;
}

// An input must come from a local variable that the caller fills.
bool acceptsPromotion(CallInst &call, const Promotion &promotion) {
  Value *object = call.getArgOperand(promotion.index)->stripPointerCasts();
  SmallVector<Use *, 4> otherUses = usesOfAddress(*object);
  erase_if(otherUses, [&](const Use *use) {
    auto *user = dyn_cast<CallInst>(use->getUser());
    return user != nullptr &&
           (user->getCalledFunction() == call.getCalledFunction() || user->isLifetimeStartOrEnd());
  });
  bool isFilledLocal =
      isa<AllocaInst>(object) && !otherUses.empty() && storesThrough(*otherUses.front());
  return (promotion.isResult || isFilledLocal) && isConsistent(otherUses, promotion.vector);
}

SmallVector<Promotion, 4> findPromotions(Function &function) {
  SmallVector<Promotion, 4> promotions;
  Calls calls = directCalls(function);
  if (function.isDeclaration() || function.isVarArg() || isKernel(function) ||
      !function.hasNUses(calls.size()))
    return promotions;
  for (Argument &parameter : function.args())
    if (std::optional<Promotion> promotion = proposePromotion(parameter);
        promotion &&
        all_of(calls, [&](CallInst *call) { return acceptsPromotion(*call, *promotion); }))
      promotions.push_back(*promotion);
  return promotions;
}

// An sret parameter is still present in this type.
FunctionType &getPromotedType(const Function &function, ArrayRef<Promotion> promotions) {
  Type *result = function.getReturnType();
  SmallVector<Type *, 8> parameters(function.getFunctionType()->params());
  for (const Promotion &promotion : promotions)
    (promotion.isResult ? result : parameters[promotion.index]) = promotion.vector;
  return *FunctionType::get(result, parameters, /*isVarArg=*/false);
}

void returnContentOf(AllocaInst &variable) {
  for (BasicBlock &block : *variable.getFunction()) {
    if (auto *exit = dyn_cast<ReturnInst>(block.getTerminator())) {
      IRBuilder<> builder(exit);
      builder.CreateRet(builder.CreateLoad(variable.getAllocatedType(), &variable));
      exit->eraseFromParent();
    }
  }
}

// The body, which `promoted` has taken from `original`, now addresses local variables.
void bindParameters(Function &original, Function &promoted, ArrayRef<Promotion> promotions) {
  IRBuilder<> builder(&promoted.getEntryBlock(), promoted.getEntryBlock().begin());
  builder.SetCurrentDebugLocation({});
  AllocaInst *result = nullptr;
  for (const Promotion &promotion : promotions) {
    Argument *address = original.getArg(promotion.index);
    AllocaInst *variable = builder.CreateAlloca(promotion.vector);
    address->replaceAllUsesWith(builder.CreateAddrSpaceCast(variable, address->getType()));
    if (promotion.isResult)
      result = variable;
    else
      builder.CreateAlignedStore(promoted.getArg(promotion.index), variable, variable->getAlign());
    promoted.removeParamAttrs(
        promotion.index, AttributeMask(promoted.getAttributes().getParamAttrs(promotion.index)));
  }
  for (auto [before, after] : zip_equal(original.args(), promoted.args()))
    if (before.getType() == after.getType())
      before.replaceAllUsesWith(&after);
  if (result != nullptr)
    returnContentOf(*result);
}

// The caller takes over the accesses through the promoted pointers.
void moveAccessesToCaller(CallInst &call, Function &promoted, ArrayRef<Promotion> promotions) {
  call.mutateFunctionType(promoted.getFunctionType());
  call.setCalledOperand(&promoted);
  // These describe a call with pointers, and one without a result.
  call.setAttributes({});
  call.dropUnknownNonDebugMetadata();
  // DPC++ gives no name to the result, and SPIR-V keeps names.
  call.setName("");
  IRBuilder<> builder(&call);
  for (const Promotion &promotion : promotions) {
    Value *address = call.getArgOperand(promotion.index);
    if (promotion.isResult)
      builder.CreateStore(&call, address)->moveAfter(&call);
    else
      call.setArgOperand(promotion.index, builder.CreateLoad(promotion.vector, address));
  }
}

// Returns the replacement, which is the module's last function.
Function &promote(Function &function, ArrayRef<Promotion> promotions) {
  Module &module = *function.getParent();
  Function &promoted = moveToType(function, getPromotedType(function, promotions));
  promoted.setComdat(nullptr);
  module.getFunctionList().splice(module.end(), module.getFunctionList(), &promoted);
  bindParameters(function, promoted, promotions);
  for (CallInst *call : directCalls(function))
    moveAccessesToCaller(*call, promoted, promotions);
  function.eraseFromParent();

  SmallBitVector unused(promoted.arg_size());
  for (const Promotion &promotion : promotions)
    unused[promotion.index] = promotion.isResult;
  if (unused.any())
    removeParameters(promoted, unused);
  return module.getFunctionList().back();
}

} // namespace

void passVectorsByValue(Module &module) {
  auto functions = make_pointer_range(module);
  std::deque<Function *> pending(functions.begin(), functions.end());
  for (; !pending.empty(); pending.pop_front())
    // A function is examined again, since its promoted callees may have left it a plain load.
    if (SmallVector<Promotion, 4> promotions = findPromotions(*pending.front());
        !promotions.empty())
      pending.push_back(&promote(*pending.front(), promotions));
}

} // namespace postlink::passes::esimd
