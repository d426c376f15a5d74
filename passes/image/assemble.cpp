#include "passes/image/assemble.h"

#include "passes/image/extract.h"
#include "passes/load/bitcode.h"
#include "passes/load/used_lists.h"
#include "passes/plan/checks.h"
#include "passes/summarize/summarize.h"

using namespace llvm;

namespace postlink::passes {
namespace {

Expected<Assembled> takeWhole(const Input &input, const Options &options) {
  Expected<std::string> bytes = input.fetch();
  if (!bytes)
    return bytes.takeError();
  Assembled result;
  result.ownContext = std::make_unique<LLVMContext>();
  if (Error error = readFully(*bytes, *result.ownContext).moveInto(result.image.module))
    return error;

  Module &module = *result.image.module;
  for (const GlobalValue &global : module.global_values())
    if (Error error = checkSupported(traitsOf(global)))
      return error;
  result.hadUsedLists = hasUsedLists(module);
  for (const Function &function : module)
    if (isEntryPoint(entryKind(function), options.onlyKernelsAreEntryPoints))
      result.image.entryPointNames.push_back(function.getName().str());
  return result;
}

} // namespace

Expected<Assembled> assemble(Workspace &workspace, const Recipe &recipe, ArrayRef<Input> inputs,
                             const Input *header, const Options &options) {
  bool takesWhole = recipe.scope != Scope::Closure && recipe.scope != Scope::WholeProgram;
  if ((takesWhole || header == nullptr) && inputs.size() != 1)
    return createStringError("the recipe does not fit its inputs");
  if (takesWhole) {
    // Or the input would be in memory twice.
    if (recipe.scope == Scope::WholeInput)
      workspace.close();
    return takeWhole(inputs.front(), options);
  }

  Expected<Source &> base =
      workspace.open(header != nullptr ? *header : inputs.front(), options.form);
  if (!base)
    return base.takeError();
  SmallVector<Source *, 4> sources;
  for (const Input &input : inputs) {
    Expected<Source &> source = workspace.source(input);
    if (!source)
      return source.takeError();
    sources.push_back(&*source);
  }

  Assembled result;
  result.hadUsedLists = hasUsedLists(base->module());
  if (Error error = extract(recipe, *base, sources, workspace.types()).moveInto(result.image))
    return error;
  return result;
}

} // namespace postlink::passes
