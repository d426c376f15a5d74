#include "passes/lower/compile_time_properties.h"

#include "passes/decorate/annotations.h"
#include "passes/decorate/kernel_attributes.h"
#include "passes/decorate/table.h"
#include "passes/sycl_ir.h"
#include "passes/targets.h"

using namespace llvm;

namespace postlink::passes {
namespace {

DecorationNodes decorationsFor(LLVMContext &context, AttributeSet attributes) {
  DecorationNodes nodes;
  for (Attribute attribute : attributes)
    if (attribute.isStringAttribute())
      if (const Decoration *decoration = findDecoration(attribute.getKindAsString()))
        nodes.append(decorationNodes(context, *decoration, attribute.getValueAsString()));
  return nodes;
}

bool lowerVariable(GlobalVariable &variable) {
  // A sanitizer's table is appending, and gets its decoration when it is published.
  if (!variable.hasAttributes() || variable.hasMetadata(metadata::decorations) ||
      variable.hasAppendingLinkage())
    return false;
  DecorationNodes nodes = decorationsFor(variable.getContext(), variable.getAttributes());
  if (isDeviceGlobal(variable) || variable.hasAttribute(attribute::hostPipe)) {
    uint32_t access =
        numberIn<uint32_t>(variable.getAttribute("sycl-host-access")).value_or(hostReadsAndWrites);
    nodes.push_back(hostAccessNode(variable.getContext(), access, uniqueIdOf(variable)));
  }
  if (!nodes.empty())
    variable.setMetadata(metadata::decorations, MDNode::get(variable.getContext(), nodes));
  return !nodes.empty();
}

bool lowerAlignment(Argument &parameter) {
  constexpr StringLiteral property = "sycl-alignment";
  Function &kernel = *parameter.getParent();
  Attribute given = parameter.getAttributes().getAttribute(property);
  if (!given.isValid())
    return false;
  kernel.removeParamAttr(parameter.getArgNo(), property);
  if (MaybeAlign alignment = parseAlignment(given.getValueAsString());
      alignment && parameter.getType()->isPointerTy())
    parameter.addAttr(Attribute::getWithAlignment(kernel.getContext(), *alignment));
  return true;
}

bool lowerParameterDecorations(Function &kernel) {
  LLVMContext &context = kernel.getContext();
  auto decorationsOf = [&](const Argument &parameter) {
    return decorationsFor(context, parameter.getAttributes());
  };
  if (kernel.hasMetadata(metadata::parameterDecorations) ||
      all_of(kernel.args(),
             [&](const Argument &parameter) { return decorationsOf(parameter).empty(); }))
    return false;
  SmallVector<Metadata *, 8> lists;
  for (const Argument &parameter : kernel.args())
    lists.push_back(MDNode::get(context, decorationsOf(parameter)));
  kernel.setMetadata(metadata::parameterDecorations, MDNode::get(context, lists));
  return true;
}

} // namespace

void deriveKernelMetadata(Function &kernel, const Module &module) {
  if (isKernel(kernel))
    lowerLaunchSizes(kernel, module.getDataLayout());
}

bool lowerCompileTimeProperties(Module &module) {
  bool changed = false;
  for (Function &kernel : make_filter_range(module, isKernel)) {
    changed |= lowerLaunchSizes(kernel, module.getDataLayout());
    for (Argument &parameter : kernel.args())
      changed |= lowerAlignment(parameter);
  }
  if (!targetsSpir(module))
    return changed;

  for (GlobalVariable &variable : module.globals())
    changed |= lowerVariable(variable);
  for (Function &kernel : make_filter_range(module, isKernel)) {
    changed |= lowerParameterDecorations(kernel);
    changed |= lowerExecutionModes(kernel);
  }
  return lowerPointerAnnotations(module) || changed;
}

} // namespace postlink::passes
