#include "passes/esimd/invoke_simd.h"

#include "passes/esimd/queries.h"
#include "passes/sycl_ir.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

bool isBuiltin(const Function *function) {
  return function != nullptr && function->isDeclaration() && isInvokeSimd(function->getName());
}

// All that a local variable may hold; nothing if its address escapes.
SmallVector<Value *, 2> valuesStoredAt(Value &address) {
  auto *variable = dyn_cast<AllocaInst>(address.stripPointerCasts());
  if (variable == nullptr)
    return {};
  SmallVector<Value *, 2> values;
  for (Use *use : usesOfAddress(*variable)) {
    auto *call = dyn_cast<CallInst>(use->getUser());
    if (storesThrough(*use))
      values.push_back(cast<StoreInst>(use->getUser())->getValueOperand());
    else if (!isa<LoadInst>(use->getUser()) &&
             (call == nullptr || !isBuiltin(call->getCalledFunction())))
      return {};
  }
  return values;
}

SmallVector<Value *, 2> valuesPassedTo(Argument &parameter) {
  Calls calls = directCalls(*parameter.getParent());
  if (!parameter.getParent()->hasNUses(calls.size()))
    return {};
  SmallVector<Value *, 2> values;
  for (CallInst *call : calls)
    values.push_back(call->getArgOperand(parameter.getArgNo()));
  return values;
}

// Follows a value back through local variables and, if asked, parameters. Null unless all paths
// lead to one place.
Value *originOf(Value &value, bool throughCalls) {
  SmallSetVector<Value *, 8> trail;
  trail.insert(value.stripPointerCasts());
  Value *origin = nullptr;
  for (size_t next = 0; next < trail.size(); ++next) {
    SmallVector<Value *, 2> sources;
    if (auto *load = dyn_cast<LoadInst>(trail[next]))
      sources = valuesStoredAt(*load->getPointerOperand());
    else if (auto *parameter = dyn_cast<Argument>(trail[next]); parameter && throughCalls)
      sources = valuesPassedTo(*parameter);
    if (sources.empty() && std::exchange(origin, trail[next]) != nullptr)
      return nullptr;
    for (Value *source : sources)
      trail.insert(source->stripPointerCasts());
  }
  return origin;
}

CallInst *callThroughFirstParameter(Function &trampoline) {
  for (Instruction &instruction : instructions(trampoline))
    if (auto *call = dyn_cast<CallInst>(&instruction);
        call != nullptr && call->isIndirectCall() && !trampoline.arg_empty() &&
        originOf(*call->getCalledOperand(), /*throughCalls=*/false) == trampoline.getArg(0))
      return call;
  return nullptr;
}

// LLVM makes a name unique with a dot, which the GPU compiler does not accept.
void replaceDots(Function &function) {
  std::string name = function.getName().str();
  std::ranges::replace(name, '.', '_');
  while (name != function.getName() && function.getParent()->getNamedValue(name) != nullptr)
    name += '_';
  function.setName(name);
}

Function &specialize(Function &trampoline, CallInst &indirectCall, Function &target) {
  ValueToValueMapTy copies;
  copies[trampoline.getArg(0)] = PoisonValue::get(trampoline.getArg(0)->getType());
  Function *copy = CloneFunction(&trampoline, copies);
  cast<CallInst>(copies[&indirectCall])->setCalledOperand(&target);
  replaceDots(*copy);
  return *copy;
}

// As in DPC++, the result's attributes are dropped too.
AttributeList withoutFirstParameter(const AttributeList &attributes, const CallInst &call) {
  SmallVector<AttributeSet, 8> parameters;
  for (unsigned index = 1; index < call.arg_size(); ++index)
    parameters.push_back(attributes.getParamAttrs(index));
  return AttributeList::get(call.getContext(), attributes.getFnAttrs(), {}, parameters);
}

void redirect(CallInst &call, Function &trampoline) {
  SmallVector<Value *, 8> arguments{&trampoline};
  append_range(arguments, drop_begin(call.args(), 2));
  Function &original = *call.getCalledFunction();
  SmallVector<Type *, 8> types;
  for (Value *argument : arguments)
    types.push_back(argument->getType());
  Function *builtin = Function::Create(FunctionType::get(call.getType(), types, false),
                                       original.getLinkage(), original.getName(), call.getModule());
  replaceDots(*builtin);
  builtin->setAttributes(withoutFirstParameter(original.getAttributes(), call));

  CallInst *direct = CallInst::Create(builtin, arguments, "", call.getIterator());
  direct->copyIRFlags(&call);
  direct->setCallingConv(call.getCallingConv());
  direct->setAttributes(withoutFirstParameter(call.getAttributes(), call));
  direct->setDebugLoc(call.getDebugLoc());
  call.replaceAllUsesWith(direct);
  call.eraseFromParent();
}

void markTrampoline(Function &trampoline) {
  mark(trampoline);
  if (!trampoline.hasMetadata(metadata::subGroupSize))
    requireOneLane(trampoline);
  // Nothing in the ESIMD part uses it.
  trampoline.setLinkage(GlobalValue::WeakODRLinkage);
  trampoline.addFnAttr(stackCall);
}

} // namespace

bool lowerInvokeSimd(Image &image) {
  Calls calls;
  for (Function &function : *image.module)
    if (isBuiltin(&function))
      calls.append(directCalls(function));

  SmallSetVector<Function *, 4> copied;
  for (CallInst *call : calls) {
    auto *trampoline = call->arg_size() >= 2 ? dyn_cast<Function>(call->getArgOperand(0)) : nullptr;
    // A declaration is another image's, and a call without a trampoline was lowered before.
    CallInst *indirectCall =
        trampoline != nullptr ? callThroughFirstParameter(*trampoline) : nullptr;
    if (indirectCall == nullptr)
      continue;
    markTrampoline(*trampoline);
    auto *target =
        dyn_cast_or_null<Function>(originOf(*call->getArgOperand(1), /*throughCalls=*/true));
    if (target == nullptr)
      continue;
    target->addFnAttr(invokeSimdTarget);
    Function &copy = specialize(*trampoline, *indirectCall, *target);
    if (is_contained(image.entryPointNames, trampoline->getName()))
      image.entryPointNames.push_back(copy.getName().str());
    redirect(*call, copy);
    copied.insert(trampoline);
  }
  for (Function *trampoline : copied)
    if (trampoline->use_empty())
      trampoline->eraseFromParent();
  return !copied.empty();
}

} // namespace postlink::passes::esimd
