#include "passes/esimd/esimd.h"

#include "passes/esimd/invoke_simd.h"
#include "passes/esimd/lower.h"
#include "passes/esimd/parts.h"
#include "passes/esimd/queries.h"
#include "passes/image/clean_up.h"

using namespace llvm;

namespace postlink::passes {
namespace {

// Whatever calls ESIMD code is ESIMD code, such as the headers' wrappers of a kernel's function.
bool markCallers(Module &module) {
  SmallVector<Function *, 8> marked;
  for (Function &function : module) {
    if (esimd::isMarked(function))
      marked.push_back(&function);
    if (!esimd::intrinsicName(function).empty())
      for (CallInst *call : esimd::directCalls(function))
        marked.push_back(call->getFunction());
  }
  bool changed = false;
  for (Function *function : esimd::withCallers(marked))
    changed |= esimd::mark(*function);
  return changed;
}

Expected<EsimdResult> processWhole(Image image, const Options &options) {
  image.kind = CodeKind::Esimd;
  if (options.lowerEsimd)
    if (Error error = esimd::lower(*image.module, options))
      return error;
  EsimdResult result{.rewritten = options.lowerEsimd};
  result.images.push_back(std::move(image));
  return result;
}

} // namespace

bool hasEsimdCode(const Module &module) { return any_of(module, esimd::isMarked); }

bool prepareEsimd(Image &image, Scope scope, const Options &options) {
  bool marked = markCallers(*image.module);
  bool lowered = esimd::lowerInvokeSimd(image);
  if (lowered && scope == Scope::Closure)
    esimd::releaseUncalledTargets(image, options);
  return marked || lowered;
}

Expected<EsimdResult> processEsimd(Image image, const Options &options) {
  if (all_of(make_pointee_range(image.entryPoints()), esimd::isMarked))
    return processWhole(std::move(image), options);
  if (options.irOutputOnly)
    return createStringError("some modules had to be split, '-ir-output-only' can't be used");

  Expected<esimd::Parts> parts = esimd::separate(std::move(image), options);
  if (!parts)
    return parts.takeError();
  EsimdResult result{.rewritten = true};
  if (!options.allowImageDependencies)
    result.undefinedFunctions = undefinedFunctions(*parts->scalar.module);
  if (options.lowerEsimd)
    if (Error error = esimd::lower(*parts->esimd.module, options))
      return error;

  if (options.splitEsimd) {
    result.images.push_back(std::move(parts->esimd));
    result.images.push_back(std::move(parts->scalar));
    return result;
  }
  Expected<Image> joined = esimd::rejoin(std::move(*parts), options);
  if (!joined)
    return joined.takeError();
  result.images.push_back(std::move(*joined));
  return result;
}

} // namespace postlink::passes
