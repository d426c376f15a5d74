#include "passes/spirv/pointee_types.h"

#include "passes/spirv/mangling.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// Bounds the recursion along chains of forward references.
constexpr size_t maxInferenceDepth = 2000;

unsigned getAddressSpace(const Value &pointer) {
  return pointer.getType()->getPointerAddressSpace();
}

} // namespace

PointeeTypes::PointeeTypes(Module &module, const CalleeTable &callees)
    : callees_(callees), terms_(module.getContext()) {
  for (Function &function : module)
    seedFunction(function);
  for (GlobalVariable &variable : module.globals())
    valueTerms_[&variable] = terms_.makePointer(
        terms_.instantiateWithBytes(variable.getValueType()), variable.getAddressSpace());
  for (Function &function : module)
    for (BasicBlock &block : function)
      for (Instruction &instruction : block)
        constrainOperands(instruction);
}

Type *PointeeTypes::getReturnType(const Function &function) {
  auto term = returnTerms_.find(&function);
  return term == returnTerms_.end() ? function.getReturnType() : terms_.resolve(term->second);
}

void PointeeTypes::seedFunction(Function &function) {
  if (function.getReturnType()->isPointerTy())
    returnTerms_[&function] = terms_.instantiate(function.getReturnType());
  if (none_of(function.getFunctionType()->params(), containsPointer))
    return;
  SmallVector<Type *, 8> mangledPointees;
  if (function.isDeclaration())
    mangledPointees = demanglePointees(function);
  for (Argument &argument : function.args()) {
    if (!containsPointer(argument.getType()))
      continue;
    Type *pointee =
        argument.getType()->isPointerTy() ? argument.getPointeeInMemoryValueType() : nullptr;
    if (pointee != nullptr && containsPointer(pointee))
      decline("byval or sret parameter of pointer type");
    if (!mangledPointees.empty() && mangledPointees[argument.getArgNo()] != nullptr) {
      if (pointee != nullptr)
        decline("byval parameter that is mangled as a pointer");
      pointee = mangledPointees[argument.getArgNo()];
    }
    valueTerms_[&argument] = pointee == nullptr ? terms_.instantiate(argument.getType())
                                                : terms_.makePointer(terms_.instantiate(pointee),
                                                                     getAddressSpace(argument));
  }
}

Term PointeeTypes::getTerm(Value &value) {
  if (!containsPointer(value.getType()))
    return terms_.instantiate(value.getType());
  if (auto known = valueTerms_.find(&value); known != valueTerms_.end())
    return known->second;
  auto *instruction = dyn_cast<Instruction>(&value);
  Term term = instruction != nullptr ? inferResult(*instruction)
                                     : terms_.instantiateWithBytes(value.getType());
  valueTerms_[&value] = term;
  return term;
}

// Null and undef say nothing about a result, and neither does a value that depends on it.
std::optional<Term> PointeeTypes::findSourceTerm(Value &source) {
  if (isa<ConstantPointerNull, UndefValue>(source) || inProgress_.contains(&source))
    return std::nullopt;
  return getTerm(source);
}

Term PointeeTypes::inferElementAddress(GetElementPtrInst &address) {
  Type *sourceType = address.getSourceElementType();
  Term element{};
  if (containsPointer(sourceType)) {
    element = sourceElementTerms_[&address] = terms_.instantiate(sourceType);
    for (unsigned index = 1; index < address.getNumIndices(); ++index)
      element = terms_.getElement(element);
  } else {
    element = terms_.instantiateWithBytes(address.getResultElementType());
  }
  return terms_.makePointer(element, getAddressSpace(address));
}

Term PointeeTypes::inferResult(Instruction &instruction) {
  Type *type = instruction.getType();
  if (!type->isPointerTy())
    decline("value that is an array of pointers");
  unsigned addressSpace = type->getPointerAddressSpace();
  if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
    return inferElementAddress(*address);
  if (auto *variable = dyn_cast<AllocaInst>(&instruction))
    return terms_.makePointer(terms_.instantiate(variable->getAllocatedType()), addressSpace);
  if (auto *call = dyn_cast<CallInst>(&instruction)) {
    bool isCast = callees_.getCallee(*call).builtin->form == CallForm::PointerCast;
    Function &callee = *call->getCalledFunction();
    return isCast ? terms_.makePointer(terms_.getElement(getTerm(*callee.getArg(0))), addressSpace)
                  : returnTerms_.at(&callee);
  }

  Term result = terms_.instantiate(type);
  if (!isa<LoadInst, AddrSpaceCastInst, SelectInst, PHINode>(instruction))
    return result;
  if (inProgress_.size() > maxInferenceDepth)
    decline("chain of more than " + Twine(maxInferenceDepth) + " forward references");
  inProgress_.insert(&instruction);
  for (Value *operand :
       drop_begin(instruction.operand_values(), isa<SelectInst>(instruction) ? 1 : 0)) {
    std::optional<Term> source = findSourceTerm(*operand);
    if (!source)
      continue;
    if (isa<LoadInst>(instruction))
      terms_.unifyPointee(*source, result);
    else
      terms_.unifyPointee(result, terms_.getElement(*source));
    break;
  }
  inProgress_.erase(&instruction);
  return result;
}

