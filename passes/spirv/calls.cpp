// Calls of functions, builtins and intrinsics.
#include "passes/spirv/function_writer.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/TypedPointerType.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

spv::Capability getAtomicCapability(const CallInst &call, Word opcode) {
  Type *type = opcode == spv::OpAtomicStore ? call.getArgOperand(3)->getType() : call.getType();
  if (type->isVectorTy())
    decline("atomic operation on a vector");
  if (opcode == spv::OpAtomicFAddEXT)
    return type->isHalfTy()    ? spv::CapabilityAtomicFloat16AddEXT
           : type->isFloatTy() ? spv::CapabilityAtomicFloat32AddEXT
                               : spv::CapabilityAtomicFloat64AddEXT;
  if (opcode == spv::OpAtomicFMinEXT || opcode == spv::OpAtomicFMaxEXT)
    return type->isHalfTy()    ? spv::CapabilityAtomicFloat16MinMaxEXT
           : type->isFloatTy() ? spv::CapabilityAtomicFloat32MinMaxEXT
                               : spv::CapabilityAtomicFloat64MinMaxEXT;
  return type->isIntegerTy(64) ? spv::CapabilityInt64Atomics : spv::CapabilityKernel;
}

Type *getBooleanType(const Value &value) {
  return value.getType()->getWithNewType(Type::getInt1Ty(value.getContext()));
}

} // namespace

Operands FunctionWriter::getArguments(CallInst &call, const Builtin &builtin) {
  unsigned count = builtin.operandCount == allArguments ? call.arg_size() : builtin.operandCount;
  Operands operands;
  for (unsigned index = 0; index < count; ++index)
    operands.push_back(index == builtin.literalIndex && index != noLiteral
                           ? encodeScalar(*call.getArgOperand(index))[0]
                           : getOperand(call, index));
  return operands;
}

Id FunctionWriter::writeFunctionCall(CallInst &call) {
  const FunctionSymbol &callee = state_.symbols.getFunction(*call.getCalledFunction());
  symbol_->callees.insert(&callee);
  Operands operands{callee.id};
  for (Value *argument : call.args())
    operands.push_back(getValue(*argument));
  return emitResult(call, spv::OpFunctionCall, callee.returnType, operands);
}

Id FunctionWriter::writeBuiltin(CallInst &call, const Callee &callee) {
  const Builtin &builtin = *callee.builtin;
  if (builtin.form == CallForm::Extended) {
    if (builtin.name == "printf" &&
        call.getArgOperand(0)->getType()->getPointerAddressSpace() != ReadOnly)
      decline("printf with a format outside the constant address space");
    bool approximates = builtin.approximateOpcode != 0 && call.hasApproxFunc() &&
                        call.getType()->getScalarType()->isFloatTy();
    Id type = getType(call);
    Operands operands{state_.openClSet, approximates ? builtin.approximateOpcode : builtin.opcode};
    operands.append(getArguments(call, builtin));
    return emitResult(call, spv::OpExtInst, type, operands);
  }
  if (call.getType()->isVoidTy()) {
    emit(spv::Op(builtin.opcode), getArguments(call, builtin));
    return 0;
  }
  Id type = getType(call);
  Id id = emitResult(call, spv::Op(builtin.opcode), type, getArguments(call, builtin));
  if (callee.saturates)
    binary_.decorate(id, spv::DecorationSaturatedConversion);
  if (callee.rounding)
    binary_.decorate(id, spv::DecorationFPRoundingMode, {*callee.rounding});
  return id;
}

// True is 1 in a scalar and -1 in a vector, as in OpenCL C.
Id FunctionWriter::writePredicate(CallInst &call, const Builtin &builtin) {
  Type *type = call.getType();
  Id boolean = types_.getType(getBooleanType(call));
  Operands operands = getArguments(call, builtin);
  if (type->isIntOrIntVectorTy(1))
    return emitResult(call, spv::Op(builtin.opcode), boolean, operands);
  if (!type->isIntOrIntVectorTy() || (!type->isVectorTy() && !type->isIntegerTy(32)))
    decline("builtin '__spirv_" + builtin.name + "' with an unusual return type");
  Id condition = emitTemporary(spv::Op(builtin.opcode), boolean, operands);
  Id falseValue = types_.getConstant(*Constant::getNullValue(type));
  Id trueValue = types_.getConstant(type->isVectorTy() ? *Constant::getAllOnesValue(type)
                                                       : *ConstantInt::get(type, 1));
  return emitResult(call, spv::OpSelect, getType(call), {condition, trueValue, falseValue});
}

Id FunctionWriter::writeSaturating(CallInst &call, spv::Op opcode) {
  bool adds = opcode == spv::OpIAdd;
  Constant &limit =
      *(adds ? Constant::getAllOnesValue(call.getType()) : Constant::getNullValue(call.getType()));
  Id type = getType(call);
  Id left = getOperand(call, 0);
  Id right = getOperand(call, 1);
  if (adds)
    getValue(limit);
  Id wrapped = emitTemporary(opcode, type, {left, right});
  Id isExact = emitTemporary(spv::OpUGreaterThan, types_.getType(getBooleanType(call)),
                             {adds ? wrapped : left, adds ? left : right});
  return emitResult(call, spv::OpSelect, type, {isExact, wrapped, getValue(limit)});
}

Id FunctionWriter::writeSpecConstant(CallInst &call) {
  Operands value = encodeScalar(*call.getArgOperand(1));
  spv::Op opcode = spv::OpSpecConstant;
  if (call.getType()->isIntegerTy(1))
    opcode = value.pop_back_val() != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse;
  else if (call.getType() != call.getArgOperand(1)->getType())
    decline("specialization constant whose default has another type");
  getType(call);
  Id id = types_.addConstant(opcode, call.getType(), value, defineResult(call));
  binary_.requireMinorVersion(1);
  binary_.decorate(id, spv::DecorationSpecId, {encodeScalar(*call.getArgOperand(0))[0]});
  return id;
}

