// One run of llvm-link, acted out on lists of symbols. It follows LLVM's linker step by step,
// because the order of the result shows in an image's properties.
#pragma once

#include "passes/link/program.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/Error.h>

namespace postlink::passes {

struct SymbolIds {
  std::vector<std::vector<SymbolId>> byInput;
  SymbolId count = 0;
};

using SymbolList = std::vector<LinkedSymbol>;

class SymbolLinker {
public:
  SymbolLinker(llvm::ArrayRef<Summary> inputs, const SymbolIds &ids) : inputs_(inputs), ids_(ids) {}

  llvm::Error add(SymbolList incoming, bool onlyNeeded);
  SymbolList finish();

private:
  struct Held {
    LinkedSymbol symbol;
    uint64_t order = 0;
  };

  const Symbol &describe(const LinkedSymbol &symbol) const;
  bool definesForLinker(const Held &held) const;
  llvm::Expected<bool> prevails(const LinkedSymbol &incoming, const Held &held) const;
  llvm::Expected<bool> isWantedNow(LinkedSymbol &incoming);
  bool isWantedOnUse(const LinkedSymbol &incoming);
  void queueComdatMembers(const LinkedSymbol &member);
  void queue(SymbolId id);
  void mention(SymbolId id);
  llvm::Error followReferences();

  llvm::ArrayRef<Summary> inputs_;
  const SymbolIds &ids_;
  llvm::DenseMap<SymbolId, Held> held_;
  llvm::DenseSet<llvm::StringRef> comdats_;
  uint64_t clock_ = 0;

  // The state of the current call to add().
  bool onlyNeeded_ = false;
  llvm::DenseMap<SymbolId, LinkedSymbol *> incoming_;
  llvm::DenseMap<llvm::StringRef, llvm::SmallVector<LinkedSymbol *, 1>> lazyComdatMembers_;
  llvm::DenseSet<SymbolId> wanted_;
  llvm::DenseSet<SymbolId> mentioned_;
  std::vector<SymbolId> queued_;
  std::vector<const LinkedSymbol *> unscanned_;
};

} // namespace postlink::passes
