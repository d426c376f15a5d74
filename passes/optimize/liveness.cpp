#include "passes/optimize/liveness.h"

#include "passes/optimize/signature.h"
#include "passes/sycl_ir.h"

#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace postlink::passes {

bool Liveness::isTransparent(const Function &function) {
  auto [entry, isNew] = transparent_.try_emplace(&function);
  if (isNew)
    entry->second = function.hasLocalLinkage() && !isKernel(function) &&
                    !function.hasFnAttribute(attribute::addressTaken) &&
                    canChangeSignature(function);
  return entry->second;
}

bool Liveness::follow(Use &use, SmallVectorImpl<Value *> &targets) {
  auto *user = cast<Instruction>(use.getUser());
  if (auto *call = dyn_cast<CallInst>(user); call != nullptr && call->isArgOperand(&use)) {
    if (Function *callee = call->getCalledFunction(); callee != nullptr && isTransparent(*callee)) {
      targets.push_back(callee->getArg(call->getArgOperandNo(&use)));
      return true;
    }
  }
  if (isa<ReturnInst>(user) && isTransparent(*user->getFunction())) {
    append_range(targets, callsUsing(*user->getFunction()));
    return true;
  }
  targets.push_back(user);
  return wouldInstructionBeTriviallyDead(user);
}

void Liveness::examine(Argument &argument) {
  // Depth first, so that the stack is a path: all of it is live once its end is.
  struct Step {
    Value *value;
    Value::use_iterator nextUse;
    SmallVector<Value *, 2> targets;
  };
  SmallSetVector<Value *, 16> reached;
  reached.insert(&argument);
  SmallVector<Step, 8> path{{&argument, argument.use_begin()}};
  while (!path.empty()) {
    Step &step = path.back();
    bool isLive = false;
    if (!step.targets.empty()) {
      Value *target = step.targets.pop_back_val();
      isLive = live_.contains(target);
      if (!isLive && !dead_.contains(target) && reached.insert(target))
        path.push_back({target, target->use_begin()});
    } else if (step.nextUse != step.value->use_end()) {
      isLive = !follow(*step.nextUse++, step.targets);
    } else {
      path.pop_back();
    }
    if (isLive) {
      for (const Step &earlier : path)
        live_.insert(earlier.value);
      return;
    }
  }
  dead_.insert_range(reached);
}

} // namespace postlink::passes
