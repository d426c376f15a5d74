// The order of the passes.
#include "passes/pipeline.h"

#include "passes/esimd/esimd.h"
#include "passes/image/assemble.h"
#include "passes/image/canonical_form.h"
#include "passes/image/clean_up.h"
#include "passes/load/bitcode.h"
#include "passes/load/used_lists.h"
#include "passes/lower/compile_time_properties.h"
#include "passes/lower/joint_matrix.h"
#include "passes/lower/sanitizer.h"
#include "passes/lower/spec_constants.h"
#include "passes/optimize/dead_arguments.h"
#include "passes/optimize/link_time.h"
#include "passes/spirv/writer.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

#include <llvm/IR/Constants.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace postlink::passes {
namespace {

void markCodeKind(Module &module, CodeKind kind) {
  LLVMContext &context = module.getContext();
  Constant *number = ConstantInt::get(Type::getInt8Ty(context), to_underlying(kind));
  module.getOrInsertNamedMetadata("sycl-esimd-split-status")
      ->addOperand(MDNode::get(context, ConstantAsMetadata::get(number)));
}

Image copyForDefaultValues(const Image &image) {
  Image copy{.ownContext = image.ownContext,
             .module = CloneModule(*image.module),
             .kind = image.kind,
             .definesVirtualFunctions = image.definesVirtualFunctions,
             .hasDefaultValues = true};
  dropAspectNumbering(*copy.module);
  for (const Function &function : *copy.module)
    if (isSpirKernel(function))
      copy.entryPointNames.push_back(function.getName().str());
  return copy;
}

Expected<bool> lowerConstants(Image &image, SpecConstantMode mode) {
  if (image.hasDefaultValues)
    return lowerSpecConstants(*image.module, SpecConstantLowering::Defaults);
  if (mode == SpecConstantMode::Keep)
    return false;
  return lowerSpecConstants(*image.module, mode == SpecConstantMode::Native
                                               ? SpecConstantLowering::Native
                                               : SpecConstantLowering::Emulated);
}

std::string writeIr(Module &module, const Options &options) {
  // As in DPC++, only the file's own name is kept.
  StringRef source = module.getSourceFileName();
  module.setSourceFileName(
      sys::path::filename(source == inputPlaceholder ? options.sourceName : source).str());
  if (options.dropSourcePaths)
    dropSourcePaths(module);
  return options.textualOutput ? writeText(module) : writeBitcode(module);
}

// Leaves the code empty if the SPIR-V writer changes the module before it declines.
void writeCode(Module &module, const Options &options, FinishedImage &finished) {
  if (options.translator) {
    auto written = spirv::writeSpirv(module, *options.translator);
    auto *declined = std::get_if<spirv::Declined>(&written);
    if (declined == nullptr) {
      finished.code = std::get<std::string>(std::move(written));
      finished.isSpirv = true;
      return;
    }
    finished.declineReason = std::move(declined->construct);
    if (declined->changedModule)
      return;
  }
  finished.code = writeIr(module, options);
}

void prepare(Image &image, Scope scope, const Options &options, BuildResult &result) {
  Module &module = *image.module;
  if (options.lowerProperties)
    result.rewritten |= lowerCompileTimeProperties(module);
  cleanUsedLists(module);
  if (scope == Scope::Closure)
    dropAspectNumbering(module);
  result.rewritten |= publishSanitizerTable(module);
  result.rewritten |= lowerJointMatrices(module);
  result.rewritten |= prepareEsimd(image, scope, options);
  cleanUp(image, options);
}

void optimize(Image &image, const Options &options) {
  if (options.lto == Lto::Full)
    optimizeAtLinkTime(image, options);
  if (options.lto != Lto::Off)
    removeDeadArguments(image, options);
}

bool needsBfloat16Libraries(const Module &module) {
  return targetsSpir(module) && any_of(module, [](const Function &function) {
           return function.isDeclaration() && isBfloat16Conversion(function.getName());
         });
}

void finish(Image &image, const Options &options, BuildResult &result) {
  Module &module = *image.module;
  if (!options.irOutputOnly)
    markCodeKind(module, image.kind);
  if (image.hasDefaultValues)
    module.getOrInsertNamedMetadata("sycl.specialization-constants-default-values-module");
  cleanUp(image, options);

  std::vector<GlobalValue *> order;
  if (options.form == ImageForm::Canonical) {
    order = canonicalOrder(image);
    renumberLocalNames(image, order);
    dropSourceOffsets(module);
  }
  FinishedImage finished{.description = describe(image, options),
                         .kind = image.kind,
                         .hasDefaultValues = image.hasDefaultValues};
  for (const Function *function : image.entryPoints())
    finished.entryPoints.push_back(function->getName().str());
  applyOrder(module, order);
  result.needsBfloat16Libraries |= needsBfloat16Libraries(module);
  writeCode(module, options, finished);
  result.images.push_back(std::move(finished));
}

BuildResult finishLibrary(Module &module, Scope scope, const Options &options) {
  markCodeKind(module, CodeKind::Mixed);
  BuildResult result;
  FinishedImage &finished = result.images.emplace_back();
  finished.description.properties = describeBfloat16Library(module, scope == Scope::Bfloat16Native);
  writeCode(module, options, finished);
  return result;
}

Expected<BuildResult> buildOnce(Workspace &workspace, const Recipe &recipe, ArrayRef<Input> inputs,
                                const Input *header, const Options &options) {
  Expected<Assembled> assembled = assemble(workspace, recipe, inputs, header, options);
  if (!assembled)
    return assembled.takeError();
  Module &module = *assembled->image.module;
  if (recipe.scope == Scope::Bfloat16Fallback || recipe.scope == Scope::Bfloat16Native)
    return finishLibrary(module, recipe.scope, options);

  BuildResult result;
  result.rewritten = assembled->hadUsedLists;
  prepare(assembled->image, recipe.scope, options, result);
  if (recipe.scope == Scope::Closure && !options.allowImageDependencies)
    result.undefinedFunctions = undefinedFunctions(module);

  SmallVector<Image, 2> images;
  if (!hasEsimdCode(module)) {
    images.push_back(std::move(assembled->image));
  } else {
    // Lowering fixes the kernels' signatures, so this cannot wait.
    if (options.lto != Lto::Off)
      removeDeadArguments(assembled->image, options);
    Expected<EsimdResult> processed = processEsimd(std::move(assembled->image), options);
    if (!processed)
      return processed.takeError();
    images = std::move(processed->images);
    append_range(result.undefinedFunctions, processed->undefinedFunctions);
    result.rewritten |= processed->rewritten;
  }
  if (options.defaultValueImages)
    for (size_t index = 0, count = images.size(); index < count; ++index)
      if (usesSpecConstants(*images[index].module))
        images.push_back(copyForDefaultValues(images[index]));

  for (Image &image : images) {
    Expected<bool> lowered = lowerConstants(image, options.specConstants);
    if (!lowered)
      return lowered.takeError();
    result.rewritten |= *lowered || options.lto != Lto::Off;
    if (image.kind == CodeKind::Scalar)
      optimize(image, options);
    finish(image, options, result);
  }
  return result;
}

} // namespace

Expected<BuildResult> build(Workspace &workspace, const Recipe &recipe, ArrayRef<Input> inputs,
                            const Input *header, const Options &options) {
  Expected<BuildResult> result = buildOnce(workspace, recipe, inputs, header, options);
  auto lacksCode = [](const FinishedImage &image) { return image.code.empty(); };
  if (!result || none_of(result->images, lacksCode))
    return result;

  // This is rare, and cheaper overall than a copy of every module.
  Options withoutWriter = options;
  withoutWriter.translator.reset();
  Expected<BuildResult> rebuilt = buildOnce(workspace, recipe, inputs, header, withoutWriter);
  if (!rebuilt)
    return rebuilt;
  for (auto [image, asIr] : zip_equal(result->images, rebuilt->images))
    if (lacksCode(image))
      image.code = std::move(asIr.code);
  return result;
}

} // namespace postlink::passes
