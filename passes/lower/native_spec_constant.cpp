#include "passes/lower/native_spec_constant.h"

#include "passes/targets.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace postlink::passes {
namespace {

bool isComposite(const Type *type) { return type->isAggregateType() || type->isVectorTy(); }

struct Member {
  Type *type;
  uint64_t offset;
};

SmallVector<Member, 8> membersOf(Type *type, const DataLayout &layout) {
  SmallVector<Member, 8> members;
  if (auto *structure = dyn_cast<StructType>(type)) {
    for (auto [member, offset] :
         zip(structure->elements(), layout.getStructLayout(structure)->getMemberOffsets()))
      members.push_back({member, offset});
    return members;
  }
  Type *element = type->getContainedType(0);
  uint64_t count = type->isArrayTy() ? type->getArrayNumElements()
                                     : cast<FixedVectorType>(type)->getNumElements();
  for (uint64_t index = 0; index < count; ++index)
    members.push_back({element, index * layout.getTypeAllocSize(element)});
  return members;
}

// The names only have to differ where the types do; the translator reads no further than the base.
std::string mangle(Type *type) {
  if (auto *structure = dyn_cast<StructType>(type))
    return structure->isLiteral() ? "" : structure->getName().str();
  if (auto *array = dyn_cast<ArrayType>(type))
    return "A" + std::to_string(array->getNumElements()) + "_" + mangle(array->getElementType());
  if (auto *vector = dyn_cast<FixedVectorType>(type))
    return "Dv" + std::to_string(vector->getNumElements()) + "_" + mangle(vector->getElementType());

  bool real = type->isFloatingPointTy();
  switch (type->getScalarSizeInBits()) {
  case 1:
    return "b";
  case 8:
    return "a";
  case 16:
    return real ? "Dh" : "s";
  case 32:
    return real ? "f" : "i";
  default:
    return real ? "d" : "x";
  }
}

class Builder {
public:
  Builder(uint32_t firstId, Instruction &before)
      : module_(*before.getModule()), layout_(module_.getDataLayout()), before_(before),
        firstId_(firstId) {}

  // The default's type may nest differently from the constant's, so leaves are matched by offset.
  Error collectDefaults(Constant &value, uint64_t offset) {
    if (isa<UndefValue>(value))
      return Error::success();
    if (isComposite(value.getType())) {
      for (auto [index, member] : enumerate(membersOf(value.getType(), layout_)))
        if (Error error =
                collectDefaults(*value.getAggregateElement(index), offset + member.offset))
          return error;
    } else if (isa<ConstantInt, ConstantFP>(value) &&
               value.getType()->getScalarSizeInBits() <= 64) {
      defaults_.try_emplace(offset, &value);
    } else {
      return createStringError("a specialization constant in '" + before_.getFunction()->getName() +
                               "' has a member that is not a number of up to 64 bits");
    }
    return Error::success();
  }

  NativeSpecConstant build(Type *type) {
    uint32_t cursor = 0;
    result_.value = isComposite(type) ? composite(type, 0, cursor) : member(type, 0, cursor);
    return std::move(result_);
  }

private:
  // `cursor` is the offset reported to the runtime. As in DPC++, it packs the elements of arrays
  // and does not move past padding.
  Value *member(Type *type, uint64_t offset, uint32_t &cursor) {
    Constant *defaultValue = defaults_.lookup(offset);
    if (defaultValue != nullptr && isComposite(type))
      return composite(type, offset, cursor);
    uint32_t id = firstId_ + result_.idCount++;
    if (defaultValue == nullptr)
      return UndefValue::get(type);

    auto size = static_cast<uint32_t>(layout_.getTypeStoreSize(type));
    result_.slots.push_back({id, cursor, size});
    cursor += size;

    // A bool is stored as a byte, and shares its function with char.
    bool narrow = type->isIntegerTy(1) && defaultValue->getType()->isIntegerTy(8);
    Value *number = ConstantInt::get(Type::getInt32Ty(module_.getContext()), id);
    Value *scalar = call("_Z20__spirv_SpecConstant", narrow ? defaultValue->getType() : type,
                         {number, defaultValue});
    return narrow ? new TruncInst(scalar, type, "tobool", before_.getIterator()) : scalar;
  }

  Value *composite(Type *type, uint64_t offset, uint32_t &cursor) {
    uint32_t start = cursor;
    SmallVector<Value *, 8> values;
    for (const Member &part : membersOf(type, layout_)) {
      if (type->isStructTy())
        cursor = start + part.offset;
      values.push_back(member(part.type, offset + part.offset, cursor));
    }
    if (type->isStructTy()) {
      auto end = static_cast<uint32_t>(start + layout_.getTypeAllocSize(type));
      if (cursor != end)
        result_.slots.push_back({SpecConstantSlot::padding, cursor, end - cursor});
      cursor = end;
    }
    return call("_Z29__spirv_SpecConstantComposite", type, values);
  }

  Value *call(std::string name, Type *result, ArrayRef<Value *> arguments) {
    SmallVector<Type *, 8> parameters;
    for (Value *argument : arguments) {
      parameters.push_back(argument->getType());
      name += mangle(argument->getType());
    }
    if (isComposite(result))
      name += "_R" + mangle(result);

    FunctionCallee callee =
        module_.getOrInsertFunction(name, FunctionType::get(result, parameters, false));
    CallInst *instruction = CallInst::Create(callee, arguments, "", before_.getIterator());
    if (targetsSpir(module_)) {
      cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
      instruction->setCallingConv(CallingConv::SPIR_FUNC);
    }
    return instruction;
  }

  Module &module_;
  const DataLayout &layout_;
  Instruction &before_;
  uint32_t firstId_;
  DenseMap<uint64_t, Constant *> defaults_;
  NativeSpecConstant result_;
};

} // namespace

Expected<NativeSpecConstant> buildNativeSpecConstant(Type &type, Constant &defaultValue,
                                                     uint32_t firstId, Instruction &before) {
  Builder builder(firstId, before);
  if (Error error = builder.collectDefaults(defaultValue, 0))
    return error;
  return builder.build(&type);
}

} // namespace postlink::passes
