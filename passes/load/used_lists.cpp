#include "passes/load/used_lists.h"

#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {
namespace {

const GlobalVariable *listToFilter(const Module &module) {
  return unlistsDeviceGlobals(module.getTargetTriple().str())
             ? module.getNamedGlobal(compilerUsedList)
             : nullptr;
}

} // namespace

bool unlistsDeviceGlobals(StringRef triple) { return triple.contains("spir"); }

bool hasUsedLists(const Module &module) {
  return module.getNamedGlobal(usedList) != nullptr || listToFilter(module) != nullptr;
}

bool isUnlisted(const GlobalVariable &list, const Constant &element) {
  const auto *variable = dyn_cast<GlobalVariable>(element.stripPointerCasts());
  return variable != nullptr && isDeviceGlobal(*variable) &&
         &list == listToFilter(*list.getParent());
}

void cleanUsedLists(Module &module) {
  if (GlobalVariable *used = module.getNamedGlobal(usedList))
    used->eraseFromParent();

  GlobalVariable *list = module.getNamedGlobal(compilerUsedList);
  if (listToFilter(module) == nullptr || !list->hasInitializer())
    return;
  SmallVector<Constant *, 8> kept;
  SmallSetVector<GlobalVariable *, 8> unlisted;
  for (Value *operand : list->getInitializer()->operand_values()) {
    auto *element = cast<Constant>(operand);
    if (isUnlisted(*list, *element))
      unlisted.insert(cast<GlobalVariable>(element->stripPointerCasts()));
    else
      kept.push_back(element);
  }
  list->eraseFromParent();

  if (!kept.empty()) {
    auto *type = ArrayType::get(kept.front()->getType(), kept.size());
    auto *shorter = new GlobalVariable(module, type, false, GlobalValue::AppendingLinkage,
                                       ConstantArray::get(type, kept), compilerUsedList);
    shorter->setSection("llvm.metadata");
  }
  for (GlobalVariable *variable : unlisted) {
    variable->removeDeadConstantUsers();
    if (variable->use_empty())
      variable->eraseFromParent();
  }
}

} // namespace postlink::passes
