#include "passes/esimd/ordinary_code.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// The type that a scalar bfloat16 conversion of the device library reads; otherwise null.
Type *convertedType(const CallInst &call) {
  if (call.arg_size() != 1 || !call.getArgOperand(0)->getType()->isPointerTy() ||
      call.getType()->isVoidTy())
    return nullptr;
  StringRef callee = call.getCalledOperand()->getName();
  if (callee == "__devicelib_ConvertFToBF16INTEL")
    return Type::getFloatTy(call.getContext());
  if (callee == "__devicelib_ConvertBF16ToFINTEL")
    return Type::getInt16Ty(call.getContext());
  return nullptr;
}

// The back end converts vectors of floats only to 32 bits and more.
Value *emitWideConversion(Instruction &conversion) {
  Type *type = conversion.getType();
  unsigned widest = isa<FPToUIInst>(conversion) ? 32 : 31;
  if (!isa<FixedVectorType>(type) || type->getScalarSizeInBits() > widest)
    return nullptr;
  IRBuilder<> builder(&conversion);
  Value *wide = builder.CreateCast(cast<CastInst>(conversion).getOpcode(), conversion.getOperand(0),
                                   type->getWithNewBitWidth(32));
  return builder.CreateTrunc(wide, type);
}

// To ESIMD code, a sub-group is one work-item.
Value *foldSubGroupQuery(LoadInst &load) {
  Value *address = load.getPointerOperand();
  if (auto *expression = dyn_cast<ConstantExpr>(address))
    address = expression->getOperand(0);
  StringRef name = isa<GlobalVariable>(address) ? address->getName() : "";
  if (!name.consume_front("__spirv_BuiltInSubgroup") || !load.getType()->isIntegerTy())
    return nullptr;
  if (name == "LocalInvocationId")
    return ConstantInt::get(load.getType(), 0);
  return name == "Size" || name == "MaxSize" ? ConstantInt::get(load.getType(), 1) : nullptr;
}

} // namespace

Value *emitSubstitute(Instruction &instruction) {
  if (isa<FPToUIInst, FPToSIInst>(instruction))
    return emitWideConversion(instruction);
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return foldSubGroupQuery(*load);
  if (auto *call = dyn_cast<IntrinsicInst>(&instruction);
      call != nullptr && call->getIntrinsicID() == Intrinsic::fmuladd) {
    IRBuilder<> builder(call);
    return builder.CreateFAdd(builder.CreateFMul(call->getArgOperand(0), call->getArgOperand(1)),
                              call->getArgOperand(2));
  }
  return nullptr;
}

bool hasNativeConversion(const CallInst &call) { return convertedType(call) != nullptr; }

Value *emitNativeConversion(CallInst &call) {
  IRBuilder<> builder(&call);
  Value *operand = builder.CreateLoad(convertedType(call), call.getArgOperand(0));
  FunctionType *signature = FunctionType::get(call.getType(), operand->getType(), false);
  std::string name = "__spirv_" + call.getCalledOperand()->getName().rsplit('_').second.str();
  Function *native = call.getModule()->getFunction(name);
  if (native == nullptr) {
    native = Function::Create(signature, GlobalValue::ExternalLinkage, name, call.getModule());
    native->setDoesNotThrow();
    native->setConvergent();
    native->setDSOLocal(true);
    native->setCallingConv(CallingConv::SPIR_FUNC);
  }
  return builder.CreateCall(signature, native, operand, call.getName() + ".esimd");
}

} // namespace postlink::passes::esimd
