#include "passes/spirv/types.h"

#include "passes/spirv/type_terms.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/TypedPointerType.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

[[noreturn]] void declineType(Type *type) {
  std::string text;
  raw_string_ostream out(text);
  type->print(out, false, true);
  decline("type '" + text + "'");
}

} // namespace

spv::StorageClass getStorageClass(unsigned addressSpace) {
  constexpr spv::StorageClass classes[] = {
      spv::StorageClassFunction, spv::StorageClassCrossWorkgroup, spv::StorageClassUniformConstant,
      spv::StorageClassWorkgroup, spv::StorageClassGeneric};
  if (addressSpace >= std::size(classes))
    decline("address space " + Twine(addressSpace));
  return classes[addressSpace];
}

Operands encodeScalar(const Value &value) {
  if (!isa<ConstantInt, ConstantFP>(value) || value.getType()->isVectorTy())
    decline("operand that must be a scalar constant");
  const auto *integer = dyn_cast<ConstantInt>(&value);
  APInt bits = integer != nullptr ? integer->getValue()
                                  : cast<ConstantFP>(value).getValueAPF().bitcastToAPInt();
  if (bits.getBitWidth() > 64)
    declineType(value.getType());
  Operands words{Lo_32(bits.getZExtValue())};
  if (bits.getBitWidth() > 32)
    words.push_back(Hi_32(bits.getZExtValue()));
  return words;
}

Id TypeTable::addType(spv::Op opcode, ArrayRef<Word> operands, bool operandsAreIds) {
  Id id = binary_.allocateId();
  binary_.addGlobal(opcode == spv::OpTypeInt ? GlobalGroup::IntegerType : GlobalGroup::OtherType,
                    opcode, 0, id, operands, operandsAreIds);
  return id;
}

Id TypeTable::declareInteger(unsigned bitWidth) {
  if (bitWidth == 1)
    return addType(spv::OpTypeBool);
  if (bitWidth == 4 || bitWidth > 64)
    declineType(IntegerType::get(context_, bitWidth));
  if (bitWidth != 32)
    binary_.require(bitWidth == 8    ? spv::CapabilityInt8
                    : bitWidth == 16 ? spv::CapabilityInt16
                    : bitWidth == 64 ? spv::CapabilityInt64
                                     : spv::CapabilityArbitraryPrecisionIntegersINTEL);
  return addType(spv::OpTypeInt, {bitWidth, 0});
}

Id TypeTable::declareVector(FixedVectorType &type) {
  Word length = type.getNumElements();
  if (type.getElementType()->isPointerTy() || !is_contained({2U, 3U, 4U, 8U, 16U}, length))
    declineType(&type);
  if (length >= 8)
    binary_.require(spv::CapabilityVector16);
  return addType(spv::OpTypeVector, {getType(type.getElementType()), length});
}

Id TypeTable::declareArray(ArrayType &type) {
  uint64_t length = std::max<uint64_t>(type.getNumElements(), 1);
  Type *element = type.getElementType();
  Id id = addType(
      spv::OpTypeArray,
      {getType(element), getConstant(*ConstantInt::get(Type::getInt64Ty(context_), length))}, true);
  // The array of typed pointers shares this ID, unless it was declared first.
  if (element->isPointerTy()) {
    Type *typed =
        TypedPointerType::get(Type::getInt8Ty(context_), element->getPointerAddressSpace());
    types_.try_emplace(ArrayType::get(typed, length), id);
  }
  return id;
}

Id TypeTable::declareStruct(StructType &type) {
  StringRef name = type.hasName() ? type.getName() : "";
  if (!type.isSized() || name.starts_with("spirv."))
    declineType(&type);
  Id id = binary_.allocateId();
  Operands members;
  for (Type *member : type.elements())
    members.push_back(getType(member));
  binary_.addGlobal(GlobalGroup::OtherType, spv::OpTypeStruct, 0, id, members, true);
  binary_.addName(id, name);
  if (type.isPacked())
    binary_.decorate(id, spv::DecorationCPacked);
  return id;
}

Id TypeTable::declarePointer(Type *pointee, unsigned addressSpace) {
  spv::StorageClass storage = getStorageClass(addressSpace);
  Id pointeeId = getType(pointee);
  Id &id = pointerTypes_[{pointeeId, addressSpace}];
  if (addressSpace == Generic)
    binary_.require(spv::CapabilityGenericPointer);
  if (id == 0)
    id = addType(spv::OpTypePointer, {storage, pointeeId}, true);
  return id;
}

