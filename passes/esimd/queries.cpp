#include "passes/esimd/queries.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

bool keepsAddress(const User &user) {
  const auto *step = dyn_cast<GetElementPtrInst>(&user);
  return isa<BitCastOperator, AddrSpaceCastOperator>(user) ||
         (step != nullptr && step->hasAllZeroIndices());
}

void collectUses(Value &address, const Value &start, SmallVectorImpl<Use *> &uses) {
  for (Use &use : address.uses()) {
    if (!keepsAddress(*use.getUser()))
      uses.push_back(&use);
    else if (use.getUser() != &start) // Unreachable code may form a cycle.
      collectUses(*use.getUser(), start, uses);
  }
}

} // namespace

bool isMarked(const Function &function) { return function.hasMetadata(metadata::esimd); }

bool mark(Function &function) {
  if (isMarked(function))
    return false;
  function.setMetadata(metadata::esimd, MDNode::get(function.getContext(), {}));
  return true;
}

bool isEsimdKernel(const Function &function) {
  return isSpirKernel(function) && isMarked(function);
}

bool isAccessor(const Argument &parameter) {
  SmallVector<uint64_t, 4> flags = integersOf(*parameter.getParent(), "kernel_arg_accessor_ptr");
  return parameter.getType()->isPointerTy() && parameter.getArgNo() < flags.size() &&
         flags[parameter.getArgNo()] != 0;
}

void requireOneLane(Function &function) {
  LLVMContext &context = function.getContext();
  function.setMetadata(metadata::subGroupSize, MDNode::get(context, integerNode(context, 1)));
}

StringRef intrinsicName(const Function &function) {
  StringRef name = function.getName();
  size_t length = 0;
  if (!name.consume_front("_Z") || name.consumeInteger(10, length))
    return {};
  name = name.take_front(length);
  return name.consume_front("__esimd_") ? name : StringRef();
}

Calls directCalls(Function &callee) {
  Calls calls;
  for (Use &use : callee.uses())
    if (auto *call = dyn_cast<CallInst>(use.getUser());
        call != nullptr && call->isCallee(&use) && call->getCalledFunction() == &callee)
      calls.push_back(call);
  return calls;
}

Calls callsOfIntrinsic(Module &module, StringRef name) {
  Calls calls;
  for (Function &function : module)
    if (intrinsicName(function) == name)
      calls.append(directCalls(function));
  return calls;
}

SetVector<Function *> withCallers(ArrayRef<Function *> functions) {
  SetVector<Function *> found(from_range, functions);
  for (size_t next = 0; next < found.size(); ++next)
    for (CallInst *call : directCalls(*found[next]))
      found.insert(call->getFunction());
  return found;
}

SmallVector<Function *, 2> kernelsReaching(Function &function) {
  SmallVector<Function *, 2> kernels;
  for (Function *caller : withCallers(&function))
    if (isEsimdKernel(*caller))
      kernels.push_back(caller);
  return kernels;
}

Error malformedCall(const CallInst &call) {
  return createStringError("unexpected arguments for the ESIMD intrinsic " +
                           call.getCalledOperand()->getName() + ", called from '" +
                           call.getFunction()->getName() + "'");
}

std::optional<uint32_t> constantArgument(const CallInst &call) {
  auto *value = call.arg_size() == 1 ? dyn_cast<ConstantInt>(call.getArgOperand(0)) : nullptr;
  if (value == nullptr || !value->getValue().isIntN(32))
    return {};
  return value->getZExtValue();
}

uint64_t needOf(const Function &kernel, StringRef resource) {
  return numberIn<uint64_t>(kernel.getFnAttribute(resource)).value_or(0);
}

void raiseNeed(Function &kernel, StringRef resource, uint64_t amount) {
  kernel.addFnAttr(resource, std::to_string(std::max(needOf(kernel, resource), amount)));
}

Type *vectorIn(Type *type) {
  while (type->isStructTy() && type->getStructNumElements() == 1)
    type = type->getStructElementType(0);
  return type->isVectorTy() ? type : nullptr;
}

SmallVector<Use *, 4> usesOfAddress(Value &pointer) {
  SmallVector<Use *, 4> uses;
  if (pointer.hasUseList())
    collectUses(pointer, pointer, uses);
  return uses;
}

} // namespace postlink::passes::esimd
