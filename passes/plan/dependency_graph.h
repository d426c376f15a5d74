// Which symbols of a linked program need which. Nodes are places in Program::symbols.
#pragma once

#include "passes/link/program.h"
#include "passes/options.h"

namespace postlink::passes {

class DependencyGraph {
public:
  DependencyGraph(const Program &program, const Options &options);

  struct Edge {
    uint32_t target;
    Origin seenAs; // how the user's own input names the target
  };
  // What the symbol's code or initializer mentions. The lists of used symbols are seen as they
  // are after the clean-up in image/used_lists.h.
  llvm::ArrayRef<Edge> mentions(uint32_t place) const {
    return llvm::ArrayRef(edges_).slice(firstEdge_[place],
                                        firstEdge_[place + 1] - firstEdge_[place]);
  }

  // Functions that an indirect call of this type may reach.
  llvm::ArrayRef<uint32_t> calleesOf(uint64_t signature) const;

  // Whether an image that mentions the symbol gets its definition too.
  bool isCopiedIntoUsers(uint32_t place) const;
  // Whether the clean-up of the used lists erases the symbol.
  bool isErased(uint32_t place) const { return erased_[place]; }
  // Variables that every image gets, used or not.
  llvm::ArrayRef<uint32_t> sharedRoots() const { return sharedRoots_; }

private:
  const Program &program_;
  const Options &options_;
  std::vector<Edge> edges_;
  std::vector<size_t> firstEdge_;
  llvm::DenseMap<uint64_t, std::vector<uint32_t>> callees_;
  std::vector<bool> erased_;
  std::vector<uint32_t> sharedRoots_;
};

} // namespace postlink::passes
