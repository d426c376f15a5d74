#include "passes/spirv/intrinsic_expansion.h"

#include "passes/spirv/unsupported.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LowerMemIntrinsics.h>

using namespace llvm;

// The names of blocks and values below reach the binary.
namespace postlink::passes::spirv {
namespace {

constexpr StringLiteral helperPrefix = "spirv.";

void defineMemset(Function &helper, const MemSetInst &call) {
  constexpr StringLiteral argumentNames[] = {"dest", "val", "len", "isvolatile"};
  for (auto [argument, name] : zip(helper.args(), argumentNames))
    argument.setName(name);
  IRBuilder<> builder(BasicBlock::Create(helper.getContext(), "entry", &helper));
  CallInst *inner = builder.CreateMemSet(helper.getArg(0), helper.getArg(1), helper.getArg(2),
                                         call.getDestAlign(), call.isVolatile());
  builder.CreateRetVoid();
  expandMemSetAsLoop(cast<MemSetInst>(inner));
  inner->eraseFromParent();
}

// Shifts each byte to its destination, masks the inner ones, and combines them pairwise.
void defineByteSwap(Function &helper) {
  Value *input = helper.getArg(0);
  unsigned bitWidth = input->getType()->getScalarSizeInBits();
  if (!input->getType()->isIntegerTy() || !is_contained({16U, 32U, 64U}, bitWidth))
    decline("intrinsic 'llvm.bswap' on a vector or an unusual integer");
  IRBuilder<> builder(BasicBlock::Create(helper.getContext(), "entry", &helper));
  unsigned byteCount = bitWidth / 8;
  SmallVector<Value *, 8> parts;
  for (unsigned byte = byteCount; byte > 0; --byte) {
    int distance = 8 * (2 * int(byte) - int(byteCount) - 1);
    parts.push_back(distance > 0 ? builder.CreateShl(input, distance, "bswap." + Twine(byte))
                                 : builder.CreateLShr(input, -distance, "bswap." + Twine(byte)));
  }
  for (unsigned byte = byteCount - 1; byte > 1; --byte) {
    Value *&part = parts[byteCount - byte];
    part = builder.CreateAnd(part, uint64_t(0xff) << 8 * (byte - 1), "bswap.and" + Twine(byte));
  }
  for (unsigned index = 0; index + 1 < parts.size(); index += 2)
    parts.push_back(
        builder.CreateOr(parts[index], parts[index + 1], "bswap.or" + Twine(index / 2 + 1)));
  parts.back()->setName("bswap.i" + Twine(bitWidth));
  builder.CreateRet(parts.back());
}

void defineFunnelShift(Function &helper, bool shiftsLeft) {
  IRBuilder<> builder(BasicBlock::Create(helper.getContext(), "rotate", &helper));
  Type *type = helper.getReturnType();
  Value *bitWidth = ConstantInt::get(type, type->getScalarSizeInBits());
  auto shiftInput = [&](bool isHighPart, Value *amount) {
    return isHighPart ? builder.CreateShl(helper.getArg(0), amount)
                      : builder.CreateLShr(helper.getArg(1), amount);
  };
  Value *amount = builder.CreateURem(helper.getArg(2), bitWidth);
  Value *first = shiftInput(shiftsLeft, amount);
  Value *second = shiftInput(!shiftsLeft, builder.CreateSub(bitWidth, amount));
  builder.CreateRet(builder.CreateOr(first, second));
}

void copyThroughTemporary(MemMoveInst &call, ConstantInt &length) {
  IRBuilder<> builder(&call);
  builder.SetInsertPointPastAllocas(call.getFunction());
  AllocaInst *temporary =
      builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), length.getZExtValue()));
  MaybeAlign alignment = call.getSourceAlign();
  if (alignment)
    temporary->setAlignment(*alignment);
  builder.SetInsertPoint(&call);
  builder.CreateLifetimeStart(temporary);
  builder.CreateMemCpy(temporary, alignment, call.getRawSource(), alignment, &length,
                       call.isVolatile());
  builder.CreateMemCpy(call.getRawDest(), call.getDestAlign(), temporary, alignment, &length,
                       call.isVolatile());
  builder.CreateLifetimeEnd(temporary);
}

} // namespace

bool isHelper(const Function &function) { return function.getName().starts_with(helperPrefix); }

void redirectToHelper(IntrinsicInst &call) {
  Intrinsic::ID intrinsic = call.getIntrinsicID();
  auto *memset = dyn_cast<MemSetInst>(&call);
  if (memset != nullptr
          ? isa<Constant>(memset->getValue()) && isa<ConstantInt>(memset->getLength())
          : !is_contained({Intrinsic::bswap, Intrinsic::fshl, Intrinsic::fshr}, intrinsic))
    return;
  std::string name = call.getCalledFunction()->getName().str();
  std::ranges::replace(name, '.', '_');
  name = (helperPrefix + name + (call.isVolatile() ? ".volatile" : "")).str();

  auto &helper = *cast<Function>(
      call.getModule()->getOrInsertFunction(name, call.getFunctionType()).getCallee());
  if (helper.isDeclaration()) {
    if (memset != nullptr)
      defineMemset(helper, *memset);
    else if (intrinsic == Intrinsic::bswap)
      defineByteSwap(helper);
    else
      defineFunnelShift(helper, intrinsic == Intrinsic::fshl);
  }
  call.setCalledFunction(&helper);
}

SmallPtrSet<Function *, 4> findMemmoveCallers(Module &module) {
  SmallPtrSet<Function *, 4> callers;
  for (Function &function : module)
    if (function.getIntrinsicID() == Intrinsic::memmove)
      for (User *call : function.users())
        callers.insert(cast<Instruction>(call)->getFunction());
  return callers;
}

void expandMemmoves(Function &function) {
  SmallVector<MemMoveInst *, 4> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<MemMoveInst>(&instruction))
      calls.push_back(call);
  // The translator takes each declaration's calls from last to first.
  for (Function &declaration : *function.getParent()) {
    if (declaration.getIntrinsicID() != Intrinsic::memmove)
      continue;
    for (MemMoveInst *&call : reverse(calls)) {
      if (call == nullptr || call->getCalledFunction() != &declaration)
        continue;
      if (auto *length = dyn_cast<ConstantInt>(call->getLength()))
        copyThroughTemporary(*call, *length);
      else if (call->getSourceAddressSpace() != call->getDestAddressSpace() ||
               !expandMemMoveAsLoop(call, TargetTransformInfo(function.getDataLayout())))
        decline("intrinsic 'llvm.memmove' of variable length between address spaces");
      std::exchange(call, nullptr)->eraseFromParent();
    }
  }
}

} // namespace postlink::passes::spirv
