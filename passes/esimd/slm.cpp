#include "passes/esimd/slm.h"

#include "passes/esimd/genx.h"
#include "passes/esimd/queries.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace postlink::passes::esimd {
namespace {

Error failureIn(const Function &function, const Twine &problem) {
  return createStringError("cannot lay out the shared local memory of '" +
                           demangle(function.getName()) + "': " + problem);
}

// Offset 0 can have only one owner. `initCount` is the number of slm_init calls that `kernel`
// reaches.
Error checkStartIsUnique(const Function &kernel, unsigned initCount) {
  if (initCount > 1)
    return failureIn(kernel, "it reaches " + Twine(initCount) +
                                 " slm_init calls; keep one, and use slm_allocator for the rest");
  for (const Argument &parameter : kernel.args())
    if (isAccessor(parameter) && parameter.getType()->getPointerAddressSpace() == localSpace)
      return failureIn(kernel, "slm_init would overlap the local_accessor in parameter " +
                                   Twine(parameter.getArgNo()));
  return Error::success();
}

class Layout {
public:
  Layout(Module &module, Calls inits)
      : inits_(std::move(inits)), allocations_(callsOfIntrinsic(module, "slm_alloc")),
        releases_(callsOfIntrinsic(module, "slm_free")) {}

  Error run(Module &module) {
    if (Error error = check(module))
      return error;
    if (!allocations_.empty() || !inits_.empty())
      for (Function &function : module)
        if (!function.isDeclaration())
          if (Error error = measure(function))
            return error;

    for (CallInst *allocation : allocations_)
      allocation->replaceAllUsesWith(ConstantInt::get(allocation->getType(), reserve(*allocation)));
    erase_if(inits_, [](const CallInst *init) { return !constantArgument(*init); });
    for (CallInst *init : inits_)
      reserve(*init);
    for (CallInst *call : concat<CallInst *>(inits_, allocations_, releases_))
      call->eraseFromParent();
    return Error::success();
  }

private:
  Error check(Module &module) const {
    for (const Calls *calls : {&inits_, &releases_})
      for (CallInst *call : *calls)
        if (!call->use_empty())
          return malformedCall(*call);
    SmallPtrSet<Function *, 4> kernelsOfUnknownSize;
    for (CallInst *init : inits_)
      if (!constantArgument(*init))
        kernelsOfUnknownSize.insert_range(kernelsReaching(*init->getFunction()));

    for (CallInst *allocation : allocations_) {
      Function &function = *allocation->getFunction();
      if (!allocation->getType()->isIntegerTy())
        return malformedCall(*allocation);
      if (!constantArgument(*allocation))
        return failureIn(function, "the size of an slm_allocator is not a constant");
      for (Function *kernel : kernelsReaching(function))
        if (kernelsOfUnknownSize.contains(kernel))
          return failureIn(
              function,
              "an slm_allocator has no constant offset after an slm_init of unknown size");
    }
    if (!allocations_.empty())
      for (Function &function : module)
        for (Instruction &instruction : instructions(function))
          if (auto *call = dyn_cast<CallInst>(&instruction); call && call->isIndirectCall())
            return failureIn(
                function, "its indirect call hides which slm_allocator objects are alive together");
    return Error::success();
  }

  // Finds how much the function itself has in use at each of its calls.
  Error measure(Function &function) {
    bool hasInit = false;
    bool hasAllocator = false;
    uint64_t initialized = 0;
    // Each block comes with the running totals of the allocators that are alive at its start.
    using Totals = SmallVector<uint64_t, 4>;
    SmallVector<std::pair<BasicBlock *, Totals>, 16> pending{{&function.getEntryBlock(), {0}}};
    SmallPtrSet<BasicBlock *, 32> seen;
    while (!pending.empty()) {
      auto [block, totals] = pending.pop_back_val();
      if (!seen.insert(block).second)
        continue;
      for (Instruction &instruction : *block) {
        auto *call = dyn_cast<CallInst>(&instruction);
        Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (callee == nullptr)
          continue;
        if (uint64_t inUse = initialized + totals.back(); inUse != 0)
          inUseAt_[call] = inUse;
        if (StringRef name = intrinsicName(*callee); name == "slm_alloc") {
          hasAllocator = true;
          totals.push_back(totals.back() + *constantArgument(*call));
        } else if (name == "slm_free" && totals.size() > 1) {
          totals.pop_back();
        } else if (callsGenx(*call, "slm.init")) {
          if (std::exchange(hasInit, true))
            return failureIn(function, "two slm_init calls would both start at offset 0");
          if (hasAllocator)
            return failureIn(function, "slm_init comes after an slm_allocator");
          initialized = constantArgument(*call).value_or(0);
        }
      }
      for (BasicBlock *successor : successors(block))
        pending.emplace_back(successor, totals);
    }
    return Error::success();
  }

  // The most that any chain of callers has in use.
  uint64_t inUseOnEntry(Function &function) {
    // The early entry also ends a recursion.
    if (auto [known, isNew] = inUseOnEntry_.try_emplace(&function, 0); !isNew)
      return known->second;
    uint64_t most = 0;
    if (!isEsimdKernel(function))
      for (CallInst *call : directCalls(function))
        most = std::max(most, inUseBefore(*call));
    return inUseOnEntry_[&function] = most;
  }

  uint64_t inUseBefore(CallInst &call) {
    return inUseOnEntry(*call.getFunction()) + inUseAt_.lookup(&call);
  }

  // Returns the offset.
  uint64_t reserve(CallInst &call) {
    uint64_t offset = inUseBefore(call);
    for (Function *kernel : kernelsReaching(*call.getFunction()))
      raiseNeed(*kernel, slmSize, offset + *constantArgument(call));
    return offset;
  }

  Calls inits_;
  Calls allocations_;
  Calls releases_;
  DenseMap<CallInst *, uint64_t> inUseAt_;
  DenseMap<Function *, uint64_t> inUseOnEntry_;
};

} // namespace

Error checkSlmInit(Module &module) {
  MapVector<Function *, unsigned> initCounts;
  for (Function &init : module) {
    if (intrinsicName(init) != "slm_init")
      continue;
    if (init.hasAddressTaken())
      return createStringError("cannot lay out shared local memory: the address of slm_init is "
                               "taken, so the kernels that reach it are unknown");
    for (CallInst *call : directCalls(init)) {
      SmallVector<Function *, 2> kernels = kernelsReaching(*call->getFunction());
      if (kernels.empty())
        return failureIn(*call->getFunction(),
                         "no ESIMD kernel in the image reaches its slm_init through direct calls");
      for (Function *kernel : kernels)
        ++initCounts[kernel];
    }
  }
  for (auto [kernel, initCount] : initCounts)
    if (Error error = checkStartIsUnique(*kernel, initCount))
      return error;
  return Error::success();
}

Error reserveSlm(Module &module) {
  Function *init = module.getFunction((genxPrefix + "slm.init").str());
  return Layout(module, init != nullptr ? directCalls(*init) : Calls()).run(module);
}

} // namespace postlink::passes::esimd
