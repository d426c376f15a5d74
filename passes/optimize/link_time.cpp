#include "passes/optimize/link_time.h"

#include "passes/optimize/scalar_pipeline.h"
#include "passes/optimize/spirv_limits.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// The compiler omits spir_func on some calls into its libraries, and LLVM takes such a call for
// unreachable.
void matchCallingConventions(Module &module) {
  for (Function &function : module)
    for (CallInst *call : callsUsing(function))
      if (call->getCalledOperand() == &function)
        call->setCallingConv(function.getCallingConv());
}

// An image's device requirements are read from its functions, and inlining deletes some.
void passRequirementsToCallers(Module &module) {
  for (StringRef kind : {metadata::usedAspects, metadata::fixedTargets, metadata::jointMatrix,
                         metadata::jointMatrixMad}) {
    SetVector<Function *> pending(from_range, make_pointer_range(module));
    while (!pending.empty()) {
      Function *callee = pending.pop_back_val();
      MDNode *needs = callee->getMetadata(kind);
      if (needs == nullptr)
        continue;
      for (CallInst *call : callsUsing(*callee)) {
        Function *caller = call->getFunction();
        MDNode *own = caller->getMetadata(kind);
        if (MDNode *both = MDNode::concatenate(own, needs); both != own) {
          caller->setMetadata(kind, both);
          pending.insert(caller);
        }
      }
    }
  }
}

// LLVM drops metadata that it does not know whenever it folds or merges an instruction.
bool hasDecoratedInstructions(const Function &function) {
  unsigned kind = function.getContext().getMDKindID(metadata::decorations);
  return any_of(instructions(function),
                [&](const Instruction &instruction) { return instruction.hasMetadata(kind); });
}

bool mustStayAFunction(const Function &function) {
  // The image's properties list the kernels that reach the assert handler.
  return function.getName() == assertHandler || function.hasMetadata(metadata::decorations);
}

// Holds functions back from the optimizer, and restores their attributes at its end.
class Restraints {
public:
  Restraints(Module &module, const StringSet<> &frozen) {
    for (Function &function : module) {
      bool isFrozen = frozen.contains(function.getName()) || hasDecoratedInstructions(function);
      if (function.isDeclaration() || (!isFrozen && !mustStayAFunction(function)))
        continue;
      saved_.emplace_back(&function, function.getAttributes().getFnAttrs());
      function.removeFnAttr(Attribute::AlwaysInline);
      function.addFnAttr(Attribute::NoInline);
      if (isFrozen)
        function.addFnAttr(Attribute::OptimizeNone);
    }
  }
  Restraints(const Restraints &) = delete;
  Restraints &operator=(const Restraints &) = delete;

  ~Restraints() {
    for (auto &[handle, before] : saved_) {
      auto *function = cast_or_null<Function>(handle);
      if (function == nullptr)
        continue;
      for (auto kind : {Attribute::AlwaysInline, Attribute::NoInline, Attribute::OptimizeNone}) {
        function->removeFnAttr(kind);
        if (before.hasAttribute(kind))
          function->addFnAttr(kind);
      }
    }
  }

private:
  SmallVector<std::pair<WeakVH, AttributeSet>, 4> saved_;
};

void optimizeModule(Module &module, unsigned level, const StringSet<> &frozen) {
  matchCallingConventions(module);
  passRequirementsToCallers(module);

  // The host reads and writes these, even when the last use on the device is optimized away.
  SmallVector<std::pair<GlobalVariable *, GlobalValue::LinkageTypes>, 4> shared;
  for (GlobalVariable &variable : module.globals()) {
    if (variable.hasAttribute(attribute::uniqueId) && variable.isDiscardableIfUnused()) {
      shared.emplace_back(&variable, variable.getLinkage());
      variable.setLinkage(GlobalValue::WeakODRLinkage);
    }
  }
  Restraints restraints(module, frozen);
  runScalarPipeline(module, level);
  for (auto [variable, linkage] : shared) {
    variable->removeDeadConstantUsers();
    if (!variable->use_empty())
      variable->setLinkage(linkage);
  }
}

} // namespace

void optimizeAtLinkTime(Image &image, const Options &options) {
  if (targetsNativeCpu(*image.module))
    return;
  StringSet<> frozen;
  if (!targetsSpir(*image.module)) {
    optimizeModule(*image.module, options.optimizationLevel, frozen);
    return;
  }

  // A function that outgrows SPIR-V is left alone in the next attempt. That may expose a callee.
  constexpr unsigned attempts = 3;
  SpirvLimits limits(*image.module);
  for (unsigned attempt = 0; attempt < attempts; ++attempt) {
    std::unique_ptr<Module> copy = CloneModule(*image.module);
    optimizeModule(*copy, options.optimizationLevel, frozen);
    bool fits = true;
    for (const Function &function : *copy) {
      if (limits.areExceededBy(function)) {
        frozen.insert(function.getName());
        fits = false;
      }
    }
    if (!fits)
      continue;
    if (limits.keepsSpecConstants(*copy))
      image.module = std::move(copy);
    return;
  }
}

} // namespace postlink::passes
