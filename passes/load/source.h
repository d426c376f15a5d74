// One loaded input, indexed so that taking a few symbols out of it costs only what they hold.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <optional>
#include <vector>

namespace postlink::passes {

class Source {
public:
  // An operand of named metadata that mentions a global value, such as an execution mode.
  struct Annotation {
    llvm::NamedMDNode *list;
    llvm::MDNode *node;
    size_t position; // among all annotations of the input
  };

  static llvm::Expected<std::unique_ptr<Source>> load(std::string bytes,
                                                      llvm::LLVMContext &context);

  llvm::Module &module() const { return *module_; }
  llvm::StringRef bytes() const { return bytes_; }

  // Variables, then functions, then aliases. Summaries and recipes number symbols this way.
  llvm::ArrayRef<llvm::GlobalValue *> symbols() const { return symbols_; }

  llvm::ArrayRef<Annotation> annotationsOf(const llvm::GlobalValue &global) const;

  // A compile unit's place in the input's list of them.
  std::optional<size_t> positionOf(const llvm::DICompileUnit &unit) const {
    return unitPositions_.lookup(&unit);
  }
  bool hasCompileUnits() const { return !unitPositions_.empty(); }
  llvm::DICompileUnit *unitThatLists(const llvm::DIGlobalVariableExpression &variable) const {
    return variableUnits_.lookup(&variable);
  }
  // DPC++ keeps these in every image.
  llvm::ArrayRef<llvm::DICompileUnit *> unitsWithConstants() const { return unitsWithConstants_; }

  // A compile unit lists each `using std::abs`, enum and cast-to type of its whole file, which is
  // most of an image's debug info. Those that its code refers to are reached through the code.
  // Imported namespaces stay, for a debugger's name look-up.
  void dropUnreferencedDebugInfo();

private:
  explicit Source(std::string bytes) : bytes_(std::move(bytes)) {}
  void indexAnnotations();
  void indexCompileUnits();

  std::string bytes_;
  std::unique_ptr<llvm::Module> module_;
  std::vector<llvm::GlobalValue *> symbols_;
  llvm::DenseMap<const llvm::GlobalValue *, llvm::SmallVector<Annotation, 1>> annotations_;
  llvm::DenseMap<const llvm::DICompileUnit *, std::optional<size_t>> unitPositions_;
  llvm::DenseMap<const llvm::DIGlobalVariableExpression *, llvm::DICompileUnit *> variableUnits_;
  std::vector<llvm::DICompileUnit *> unitsWithConstants_;
};

} // namespace postlink::passes
