#include "passes/optimize/dead_arguments.h"

#include "passes/lower/sanitizer.h"
#include "passes/optimize/kernel_annotations.h"
#include "passes/optimize/liveness.h"
#include "passes/optimize/signature.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace postlink::passes {
namespace {

SmallVector<uint64_t, 4> maskOf(const Function &kernel) {
  SmallVector<uint64_t, 4> mask = integersOf(kernel, metadata::omittedArguments);
  if (mask.empty())
    mask.resize(kernel.arg_size());
  return mask;
}

bool maskFitsParameters(const Function &kernel) {
  size_t passed = count(maskOf(kernel), 0U);
  return passed <= kernel.arg_size() &&
         all_of(drop_begin(kernel.args(), passed), isImplicitLocalArgument);
}

// Whether the runtime will follow a new mask when it launches the kernel.
bool acceptsMask(const Function &kernel, const Options &options) {
  // The user sets the arguments of a free-function kernel by position.
  if (kernel.hasFnAttribute("sycl-single-task-kernel") ||
      kernel.hasFnAttribute("sycl-nd-range-kernel"))
    return false;
  // The runtime keeps one position for each kernel name, and two images would hold this kernel.
  if (options.defaultValueImages && any_of(kernel.args(), isImplicitLocalArgument))
    return false;
  // CUDA and HIP launch either twin with the same arguments.
  constexpr StringLiteral twin = "_with_offset";
  if (kernel.getName().ends_with(twin) ||
      kernel.getParent()->getFunction((kernel.getName() + twin).str()) != nullptr)
    return false;
  return !kernel.hasFnAttribute(Attribute::SanitizeAddress) && maskFitsParameters(kernel);
}

void extendMask(Function &kernel, const SmallBitVector &removed) {
  LLVMContext &context = kernel.getContext();
  SmallVector<Metadata *, 16> mask;
  unsigned parameter = 0;
  for (uint64_t wasOmitted : maskOf(kernel)) {
    bool omitted = wasOmitted != 0 || removed[parameter++];
    mask.push_back(ConstantAsMetadata::get(ConstantInt::getBool(context, omitted)));
  }
  kernel.setMetadata(metadata::omittedArguments, MDNode::get(context, mask));
}

void allowPoisonResult(Function &function) {
  AttributeMask promises = AttributeFuncs::getUBImplyingAttributes();
  function.removeRetAttrs(promises);
  for (CallInst *call : callsUsing(function))
    call->removeRetAttrs(promises);
}

using DeadParameters = MapVector<Function *, SmallBitVector>;

// Erases the dead instructions, and leaves the dead parameters unused.
DeadParameters disconnect(ArrayRef<Value *> deadValues) {
  for (Value *value : deadValues) {
    for (User *user : value->users())
      if (auto *exit = dyn_cast<ReturnInst>(user))
        allowPoisonResult(*exit->getFunction());
    if (!value->getType()->isVoidTy())
      value->replaceAllUsesWith(PoisonValue::get(value->getType()));
  }

  DeadParameters parameters;
  for (Value *value : deadValues) {
    if (auto *argument = dyn_cast<Argument>(value)) {
      Function *function = argument->getParent();
      parameters.try_emplace(function, function->arg_size())
          .first->second.set(argument->getArgNo());
    } else if (auto *instruction = cast<Instruction>(value);
               wouldInstructionBeTriviallyDead(instruction)) {
      instruction->eraseFromParent();
    }
  }
  return parameters;
}

} // namespace

void removeDeadArguments(Image &image, const Options &options) {
  Module &module = *image.module;
  // A sanitizer's runtime has its own idea of each kernel's arguments.
  if (!options.emitParamInfo || options.irOutputOnly || targetsNativeCpu(module) ||
      !sanitizerOf(module).empty())
    return;

  KernelAnnotations annotations(module);
  auto isLaunched = [&](const Function &function) {
    return isKernel(function) || annotations.marksAsKernel(function);
  };
  Liveness liveness;
  for (Function &kernel : make_filter_range(module, isLaunched))
    if (canChangeSignature(kernel) && !annotations.fixesPositions(kernel) &&
        acceptsMask(kernel, options))
      for (Argument &argument : kernel.args())
        if (!isImplicitLocalArgument(argument))
          liveness.examine(argument);

  DeadParameters parameters = disconnect(liveness.deadValues().getArrayRef());
  for (auto &[function, removed] : parameters) {
    annotations.renumber(*function, removed);
    if (isLaunched(*function))
      extendMask(*function, removed);
    else
      function->setMetadata(metadata::omittedArguments, nullptr);
  }
  for (auto &[function, removed] : parameters)
    removeParameters(*function, removed);
}

} // namespace postlink::passes
