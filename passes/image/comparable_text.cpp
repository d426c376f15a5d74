#include "passes/image/comparable_text.h"

#include "passes/image/canonical_form.h"
#include "passes/load/bitcode.h"
#include "passes/load/context_tables.h"
#include "passes/sycl_ir.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <map>

using namespace llvm;

namespace postlink::passes {
namespace {

void sortNamedMetadata(Module &module) {
  std::map<std::string, SmallSetVector<MDNode *, 4>> lists;
  for (NamedMDNode &list : make_early_inc_range(module.named_metadata())) {
    // DPC++ lists compile units in the order of their addresses. Those in use are printed anyway.
    if (list.getName() != metadata::compileUnits)
      for (MDNode *node : list.operands())
        if (node->getNumOperands() == 0 || node->getOperand(0) != nullptr)
          lists[list.getName().str()].insert(node);
    list.eraseFromParent();
  }
  for (auto &[name, nodes] : lists)
    for (MDNode *node : nodes)
      module.getOrInsertNamedMetadata(name)->addOperand(node);
}

// The two lowerings of ESIMD differ in these, and SPIR-V has no place for either.
void dropUntranslatedHints(Module &module) {
  for (Function &function : module) {
    function.setMetadata("genx_intrinsic_id", nullptr);
    for (Instruction &instruction : instructions(function))
      if (isa<TruncInst>(instruction))
        instruction.dropPoisonGeneratingFlags();
  }
}

} // namespace

Expected<std::string> comparableText(StringRef bytes, bool withDebugInfo) {
  LLVMContext context;
  // Attachments are printed in the order of their kinds.
  registerKnownNames(context);
  Image image;
  if (Error error = readFully(bytes, context).moveInto(image.module))
    return error;
  Module &module = *image.module;
  if (!withDebugInfo)
    StripDebugInfo(module);

  std::vector<GlobalValue *> visible;
  for (GlobalValue &global : module.global_values())
    if (!global.hasLocalLinkage())
      visible.push_back(&global);
  std::ranges::sort(visible, {}, &GlobalValue::getName);
  applyOrder(module, visible);
  std::vector<GlobalValue *> order = canonicalOrder(image);
  renumberLocalNames(image, order);
  applyOrder(module, order);

  for (StructType *type : module.getIdentifiedStructTypes())
    type->setName("");
  // Their names hold the names of structs.
  for (Function &function : module)
    if (function.getName().starts_with("_Z29__spirv_SpecConstantComposite"))
      function.setName("");
  dropSourceOffsets(module);
  dropSourcePaths(module);
  dropUntranslatedHints(module);
  sortNamedMetadata(module);
  module.setSourceFileName("");
  // DPC++ can lose it. Where that matters, the properties differ too.
  module.setDataLayout("");
  return writeText(module);
}

} // namespace postlink::passes
