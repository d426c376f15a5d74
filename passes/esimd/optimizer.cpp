#include "passes/esimd/optimizer.h"

#include "passes/esimd/differing_rewrites.h"
#include "passes/esimd/typed_addresses.h"
#include "passes/optimize/analysis_managers.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/IPO/AlwaysInliner.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>

using namespace llvm;

namespace postlink::passes::esimd {

struct Optimizer::Analyses : AnalysisManagers {
  PassBuilder builder;
};

Optimizer::Optimizer() : analyses_(std::make_unique<Analyses>()) {
  analyses_->registerDefaults(analyses_->builder);
}

Optimizer::~Optimizer() = default;

// No analysis is kept, since our own steps report no changes.
template <typename Pass> void Optimizer::run(Pass pass, Function &function) {
  pass.run(function, analyses_->functions);
  analyses_->functions.clear();
}

void Optimizer::inlineMarked(Module &module) {
  // The inliner simplifies what it copies.
  StandIns standIns(module);
  for (Function &function : module)
    hideStepsToFirstMembers(function, standIns);
  auto runInliner = [&] {
    AlwaysInlinerPass().run(module, analyses_->modules);
    analyses_->functions.clear();
    analyses_->modules.clear();
  };

  // As in DPC++, functions that return a struct go last. The order shapes all that follows.
  SmallVector<WeakVH, 16> last;
  for (Function &function : module) {
    if (function.hasFnAttribute(Attribute::AlwaysInline) && function.hasStructRetAttr()) {
      function.removeFnAttr(Attribute::AlwaysInline);
      last.emplace_back(&function);
    }
  }
  runInliner();
  for (Value *function : last)
    if (function != nullptr)
      cast<Function>(function)->addFnAttr(Attribute::AlwaysInline);
  if (!last.empty())
    runInliner();
}

void Optimizer::promoteVariables(Function &function) {
  run(SROAPass(SROAOptions::ModifyCFG), function);
}

void Optimizer::eliminateCommonExpressions(Function &function) {
  StandIns standIns(*function.getParent());
  hideStepsToFirstMembers(function, standIns);
  run(EarlyCSEPass(/*UseMemorySSA=*/true), function);
}

void Optimizer::combineInstructions(Function &function) {
  simplifyTypedAddresses(function);
  shiftInPlaceOfRoundTrips(function);
  StandIns standIns(*function.getParent());
  hideFromInstCombine(function, standIns);
  run(InstCombinePass(), function);
  // The constant steps that are visible now are new.
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *step = dyn_cast<GetElementPtrInst>(&instruction))
      countInElementsOfBase(*step);
}

void Optimizer::simplify(Function &function) {
  for (int round = 0; round < 2; ++round) {
    promoteVariables(function);
    eliminateCommonExpressions(function);
    combineInstructions(function);
    run(DCEPass(), function);
  }
}

} // namespace postlink::passes::esimd
