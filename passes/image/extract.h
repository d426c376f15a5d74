// Copies a recipe's ingredients out of their inputs into a new module.
//
// llvm::CloneModule declares every symbol of the program and copies all of its debug info, only
// for most of that to be deleted again; with one image per kernel the work is quadratic. Here
// only the ingredients are read, so a kernel that calls one function costs two functions.
#pragma once

#include "passes/image/image.h"
#include "passes/load/source.h"
#include "passes/load/type_merger.h"
#include "passes/plan/recipe.h"

namespace postlink::passes {

// `base` gives the module-level facts: it is the linked input itself, or the merged header.
// `types` is null in the first case.
llvm::Expected<Image> extract(const Recipe &recipe, Source &base, llvm::ArrayRef<Source *> inputs,
                              TypeMerger *types);

} // namespace postlink::passes
