#include "passes/esimd/lower.h"

#include "passes/esimd/annotations.h"
#include "passes/esimd/inlining.h"
#include "passes/esimd/intrinsics.h"
#include "passes/esimd/named_barriers.h"
#include "passes/esimd/optimizer.h"
#include "passes/esimd/register_globals.h"
#include "passes/esimd/slm.h"
#include "passes/esimd/vector_parameters.h"

using namespace llvm;

namespace postlink::passes::esimd {

Error lower(Module &module, const Options &options) {
  if (Error error = checkSlmInit(module))
    return error;
  Optimizer optimizer;
  markForInlining(module, options);
  optimizer.inlineMarked(module);

  RegisterTypes registerTypes = unwrapVectorGlobals(module);
  if (Error error = assignNamedBarriers(module))
    return error;
  if (Error error = lowerIntrinsics(module, registerTypes))
    return error;
  auto isOptimized = [&](const Function &function) {
    return !options.esimdSkipsOptimization && !function.isDeclaration();
  };
  for (Function &function : make_filter_range(module, isOptimized))
    optimizer.promoteVariables(function);

  passVectorsByValue(module);
  if (Error error = reserveSlm(module))
    return error;
  for (Function &function : module) {
    settleVectorAccesses(function);
    if (isOptimized(function))
      optimizer.simplify(function);
  }
  annotateForBackEnd(module, options);
  return Error::success();
}

} // namespace postlink::passes::esimd
