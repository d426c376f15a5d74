// Copies chosen symbols, from any number of modules, into one module of the same context.
// References between the inputs are joined by name.
#pragma once

#include "passes/plan/recipe.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace postlink::passes {

class SymbolCopier final : private llvm::ValueMaterializer {
public:
  SymbolCopier(llvm::Module &target, llvm::ValueMapTypeRemapper *types)
      : target_(target), types_(types), mapper_(copies_, llvm::RF_None, types, this) {}

  // Declares one symbol in the target. Only an appending variable has several pieces.
  void add(llvm::ArrayRef<llvm::GlobalValue *> pieces, const Ingredient &ingredient);
  // Copies the bodies and initializers, once every symbol is added.
  llvm::Error copyDefinitions();

  llvm::Value &copyOf(const llvm::GlobalValue &original) { return *mapper_.mapValue(original); }
  llvm::MDNode *copyOf(const llvm::MDNode &node) { return mapper_.mapMDNode(node); }
  // The originals, in no particular order.
  llvm::SmallVector<const llvm::DICompileUnit *, 2> copiedCompileUnits();

private:
  struct Entry {
    llvm::GlobalValue *original;
    llvm::GlobalValue *copy;
    Ingredient ingredient;
    llvm::SmallVector<llvm::Constant *, 0> appendedElements;
  };

  llvm::Value *materialize(llvm::Value *value) override;
  llvm::Type *typeOf(llvm::Type *type) const {
    return types_ != nullptr ? types_->remapType(type) : type;
  }
  llvm::GlobalValue *declare(const llvm::GlobalValue &original, llvm::Type *type);
  llvm::Error define(const Entry &entry);
  void forgetLocals(const llvm::Function &function);
  void copyAttachments(const llvm::GlobalValue &original, llvm::GlobalValue &copy);
  void retypeAttributes(llvm::Function &function) const;

  llvm::Module &target_;
  llvm::ValueMapTypeRemapper *types_;
  llvm::ValueToValueMapTy copies_;
  llvm::ValueMapper mapper_;
  std::vector<Entry> entries_;
};

} // namespace postlink::passes
