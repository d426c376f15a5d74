// Declares the module's variables and functions, and describes its kernels.
#pragma once

#include "passes/spirv/pointee_types.h"
#include "passes/spirv/types.h"

#include <llvm/ADT/SetVector.h>

namespace postlink::passes::spirv {

struct FunctionSymbol {
  // The parameters have the IDs that follow this one.
  Id id = 0;
  Id returnType = 0;
  // Holds OpFunction and the parameters; the body is appended.
  Section *code = nullptr;

  // What the function's own instructions refer to. Entry points inherit these through calls.
  llvm::SmallSetVector<const FunctionSymbol *, 4> callees;
  llvm::SmallSetVector<Id, 4> variables;
  bool forbidsContraction = false;
};

class SymbolTable {
public:
  SymbolTable(Binary &binary, TypeTable &types, PointeeTypes &pointees)
      : binary_(binary), types_(types), pointees_(pointees) {}

  void declareVariable(llvm::GlobalVariable &variable);
  Id getVariable(const llvm::GlobalVariable &variable) const { return variables_.at(&variable); }

  // Declares the function on its first use.
  FunctionSymbol &getFunction(llvm::Function &function);

  Id getFunctionId(const llvm::Function &function) const { return functions_.at(&function)->id; }

  // Adds a function that only calls `kernel`, as the entry point. All that the kernel reaches,
  // apart from helpers, must be defined.
  void addEntryPoint(llvm::Function &kernel);

private:
  FunctionSymbol declareFunction(llvm::Function &function, bool isEntryPoint);
  void decorateLinkage(Id id, const llvm::GlobalValue &global);
  void decorateParameter(Id id, const llvm::Argument &parameter);
  void decorateHostAccess(Id id, const llvm::MDNode &decorations);
  void addExecutionModes(Id id, const llvm::Function &kernel, bool forbidsContraction);

  Binary &binary_;
  TypeTable &types_;
  PointeeTypes &pointees_;
  llvm::DenseMap<const llvm::GlobalVariable *, Id> variables_;
  llvm::DenseMap<const llvm::Function *, std::unique_ptr<FunctionSymbol>> functions_;
};

// The integer operand `index` of `node`. Declines if it is missing or has another type.
Word getIntegerOperand(const llvm::MDNode &node, unsigned index);

} // namespace postlink::passes::spirv
