// Loads what a recipe needs and gives the module that the passes then work on.
#pragma once

#include "passes/image/image.h"
#include "passes/load/workspace.h"
#include "passes/plan/recipe.h"

namespace postlink::passes {

struct Assembled {
  // Set when the image is a whole input, which is read afresh because the passes consume it.
  std::unique_ptr<llvm::LLVMContext> ownContext;
  Image image;
  bool hadUsedLists = false;
};

llvm::Expected<Assembled> assemble(Workspace &workspace, const Recipe &recipe,
                                   llvm::ArrayRef<Input> inputs, const Input *header,
                                   const Options &options);

} // namespace postlink::passes
