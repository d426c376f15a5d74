// The debug metadata of a module, in the order in which the translator visits it.
//
// LLVM's DebugInfoFinder does this walk, but its order changes between releases of LLVM.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace postlink::passes::spirv {

class DebugOrder {
public:
  explicit DebugOrder(const llvm::Module &module);

  std::vector<const llvm::DICompileUnit *> units;
  std::vector<const llvm::DIType *> types;
  std::vector<const llvm::DISubprogram *> subprograms;
  // Namespaces, lexical blocks and files.
  std::vector<const llvm::DIScope *> scopes;
  std::vector<const llvm::DIGlobalVariableExpression *> variables;

private:
  void visitUnit(const llvm::DICompileUnit *unit);
  void visitImport(const llvm::DIImportedEntity &import);
  void visitNode(const llvm::DINode *node);
  void visitType(const llvm::DIType &type);
  void visitSubprogram(const llvm::DISubprogram &subprogram);
  void visitVariable(const llvm::DIVariable &variable);
  void visitLocation(const llvm::DILocation *location);

  llvm::DenseSet<const llvm::MDNode *> visited_;
};

} // namespace postlink::passes::spirv
