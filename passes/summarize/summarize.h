#pragma once

#include "passes/load/source.h"
#include "passes/options.h"
#include "passes/summarize/summary.h"

namespace postlink::passes {

struct SummaryOptions {
  ImageForm form = ImageForm::AsLinked;
  bool lowerProperties = false;
  // Fail on code that LLVM's verifier rejects.
  bool verify = false;
  // See Summary::isOutline.
  bool outline = false;
  // A large input is summarized in parts, in parallel. Their symbols, joined in order, are those
  // of the whole.
  uint32_t part = 0;
  uint32_t partCount = 1;
};

llvm::Expected<Summary> summarize(Source &source, const SummaryOptions &options);

// The traits that show without a walk over the symbol's code.
Trait traitsOf(const llvm::GlobalValue &global);

} // namespace postlink::passes
