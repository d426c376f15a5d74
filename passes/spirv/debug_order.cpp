#include "passes/spirv/debug_order.h"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace postlink::passes::spirv {

DebugOrder::DebugOrder(const Module &module) {
  for (const DICompileUnit *unit : module.debug_compile_units())
    visitUnit(unit);
  for (const Function &function : module) {
    visitNode(function.getSubprogram());
    for (const Instruction &instruction : instructions(function)) {
      for (const DbgVariableRecord &record : filterDbgVars(instruction.getDbgRecordRange())) {
        visitVariable(*record.getVariable());
        visitLocation(record.getDebugLoc());
      }
      visitLocation(instruction.getDebugLoc());
    }
  }
}

void DebugOrder::visitUnit(const DICompileUnit *unit) {
  if (unit == nullptr || !visited_.insert(unit).second)
    return;
  units.push_back(unit);
  for (const DIGlobalVariableExpression *variable : unit->getGlobalVariables()) {
    if (!visited_.insert(variable).second)
      continue;
    variables.push_back(variable);
    visitVariable(*variable->getVariable());
  }
  for (const DINode *type : unit->getEnumTypes())
    visitNode(type);
  for (const DINode *type : unit->getRetainedTypes())
    visitNode(type);
  for (const DIImportedEntity *import : unit->getImportedEntities())
    visitImport(*import);
}

void DebugOrder::visitImport(const DIImportedEntity &import) {
  const DINode *entity = import.getEntity();
  if (isa_and_nonnull<DIType, DISubprogram>(entity))
    visitNode(entity);
  else if (const auto *scope = dyn_cast_or_null<DINamespace>(entity))
    visitNode(scope->getScope());
}

void DebugOrder::visitNode(const DINode *node) {
  const auto *scope = dyn_cast_or_null<DIScope>(node);
  if (scope == nullptr || !visited_.insert(scope).second)
    return;
  if (const auto *type = dyn_cast<DIType>(scope)) {
    visitType(*type);
  } else if (const auto *subprogram = dyn_cast<DISubprogram>(scope)) {
    visitSubprogram(*subprogram);
  } else if (const auto *unit = dyn_cast<DICompileUnit>(scope)) {
    // A unit that is first reached as a scope is not searched.
    units.push_back(unit);
  } else {
    scopes.push_back(scope);
    visitNode(scope->getScope());
  }
}

void DebugOrder::visitType(const DIType &type) {
  types.push_back(&type);
  visitNode(type.getScope());
  if (const auto *signature = dyn_cast<DISubroutineType>(&type)) {
    for (const DIType *part : signature->getTypeArray())
      visitNode(part);
  } else if (const auto *composite = dyn_cast<DICompositeType>(&type)) {
    visitNode(composite->getBaseType());
    for (const DINode *element : composite->getElements())
      visitNode(element);
  } else if (const auto *derived = dyn_cast<DIDerivedType>(&type)) {
    visitNode(derived->getBaseType());
  }
}

void DebugOrder::visitSubprogram(const DISubprogram &subprogram) {
  subprograms.push_back(&subprogram);
  visitNode(subprogram.getScope());
  visitUnit(subprogram.getUnit());
  visitNode(subprogram.getType());
  for (const DITemplateParameter *parameter : subprogram.getTemplateParams())
    visitNode(parameter->getType());
  for (const DINode *retained : subprogram.getRetainedNodes()) {
    if (const auto *variable = dyn_cast<DILocalVariable>(retained))
      visitVariable(*variable);
    else if (const auto *import = dyn_cast<DIImportedEntity>(retained))
      visitImport(*import);
  }
}

void DebugOrder::visitVariable(const DIVariable &variable) {
  if (!visited_.insert(&variable).second)
    return;
  visitNode(variable.getScope());
  visitNode(variable.getType());
}

void DebugOrder::visitLocation(const DILocation *location) {
  for (; location != nullptr; location = location->getInlinedAt())
    visitNode(location->getScope());
}

} // namespace postlink::passes::spirv
