#include "passes/lower/joint_matrix.h"

#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// The matrix type, if `type` is a struct that starts with one.
Type *wrappedMatrix(Type *type) {
  auto *wrapper = dyn_cast<StructType>(type);
  if (wrapper == nullptr || wrapper->getNumElements() == 0)
    return nullptr;
  auto *matrix = dyn_cast<TargetExtType>(wrapper->getElementType(0));
  return matrix != nullptr && matrix->getName() == "spirv.CooperativeMatrixKHR" ? matrix : nullptr;
}

// `type` with the matrix in place of its wrapper, through any arrays; null if it has no wrapper.
Type *unwrapped(Type *type) {
  auto *array = dyn_cast<ArrayType>(type);
  if (array == nullptr)
    return wrappedMatrix(type);
  Type *element = unwrapped(array->getElementType());
  return element != nullptr ? ArrayType::get(element, array->getNumElements()) : nullptr;
}

struct AddressPath {
  AllocaInst *base = nullptr;
  GetElementPtrInst *lastStep = nullptr;
};

AddressPath trace(Value *address) {
  AddressPath path;
  // Unreachable code may form a cycle.
  SmallPtrSet<Value *, 4> seen;
  while (address != nullptr && seen.insert(address).second) {
    if (path.lastStep == nullptr)
      path.lastStep = dyn_cast<GetElementPtrInst>(address);
    path.base = dyn_cast<AllocaInst>(address);
    if (isa<GEPOperator, BitCastOperator, AddrSpaceCastOperator>(address))
      address = cast<User>(address)->getOperand(0);
    else if (auto *call = dyn_cast<CallBase>(address))
      address = call->getReturnedArgOperand();
  }
  return path;
}

bool lowerAccessChain(CallInst &chain) {
  // Element types such as bfloat16 are structs, so a step to their only member follows.
  if (auto *step = dyn_cast_or_null<GetElementPtrInst>(chain.getUniqueUndroppableUser());
      step != nullptr && step->hasAllZeroIndices()) {
    step->replaceAllUsesWith(&chain);
    step->eraseFromParent();
  }
  if (chain.use_empty()) {
    chain.eraseFromParent();
    return false;
  }

  AddressPath path = trace(chain.getArgOperand(0));
  if (path.base == nullptr)
    return false;
  Type *storage = unwrapped(path.base->getAllocatedType());
  if (storage != nullptr) {
    IRBuilder<> builder(&chain);
    builder.SetInsertPointPastAllocas(chain.getFunction());
    AllocaInst *matrix = builder.CreateAlloca(storage);
    matrix->takeName(path.base);
    path.base->replaceAllUsesWith(matrix);
    path.base->eraseFromParent();
  } else {
    Type *element = path.base->getAllocatedType();
    while (element->isArrayTy())
      element = element->getArrayElementType();
    if (element->isStructTy())
      return false;
  }

  if (path.lastStep == nullptr || wrappedMatrix(path.lastStep->getResultElementType()) == nullptr)
    return storage != nullptr;
  IRBuilder<> builder(&chain);
  chain.setArgOperand(0, builder.Insert(GetElementPtrInst::CreateInBounds(
                             path.lastStep->getResultElementType(), chain.getArgOperand(0),
                             {builder.getInt64(0), builder.getInt32(0)})));
  return true;
}

StoreInst *storeBefore(LoadInst &load) {
  for (Instruction *earlier = load.getPrevNode(); earlier != nullptr;
       earlier = earlier->getPrevNode())
    if (auto *store = dyn_cast<StoreInst>(earlier);
        store != nullptr && store->getPointerOperand() == load.getPointerOperand())
      return store;
  return nullptr;
}

bool foldLayouts(Function &conversion) {
  // Users come before what they use. A shared slot is listed again by each of its calls.
  SmallVector<WeakVH, 8> spent;
  for (CallInst *call : callsUsing(conversion)) {
    auto *load = call->arg_empty() ? nullptr : dyn_cast<LoadInst>(call->getArgOperand(0));
    StoreInst *store = load != nullptr ? storeBefore(*load) : nullptr;
    if (store == nullptr || !isa<ConstantInt>(store->getValueOperand()) ||
        !isa<Instruction>(load->getPointerOperand()))
      continue;
    call->replaceAllUsesWith(store->getValueOperand());
    spent.append({call, store, load, load->getPointerOperand()});
    if (auto *cast = dyn_cast<AddrSpaceCastInst>(load->getPointerOperand());
        cast != nullptr && isa<AllocaInst>(cast->getPointerOperand()))
      spent.push_back(cast->getPointerOperand());
  }
  for (Value *value : spent)
    if (value != nullptr && value->use_empty())
      cast<Instruction>(value)->eraseFromParent();

  if (conversion.use_empty())
    conversion.eraseFromParent();
  return !spent.empty();
}

} // namespace

bool lowerJointMatrices(Module &module) {
  bool changed = false;
  for (Function &function : make_early_inc_range(module)) {
    if (!function.isDeclaration() && function.getName() == "joint_matrix_layout_to_spv")
      changed |= foldLayouts(function);
    else if (function.isDeclaration() && function.getName().starts_with("_Z19__spirv_AccessChain"))
      for (CallInst *call : callsUsing(function))
        changed |= !call->arg_empty() && lowerAccessChain(*call);
  }
  return changed;
}

} // namespace postlink::passes
