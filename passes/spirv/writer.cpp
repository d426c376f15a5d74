#include "passes/spirv/writer.h"

#include "passes/spirv/function_writer.h"
#include "passes/spirv/intrinsic_expansion.h"
#include "passes/spirv/lowering.h"
#include "passes/spirv/unsupported.h"

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

std::string writeLoweredModule(Module &module, const TranslatorOptions &options) {
  ModuleState state(module, options);
  if (module.empty() && module.global_empty())
    state.binary.require(spv::CapabilityLinkage);
  for (GlobalVariable &variable : module.globals())
    state.symbols.declareVariable(variable);
  for (Function &function : module)
    if (function.isDeclaration() && state.callees.getCallee(function).builtin->isImported)
      state.symbols.getFunction(function);

  FunctionWriter writer(state);
  for (Function &function : module)
    if (!function.isDeclaration() && !isHelper(function))
      writer.writeFunction(function);
  for (Function &function : module)
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL)
      state.symbols.addEntryPoint(function);
  for (Function &function : module)
    if (isHelper(function))
      writer.writeFunction(function);
  if (state.debugEntries) {
    state.debugEntries->addAllEntries();
    addDebugLocations(state.markedFunctions, *state.debugEntries, state.types, state.symbols);
  }
  return state.binary.serialize();
}

} // namespace

std::variant<std::string, Declined> writeSpirv(Module &module, const TranslatorOptions &options) {
  if (!options.unsupportedFlag.empty())
    return Declined{options.unsupportedFlag};
  bool changedModule = false;
  try {
    checkSymbols(module);
    changedModule = true;
    lowerModule(module);
    return writeLoweredModule(module, options);
  } catch (const UnsupportedConstruct &unsupported) {
    return Declined{unsupported.what(), changedModule};
  }
}

} // namespace postlink::passes::spirv
