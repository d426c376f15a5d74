#include "passes/load/source.h"

#include "passes/load/bitcode.h"
#include "passes/references.h"
#include "passes/sycl_ir.h"

using namespace llvm;

namespace postlink::passes {

Expected<std::unique_ptr<Source>> Source::load(std::string bytes, LLVMContext &context) {
  std::unique_ptr<Source> source(new Source(std::move(bytes)));
  if (Error error = readLazily(source->bytes_, context).moveInto(source->module_))
    return error;

  Module &module = source->module();
  for (GlobalValue &global : concat<GlobalValue>(module.globals(), module, module.aliases()))
    source->symbols_.push_back(&global);
  source->indexAnnotations();
  source->indexCompileUnits();
  return source;
}

ArrayRef<Source::Annotation> Source::annotationsOf(const GlobalValue &global) const {
  auto found = annotations_.find(&global);
  return found == annotations_.end() ? ArrayRef<Annotation>() : ArrayRef(found->second);
}

void Source::indexAnnotations() {
  size_t position = 0;
  for (NamedMDNode &list : module_->named_metadata()) {
    if (list.getName() == metadata::compileUnits)
      continue;
    for (MDNode *node : list.operands())
      if (GlobalValue *global = firstGlobalUnder(*node))
        annotations_[global].push_back({&list, node, position++});
  }
}

void Source::dropUnreferencedDebugInfo() {
  for (DICompileUnit *unit : module_->debug_compile_units()) {
    unit->replaceEnumTypes(nullptr);
    unit->replaceRetainedTypes(nullptr);
    SmallVector<Metadata *> kept;
    for (DIImportedEntity *import : unit->getImportedEntities())
      if (isa_and_present<DINamespace, DIModule>(import->getEntity()))
        kept.push_back(import);
    unit->replaceImportedEntities(kept.empty() ? nullptr : MDTuple::get(unit->getContext(), kept));
  }
}

void Source::indexCompileUnits() {
  NamedMDNode *units = module_->getNamedMetadata(metadata::compileUnits);
  if (units == nullptr)
    return;
  for (auto [position, node] : enumerate(units->operands())) {
    auto *unit = dyn_cast<DICompileUnit>(node);
    if (unit == nullptr)
      continue;
    unitPositions_.try_emplace(unit, position);
    bool hasConstant = false;
    for (DIGlobalVariableExpression *variable : unit->getGlobalVariables()) {
      variableUnits_.try_emplace(variable, unit);
      hasConstant |= variable->getExpression() != nullptr &&
                     variable->getExpression()->isConstant().has_value();
    }
    if (hasConstant)
      unitsWithConstants_.push_back(unit);
  }
}

} // namespace postlink::passes