Id TypeTable::declareType(Type *type) {
  Id id = 0;
  switch (type->getTypeID()) {
  case Type::VoidTyID:
    id = addType(spv::OpTypeVoid);
    break;
  case Type::IntegerTyID:
    id = declareInteger(type->getIntegerBitWidth());
    break;
  case Type::HalfTyID:
  case Type::FloatTyID:
  case Type::DoubleTyID:
    if (!type->isFloatTy())
      binary_.require(type->isHalfTy() ? spv::CapabilityFloat16Buffer : spv::CapabilityFloat64);
    id = addType(spv::OpTypeFloat, {type->getScalarSizeInBits()});
    break;
  case Type::FixedVectorTyID:
    id = declareVector(*cast<FixedVectorType>(type));
    break;
  case Type::ArrayTyID:
    id = declareArray(*cast<ArrayType>(type));
    break;
  case Type::StructTyID:
    id = declareStruct(*cast<StructType>(type));
    break;
  case Type::PointerTyID:
    id = declarePointer(Type::getInt8Ty(context_), type->getPointerAddressSpace());
    break;
  case Type::TypedPointerTyID:
    id = declarePointer(cast<TypedPointerType>(type)->getElementType(),
                        cast<TypedPointerType>(type)->getAddressSpace());
    break;
  case Type::TargetExtTyID: {
    // The second spelling comes from a mangled name.
    Type *event = TargetExtType::get(context_, "spirv.Event");
    if (type != event && type != TargetExtType::get(context_, "opencl.event_t"))
      declineType(type);
    id = type == event ? addType(spv::OpTypeEvent) : getType(event);
    break;
  }
  default:
    declineType(type);
  }
  types_[type] = id;
  return id;
}

Id TypeTable::getFunctionType(const Operands &signature) {
  Id &id = functionTypes_[signature];
  if (id == 0)
    id = addType(spv::OpTypeFunction, signature, true);
  return id;
}

Id TypeTable::addConstant(spv::Op opcode, Type *type, ArrayRef<Word> operands, Id result) {
  Id typeId = getType(type);
  if (result == 0)
    result = binary_.allocateId();
  bool isInteger = type->isIntegerTy() && !type->isIntegerTy(1);
  binary_.addGlobal(isInteger ? GlobalGroup::IntegerConstant : GlobalGroup::OtherValue, opcode,
                    typeId, result, operands,
                    opcode == spv::OpConstantComposite || opcode == spv::OpSpecConstantComposite);
  return result;
}

Id TypeTable::declareConstant(Constant &constant) {
  Type *type = constant.getType();
  if (type->isArrayTy() && containsPointer(type))
    decline("constant array of pointers");
  getType(type);
  if (isa<ConstantPointerNull, ConstantAggregateZero, ConstantTargetNone>(constant))
    return addConstant(spv::OpConstantNull, type);
  if (isa<UndefValue>(constant))
    return addConstant(spv::OpUndef, type);
  if (isa<ConstantInt>(constant) && type->isIntegerTy(1))
    return addConstant(constant.isOneValue() ? spv::OpConstantTrue : spv::OpConstantFalse, type);
  if (isa<ConstantInt, ConstantFP>(constant))
    return addConstant(spv::OpConstant, type, encodeScalar(constant));
  if (isa<Function>(constant))
    decline("address of function '" + constant.getName() + "'");
  if (!isa<ConstantAggregate, ConstantDataSequential>(constant))
    decline("address or expression inside a constant");
  Operands elements;
  while (Constant *element = constant.getAggregateElement(elements.size()))
    elements.push_back(getConstant(*element));
  return addConstant(spv::OpConstantComposite, type, elements);
}

Id TypeTable::getConstant(Constant &constant) {
  if (Id id = constants_.lookup(&constant))
    return id;
  Id id = declareConstant(constant);
  if (!constant.getType()->isPointerTy())
    constants_[&constant] = id;
  return id;
}

Id TypeTable::getUndefinedStruct(UndefValue &value) {
  if (Id id = constants_.lookup(&value))
    return id;
  Operands members;
  for (Type *member : value.getType()->subtypes())
    members.push_back(getConstant(*UndefValue::get(member)));
  Id id = addConstant(spv::OpConstantComposite, value.getType(), members);
  constants_[&value] = id;
  return id;
}

} // namespace postlink::passes::spirv
