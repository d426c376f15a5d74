// Explicit SIMD code is compiled by another back end than the rest of SYCL, and that back end
// takes whole modules. So an image that holds both kinds is taken apart:
//
//   @scalar_kernel -> @shared <- @esimd_kernel
//
// becomes one module with @scalar_kernel and @shared, and a lowered one with @esimd_kernel and its
// own @shared. They are written as two images, or linked again.
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"
#include "passes/plan/recipe.h"

#include <llvm/Support/Error.h>

namespace postlink::passes {

bool hasEsimdCode(const llvm::Module &module);

// Marks the callers of ESIMD functions and lowers invoke_simd. Comes before the first clean-up.
// Returns whether the image changed.
bool prepareEsimd(Image &image, Scope scope, const Options &options);

struct EsimdResult {
  // In the order of their table rows.
  llvm::SmallVector<Image, 2> images;
  // What the scalar part lacks on its own. DPC++ warns about it even if the parts are rejoined.
  std::vector<std::string> undefinedFunctions;
  bool rewritten = false;
};

// Separates, lowers and, if asked, rejoins.
llvm::Expected<EsimdResult> processEsimd(Image image, const Options &options);

} // namespace postlink::passes