Id FunctionWriter::writeSpecComposite(CallInst &call) {
  getType(call);
  Operands members;
  for (Value *member : call.args()) {
    auto *inner = dyn_cast<CallInst>(member);
    if (!isa<ConstantData>(member) &&
        (inner == nullptr || !results_.contains(inner) ||
         !is_contained({CallForm::SpecConstant, CallForm::SpecComposite},
                       state_.callees.getCallee(*inner).builtin->form)))
      decline("specialization constant with a member that is not a constant");
    members.push_back(getValue(*member));
  }
  return types_.addConstant(spv::OpSpecConstantComposite, call.getType(), members,
                            defineResult(call));
}

Operands FunctionWriter::getMemoryOperands(MemIntrinsic &call) {
  Operands operands{call.isVolatile() ? spv::MemoryAccessVolatileMask : spv::MemoryAccessMaskNone};
  MaybeAlign destination = call.getDestAlign();
  if (!destination)
    return operands;
  operands[0] |= spv::MemoryAccessAlignedMask;
  operands.push_back(destination->value());
  if (auto *copy = dyn_cast<MemCpyInst>(&call);
      copy != nullptr && copy->getSourceAlign() != destination) {
    if (!copy->getSourceAlign())
      decline("intrinsic 'llvm.memcpy' with an alignment on its destination only");
    binary_.requireMinorVersion(4);
    operands.append({spv::MemoryAccessAlignedMask, Word(copy->getSourceAlign()->value())});
  }
  return operands;
}

// Copies from a new constant variable.
void FunctionWriter::writeMemset(MemSetInst &call) {
  constexpr uint64_t maxElementCount = 0xffff;
  uint64_t length = cast<ConstantInt>(call.getLength())->getZExtValue();
  auto *byte = dyn_cast<ConstantInt>(call.getValue());
  if (byte == nullptr || length == 0 || (!byte->isZero() && length > maxElementCount))
    decline("intrinsic 'llvm.memset' with an undefined value, or of " + Twine(length) + " bytes");
  Type *array = ArrayType::get(byte->getType(), length);
  types_.getType(array);
  Id initializer = byte->isZero() ? types_.addConstant(spv::OpConstantNull, array)
                                  : types_.addConstant(spv::OpConstantComposite, array,
                                                       Operands(length, getValue(*byte)));
  Id variableType = types_.getType(TypedPointerType::get(array, ReadOnly));
  Id variable = binary_.allocateId();
  binary_.addGlobal(GlobalGroup::OtherValue, spv::OpVariable, variableType, variable,
                    {spv::StorageClassUniformConstant, initializer}, true);
  binary_.decorate(variable, spv::DecorationConstant);
  Operands access = getMemoryOperands(call);
  if (access[0] == spv::MemoryAccessAlignedMask)
    binary_.decorate(variable, spv::DecorationAlignment, {access[1]});

  Id source = emitTemporary(
      spv::OpBitcast, types_.getType(TypedPointerType::get(byte->getType(), ReadOnly)), {variable});
  Constant *size = ConstantInt::get(Type::getInt64Ty(call.getContext()), length);
  emit(spv::OpCopyMemorySized, {getValue(*call.getRawDest()), source, getValue(*size)}, access);
}

void FunctionWriter::writeLifetime(CallInst &call, spv::Op opcode) {
  if (call.getArgOperand(1)->getType()->getPointerAddressSpace() != Private)
    decline("lifetime marker outside the private address space");
  const auto *size = cast<ConstantInt>(call.getArgOperand(0));
  emit(opcode, {getOperand(call, 1), size->isMinusOne() ? 0 : Word(size->getZExtValue())});
}

Id FunctionWriter::writeCall(CallInst &call) {
  const Callee &callee = state_.callees.getCallee(call);
  const Builtin &builtin = *callee.builtin;
  binary_.require(builtin.form == CallForm::Atomic ? getAtomicCapability(call, builtin.opcode)
                                                   : builtin.capability);
  switch (builtin.form) {
  case CallForm::Function:
    return writeFunctionCall(call);
  case CallForm::Instruction:
  case CallForm::Extended:
  case CallForm::Atomic:
  case CallForm::PointerCast:
    return writeBuiltin(call, callee);
  case CallForm::Predicate:
    return writePredicate(call, builtin);
  case CallForm::SpecConstant:
    return writeSpecConstant(call);
  case CallForm::SpecComposite:
    return writeSpecComposite(call);
  case CallForm::MinMax: {
    Operands operands = getArguments(call, builtin);
    Id condition =
        emitTemporary(spv::Op(builtin.opcode), types_.getType(getBooleanType(call)), operands);
    return emitResult(call, spv::OpSelect, getType(call), {condition, operands[0], operands[1]});
  }
  case CallForm::Saturating:
    return writeSaturating(call, spv::Op(builtin.opcode));
  case CallForm::MemoryCopy:
    emit(spv::OpCopyMemorySized, {getOperand(call, 0), getOperand(call, 1), getOperand(call, 2)},
         getMemoryOperands(cast<MemIntrinsic>(call)));
    return 0;
  case CallForm::MemorySet:
    writeMemset(cast<MemSetInst>(call));
    return 0;
  case CallForm::Lifetime:
    writeLifetime(call, spv::Op(builtin.opcode));
    return 0;
  case CallForm::Ignored:
    return 0;
  case CallForm::Lowered:
    break;
  }
  decline("intrinsic 'llvm." + builtin.name + "'");
}

} // namespace postlink::passes::spirv
