// The analysis managers that LLVM's passes need. Later ones refer to earlier ones.
#pragma once

#include <llvm/Passes/PassBuilder.h>

namespace postlink::passes {

struct AnalysisManagers {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;

  // An analysis that is registered already stays in place of LLVM's default.
  void registerDefaults(llvm::PassBuilder &builder) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }
};

} // namespace postlink::passes
