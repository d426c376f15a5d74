#include "passes/image/canonical_form.h"

#include "passes/load/type_merger.h"
#include "passes/references.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

using namespace llvm;

namespace postlink::passes {

std::vector<GlobalValue *> canonicalOrder(const Image &image) {
  SetVector<GlobalValue *, std::vector<GlobalValue *>> order;
  auto visitFrom = [&](GlobalValue &root) {
    SmallVector<GlobalValue *, 16> unscanned;
    auto mention = [&](GlobalValue &global) {
      if (order.insert(&global) && !global.isDeclaration())
        unscanned.push_back(&global);
    };
    mention(root);
    while (!unscanned.empty())
      forEachReference(*unscanned.pop_back_val(), mention);
  };

  for (Function *function : image.entryPoints())
    visitFrom(*function);
  for (GlobalValue &global : image.module->global_values())
    if (!global.isDeclaration() && !global.isDiscardableIfUnused())
      visitFrom(global);
  for (GlobalValue &global : image.module->global_values())
    visitFrom(global);
  return order.takeVector();
}

void renumberLocalNames(const Image &image, ArrayRef<GlobalValue *> order) {
  SmallPtrSet<GlobalValue *, 4> entryPoints(from_range, image.entryPoints());
  SmallVector<std::pair<GlobalValue *, std::string>, 8> stems;
  for (GlobalValue *global : order) {
    if (global->hasLocalLinkage() && global->hasName() && !entryPoints.contains(global)) {
      stems.emplace_back(global, withoutNumbering(global->getName()));
      global->setName("");
    }
  }

  StringMap<unsigned> uses;
  for (auto &[global, stem] : stems) {
    std::string name = stem;
    while (image.module->getNamedValue(name) != nullptr)
      name = stem + "." + std::to_string(++uses[stem]);
    global->setName(name);
  }
}

void applyOrder(Module &module, ArrayRef<GlobalValue *> order) {
  for (GlobalValue *global : order) {
    if (auto *function = dyn_cast<Function>(global)) {
      module.getFunctionList().splice(module.end(), module.getFunctionList(), function);
    } else if (auto *variable = dyn_cast<GlobalVariable>(global)) {
      module.removeGlobalVariable(variable);
      module.insertGlobalVariable(variable);
    }
  }
}

void dropSourceOffsets(Module &module) {
  unsigned kind = module.getMDKindID("srcloc");
  for (Function &function : module) {
    function.eraseMetadata(kind);
    for (Instruction &instruction : instructions(function))
      if (isa<CallBase>(instruction))
        instruction.setMetadata(kind, nullptr);
  }
}

void dropSourcePaths(Module &module) {
  for (Function &function : module)
    if (function.hasFnAttribute(attribute::moduleId))
      function.addFnAttr(attribute::moduleId, "");
}

} // namespace postlink::passes
