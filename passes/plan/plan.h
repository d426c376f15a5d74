// Groups a program's entry points into images and finds what each needs.
//
//   kernels a and b both call f; a reads the table t
//
// Split by kernel, the images are {b, f} and {t, a, f}. Each costs a walk over its own symbols.
#pragma once

#include "passes/link/resolve.h"
#include "passes/options.h"
#include "passes/plan/recipe.h"

namespace postlink::passes {

struct PlannedImage {
  // The program's inputs that the recipe draws on.
  std::vector<uint32_t> inputs;
  Recipe recipe;
  // Instructions in the image: a guess at its cost.
  uint64_t size = 0;
  // Its first entry point. Images whose homes are close share loaded code.
  Origin home;
  // Empty unless all its entry points are from one source file.
  std::string sourceFile;
  // It is a kernel group, and the image before it is another group of the same undivided image.
  bool continuesPrevious = false;
  // If it would have been divided into kernel groups, what prevents that.
  std::string groupingObstacle;
};

struct Plan {
  // Empty unless the form is canonical. See link/header.h.
  std::string header;
  std::vector<PlannedImage> images;
  std::vector<std::string> warnings;
};

llvm::Expected<Plan> plan(llvm::ArrayRef<Summary> inputs, const LinkTree &tree,
                          const Options &options);

} // namespace postlink::passes
