#include "passes/optimize/scalar_pipeline.h"

#include "passes/optimize/analysis_managers.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Transforms/IPO/AlwaysInliner.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/IPO/Inliner.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/SCCP.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

using namespace llvm;

namespace postlink::passes {
namespace {

// SimplifyCFG's defaults build no lookup tables and merge no calls, whose operands SPIR-V often
// wants as literals.
FunctionPassManager cleanUpPasses(unsigned level) {
  FunctionPassManager passes;
  passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  passes.addPass(SimplifyCFGPass());
  passes.addPass(InstCombinePass());
  if (level >= 2) {
    passes.addPass(SROAPass(SROAOptions::ModifyCFG));
    passes.addPass(GVNPass());
    passes.addPass(SCCPPass());
    passes.addPass(DSEPass());
    passes.addPass(ADCEPass());
    passes.addPass(InstCombinePass());
  }
  passes.addPass(SimplifyCFGPass());
  return passes;
}

ModulePassManager modulePasses(unsigned level) {
  ModulePassManager passes;
  passes.addPass(AlwaysInlinerPass(/*InsertLifetime=*/level > 0));
  if (level > 0) {
    ModuleInlinerWrapperPass inliner(getInlineParams(level, /*SizeOptLevel=*/0));
    inliner.getPM().addPass(createCGSCCToFunctionPassAdaptor(cleanUpPasses(level),
                                                             /*EagerlyInvalidate=*/true));
    passes.addPass(std::move(inliner));
  }
  passes.addPass(GlobalDCEPass());
  return passes;
}

// Without type-based analysis: device code puns types freely, and is built file by file.
AAManager aliasAnalyses() {
  AAManager analyses;
  analyses.registerFunctionAnalysis<BasicAA>();
  analyses.registerFunctionAnalysis<ScopedNoAliasAA>();
  return analyses;
}

} // namespace

void runScalarPipeline(Module &module, unsigned level) {
  // A device has no C library, so no call may be turned into another of its functions.
  TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  PassInstrumentationCallbacks callbacks;
  OptNoneInstrumentation skipsOptNone(/*DebugLogging=*/false);
  skipsOptNone.registerCallbacks(callbacks);

  AnalysisManagers analyses;
  analyses.functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  analyses.functions.registerPass(aliasAnalyses);
  PassBuilder builder(nullptr, PipelineTuningOptions(), std::nullopt, &callbacks);
  analyses.registerDefaults(builder);
  modulePasses(level).run(module, analyses.modules);
}

} // namespace postlink::passes
