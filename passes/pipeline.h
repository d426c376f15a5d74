// The pipeline's three steps. None reads a file, and each gives equal bytes for equal inputs.
//
//   summarize   one input      -> its symbols and references     (summarize/summarize.h)
//   plan        all summaries  -> a recipe for each image        (plan/plan.h)
//   build       one recipe     -> code, properties and symbols   (here)
#pragma once

#include "passes/load/workspace.h"
#include "passes/plan/recipe.h"
#include "passes/properties/properties.h"

namespace postlink::passes {

struct FinishedImage {
  std::string code;
  std::vector<std::string> entryPoints;
  Description description;
  CodeKind kind = CodeKind::Scalar;
  bool hasDefaultValues = false;
  bool isSpirv = false;
  // The construct for which the SPIR-V writer declined the image.
  std::string declineReason;
};

struct BuildResult {
  // The image or its ESIMD and scalar parts, then their default-values copies.
  std::vector<FinishedImage> images;
  std::vector<std::string> undefinedFunctions;
  bool needsBfloat16Libraries = false;
  // Some lowering changed the code, beyond the clean-up.
  bool rewritten = false;
};

// `header` is the plan's header. Without one, the only input is already linked.
llvm::Expected<BuildResult> build(Workspace &workspace, const Recipe &recipe,
                                  llvm::ArrayRef<Input> inputs, const Input *header,
                                  const Options &options);

} // namespace postlink::passes
