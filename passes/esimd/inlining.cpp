#include "passes/esimd/inlining.h"

#include "passes/esimd/queries.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

// A function or method in one of the two esimd namespaces. Lambdas inside them do not count.
bool isLibraryFunction(const Function &function) {
  StringRef name = function.getName();
  if (!name.consume_front("_ZN"))
    return false;
  name = name.ltrim("rVKRO");
  if (!name.consume_front("4sycl3_V13ext5intel"))
    return false;
  name.consume_front("12experimental");
  return name.starts_with("5esimd");
}

bool isAssertHandler(const Function &function) {
  return function.getName().starts_with("__assert_fail") ||
         function.getName().starts_with(assertHandler);
}

// The body of a kernel is a lambda, and so a function, until it is inlined.
bool isKernelBody(Function &function) {
  SmallPtrSet<Function *, 2> callers;
  for (CallInst *call : directCalls(function))
    callers.insert(call->getFunction());
  return callers.size() == 1 && isEsimdKernel(**callers.begin()) && !function.hasAddressTaken();
}

// An access to a register variable is recognized only where its address is a constant. These are
// the functions that might receive or return such an address.
SmallPtrSet<Function *, 8> carriersOfRegisterAddresses(Module &module) {
  SmallSetVector<Value *, 16> addresses;
  for (GlobalVariable &variable : module.globals())
    if (variable.hasAttribute(registerVariable))
      addresses.insert(&variable);

  SmallPtrSet<Function *, 8> carriers;
  auto follow = [&](Value *value) {
    if (value->getType()->isPointerTy() && value->hasUseList())
      addresses.insert(value);
  };
  for (size_t next = 0; next < addresses.size(); ++next) {
    for (Use &use : addresses[next]->uses()) {
      User *user = use.getUser();
      follow(user);
      if (auto *store = dyn_cast<StoreInst>(user); store != nullptr && use.getOperandNo() == 0) {
        follow(getUnderlyingObject(store->getPointerOperand()));
      } else if (auto *exit = dyn_cast<ReturnInst>(user)) {
        carriers.insert(exit->getFunction());
        for_each(directCalls(*exit->getFunction()), follow);
      } else if (auto *call = dyn_cast<CallInst>(user)) {
        Function *callee = call->getCalledFunction();
        if (callee != nullptr && !callee->isDeclaration() &&
            use.getOperandNo() < callee->arg_size()) {
          carriers.insert(callee);
          follow(callee->getArg(use.getOperandNo()));
        }
      }
    }
  }
  return carriers;
}

// Which of the user's functions are inlined, in addition to those that the back end needs inlined.
enum class Policy : uint8_t {
  RegisterCarriers, // only those that pass the address of a register variable
  Permitted,        // those without noinline
  NotSimt,          // also noinline ones, unless they are SIMT functions
  All,
};

Policy choosePolicy(const Module &module, const Options &options) {
  if (options.esimdKeepsFunctions)
    return Policy::RegisterCarriers;
  if (any_of(module.globals(), [](const GlobalVariable &variable) {
        return variable.hasAttribute(registerVariable);
      }))
    return Policy::All;
  return options.splitEsimd ? Policy::NotSimt : Policy::Permitted;
}

using FunctionSet = SmallPtrSet<Function *, 32>;

FunctionSet selectUserFunctions(Module &module, Policy policy) {
  if (policy == Policy::RegisterCarriers)
    return {from_range, carriersOfRegisterAddresses(module)};
  FunctionSet selected;
  for (Function &function : module)
    if (policy == Policy::All || !function.hasFnAttribute(Attribute::NoInline) ||
        (policy == Policy::NotSimt && !function.hasFnAttribute(simtFunction)))
      selected.insert(&function);
  return selected;
}

// Kernels and stack calls are entered from outside, and alwaysinline needs no second decision.
bool isDecided(const Function &function) {
  return isEsimdKernel(function) || function.hasFnAttribute(stackCall) ||
         function.hasFnAttribute(Attribute::AlwaysInline);
}

void setInliningAttribute(Function &function, Attribute::AttrKind kind) {
  function.removeFnAttr(Attribute::NoInline);
  function.removeFnAttr(Attribute::InlineHint);
  function.addFnAttr(kind);
}

} // namespace

void markForInlining(Module &module, const Options &options) {
  FunctionSet selected = selectUserFunctions(module, choosePolicy(module, options));
  selected.insert_range(make_pointer_range(make_filter_range(module, isLibraryFunction)));
  selected.remove_if(
      [](const Function *function) { return isDecided(*function) || isAssertHandler(*function); });
  // The back end reads the size of shared local memory from a call in the kernel itself.
  for (CallInst *init : callsOfIntrinsic(module, "slm_init"))
    if (isKernelBody(*init->getFunction()))
      selected.insert(init->getFunction());

  for (Function *function : selected) {
    setInliningAttribute(*function, Attribute::AlwaysInline);
    // In the other cases optnone stays, as it shows in the SPIR-V that DPC++ produces.
    if (options.esimdKeepsFunctions ||
        (options.splitEsimd && !function->hasFnAttribute(simtFunction)))
      function->removeFnAttr(Attribute::OptimizeNone);
  }
  for (Function &function : module)
    if (isAssertHandler(function) && !isDecided(function))
      setInliningAttribute(function, Attribute::NoInline);
}

} // namespace postlink::passes::esimd
