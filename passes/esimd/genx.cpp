#include "passes/esimd/genx.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

void spell(Type *type, raw_ostream &out) {
  if (auto *vector = dyn_cast<FixedVectorType>(type)) {
    out << 'v' << vector->getNumElements();
    spell(vector->getElementType(), out);
  } else if (auto *opaque = dyn_cast<TargetExtType>(type)) {
    out << "t_" << opaque->getName();
    for (Type *parameter : opaque->type_params())
      spell(parameter, out << '_');
    for (unsigned parameter : opaque->int_params())
      out << '_' << parameter;
  } else if (type->isPointerTy()) {
    out << 'p' << type->getPointerAddressSpace();
  } else if (type->isFloatingPointTy()) {
    out << (type->isBFloatTy() ? "bf" : "f") << type->getScalarSizeInBits();
  } else if (type->isVoidTy()) {
    out << "isVoid";
  } else {
    out << *type;
  }
}

AttributeList attributesFor(Effects effects, LLVMContext &context) {
  AttrBuilder attributes(context);
  attributes.addAttribute(Attribute::NoUnwind).addAttribute(Attribute::WillReturn);
  switch (effects) {
  case Effects::None:
    attributes.addMemoryAttr(MemoryEffects::none());
    break;
  case Effects::Reads:
    attributes.addMemoryAttr(MemoryEffects::readOnly());
    break;
  case Effects::Writes:
    attributes.addMemoryAttr(MemoryEffects::writeOnly());
    break;
  case Effects::Synchronizes:
    attributes.addAttribute(Attribute::Convergent);
    break;
  case Effects::Any:
    break;
  }
  return AttributeList::get(context, AttributeList::FunctionIndex, attributes);
}

} // namespace

CallInst *emit(IRBuilder<> &builder, const GenxCall &call, const Twine &name) {
  SmallString<96> fullName{genxPrefix, call.name};
  raw_svector_ostream out(fullName);
  for (Type *type : call.typesInName)
    spell(type, out << '.');
  SmallVector<Type *, 16> parameters;
  for (Value *operand : call.operands)
    parameters.push_back(operand->getType());
  FunctionType *signature = FunctionType::get(call.result, parameters, false);

  Module &module = *builder.GetInsertBlock()->getModule();
  Function *callee = module.getFunction(fullName);
  if (callee == nullptr) {
    callee = Function::Create(signature, GlobalValue::ExternalLinkage, fullName, module);
    callee->setAttributes(attributesFor(call.effects, module.getContext()));
  }
  return builder.CreateCall(signature, callee, call.operands, call.result->isVoidTy() ? "" : name);
}

bool callsGenx(const Instruction &instruction, StringRef name) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
  if (callee == nullptr)
    return false;
  StringRef rest = callee->getName();
  return rest.consume_front(genxPrefix) && rest.consume_front(name) &&
         (rest.empty() || rest.front() == '.');
}

} // namespace postlink::passes::esimd