void PointeeTypes::insertCast(Use &operand, Term type) {
  if (!operand->getType()->isPointerTy())
    decline("value that is an array of pointers");
  auto *position = cast<Instruction>(operand.getUser());
  if (auto *phi = dyn_cast<PHINode>(position))
    position = phi->getIncomingBlock(operand)->getTerminator();
  auto *bitcast = new BitCastInst(operand, operand->getType(), "", position->getIterator());
  bitcast->setDebugLoc(position->getDebugLoc());
  valueTerms_[bitcast] = type;
  operand.set(bitcast);
}

void PointeeTypes::requireType(Use &operand, Term type) {
  if (!terms_.unify(getTerm(*operand), type))
    insertCast(operand, type);
}

void PointeeTypes::requirePointee(Use &operand, Term pointee) {
  if (!operand->getType()->isPointerTy())
    decline("vector of pointers");
  if (!terms_.unifyPointee(getTerm(*operand), pointee))
    insertCast(operand, terms_.makePointer(pointee, getAddressSpace(*operand)));
}

void PointeeTypes::constrainCall(CallInst &call) {
  const Builtin &builtin = *callees_.getCallee(call).builtin;
  Function &callee = *call.getCalledFunction();
  auto requireBytes = [&](Use &operand) {
    requirePointee(operand, terms_.instantiate(Type::getInt8Ty(call.getContext())));
  };
  if (builtin.form == CallForm::Atomic) {
    Type *value = call.getType()->isVoidTy() ? call.getArgOperand(3)->getType() : call.getType();
    requirePointee(call.getArgOperandUse(0), terms_.instantiate(value));
  } else if (builtin.form == CallForm::MemoryCopy) {
    requirePointee(call.getArgOperandUse(0), terms_.getElement(getTerm(*call.getArgOperand(1))));
  } else {
    bool takesBytes = builtin.form == CallForm::MemorySet || builtin.form == CallForm::Lifetime ||
                      builtin.name == "printf";
    for (Use &argument : call.args()) {
      if (!containsPointer(argument->getType()))
        continue;
      if (takesBytes)
        requireBytes(argument);
      else
        requireType(argument, getTerm(*callee.getArg(argument.getOperandNo())));
    }
  }
}

void PointeeTypes::constrainOperands(Instruction &instruction) {
  std::optional<Term> result;
  if (containsPointer(instruction.getType()))
    result = getTerm(instruction);
  auto getOperand = [&](unsigned index) -> Use & { return instruction.getOperandUse(index); };

  switch (instruction.getOpcode()) {
  case Instruction::GetElementPtr: {
    Type *source = cast<GetElementPtrInst>(instruction).getSourceElementType();
    if (!result)
      decline("vector of pointers");
    requirePointee(getOperand(0), containsPointer(source) ? sourceElementTerms_.at(&instruction)
                                                          : terms_.instantiate(source));
    break;
  }
  case Instruction::Load:
    requirePointee(getOperand(0), result ? *result : getTerm(instruction));
    break;
  case Instruction::Store:
    requirePointee(getOperand(1), getTerm(*getOperand(0)));
    break;
  case Instruction::AddrSpaceCast:
    if (result)
      requirePointee(getOperand(0), terms_.getElement(*result));
    break;
  case Instruction::ICmp:
    if (getOperand(0)->getType()->isPointerTy())
      requireType(getOperand(1), getTerm(*getOperand(0)));
    break;
  case Instruction::Select:
  case Instruction::PHI:
    if (result)
      for (Use &operand : drop_begin(instruction.operands(), isa<SelectInst>(instruction) ? 1 : 0))
        requireType(operand, *result);
    break;
  case Instruction::Ret:
    if (instruction.getNumOperands() != 0 && getOperand(0)->getType()->isPointerTy())
      requireType(getOperand(0), returnTerms_.at(instruction.getFunction()));
    break;
  case Instruction::Call:
    constrainCall(cast<CallInst>(instruction));
    break;
  default:
    break;
  }
}

} // namespace postlink::passes::spirv
