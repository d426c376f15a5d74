// What must hold across the whole program before any image is built.
#pragma once

#include "passes/plan/dependency_graph.h"

#include <llvm/Support/Error.h>

namespace postlink::passes {

// The places of one image's entry points, in module order.
using Group = std::vector<uint32_t>;

// Refuses a symbol that needs a lowering which the pipeline lacks.
llvm::Error checkSupported(Trait traits);

// Each image has its own copy of a variable with image scope, so two images that used one would
// silently disagree about its value.
llvm::Error checkImageScopes(const Program &program, const DependencyGraph &graph,
                             llvm::ArrayRef<Group> groups);

} // namespace postlink::passes
