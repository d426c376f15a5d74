#include "passes/image/clean_up.h"

#include "passes/sycl_ir.h"

#include <llvm/IR/Constants.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/IPO/Internalize.h>
#include <llvm/Transforms/IPO/StripDeadPrototypes.h>
#include <llvm/Transforms/IPO/StripSymbols.h>

using namespace llvm;

namespace postlink::passes {
namespace {

void placeVirtualFunctions(Image &image, ArrayRef<Function *> entryPoints) {
  auto isVirtual = [](const Function *function) {
    return function->hasFnAttribute(attribute::virtualFunction);
  };
  image.definesVirtualFunctions |= any_of(entryPoints, isVirtual);
  for (Function *function : make_filter_range(make_pointer_range(*image.module), isVirtual)) {
    if (image.definesVirtualFunctions) {
      function->setLinkage(GlobalValue::ExternalLinkage);
    } else {
      function->deleteBody();
      function->setComdat(nullptr);
    }
  }
}

bool staysVisible(const GlobalValue &global, const Options &options) {
  const auto *function = dyn_cast<Function>(&global);
  if (function == nullptr)
    return true;
  if (options.allowImageDependencies)
    return isKernel(*function) || isImportable(*function);
  return function->hasFnAttribute(attribute::entryPoint) ||
         function->hasFnAttribute(attribute::virtualFunction) ||
         function->hasFnAttribute(attribute::addressTaken);
}

void keepOperands(NamedMDNode &list, function_ref<bool(MDNode *)> keep) {
  auto kept = to_vector(make_filter_range(list.operands(), keep));
  list.clearOperands();
  for (MDNode *node : kept)
    list.addOperand(node);
}

void stripDeadDebugInfo(Module &module, ModuleAnalysisManager &analyses) {
  NamedMDNode *units = module.getNamedMetadata(metadata::compileUnits);
  if (units == nullptr)
    return;
  // LLVM's pass lists the survivors in the order of their addresses.
  auto before = to_vector(units->operands());
  StripDeadDebugInfoPass().run(module, analyses);
  SmallPtrSet<MDNode *, 4> alive(units->op_begin(), units->op_end());
  units->clearOperands();
  for (MDNode *unit : before)
    if (alive.contains(unit))
      units->addOperand(unit);
}

void pruneExecutionModes(Module &module) {
  NamedMDNode *modes = module.getNamedMetadata(metadata::executionModes);
  if (modes == nullptr)
    return;
  keepOperands(*modes,
               [](MDNode *mode) { return mode->getNumOperands() != 0 && mode->getOperand(0); });
  if (modes->getNumOperands() == 0)
    modes->eraseFromParent();
}

void pruneRegisteredKernels(Module &module) {
  NamedMDNode *list = module.getNamedMetadata(metadata::registeredKernels);
  if (list == nullptr || list->getNumOperands() == 0)
    return;
  SmallVector<Metadata *, 4> present;
  for (const MDOperand &operand : list->getOperand(0)->operands())
    if (auto *pair = dyn_cast_or_null<MDNode>(operand);
        pair != nullptr && pair->getNumOperands() == 2 &&
        module.getFunction(stringAt(pair, 1)) != nullptr)
      present.push_back(pair);
  list->clearOperands();
  list->addOperand(MDNode::get(module.getContext(), present));
}

} // namespace

void cleanUp(Image &image, const Options &options) {
  Module &module = *image.module;
  SmallVector<Function *, 4> entryPoints = image.entryPoints();
  placeVirtualFunctions(image, entryPoints);
  if (!options.allowImageDependencies)
    for (Function *function : entryPoints)
      function->addFnAttr(attribute::entryPoint);

  internalizeModule(module,
                    [&](const GlobalValue &global) { return staysVisible(global, options); });
  ModuleAnalysisManager analyses;
  GlobalDCEPass().run(module, analyses);
  stripDeadDebugInfo(module, analyses);
  StripDeadPrototypesPass().run(module, analyses);
  pruneExecutionModes(module);
  pruneRegisteredKernels(module);
}

void dropAspectNumbering(Module &module) {
  if (NamedMDNode *numbering = module.getNamedMetadata("sycl_aspects"))
    numbering->eraseFromParent();
}

std::vector<std::string> undefinedFunctions(const Module &module) {
  std::vector<std::string> names;
  for (const Function &function : module)
    if (function.isDeclaration() && !function.use_empty() && !isProvidedByRuntime(function))
      names.push_back(function.getName().str());
  return names;
}

} // namespace postlink::passes
