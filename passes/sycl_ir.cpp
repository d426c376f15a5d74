#include "passes/sycl_ir.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>

using namespace llvm;

namespace postlink::passes {

bool isKernel(const Function &function) {
  CallingConv::ID convention = function.getCallingConv();
  return convention == CallingConv::SPIR_KERNEL || convention == CallingConv::PTX_Kernel ||
         convention == CallingConv::AMDGPU_KERNEL;
}

bool isSpirKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::SPIR_KERNEL;
}

bool isImplicitLocalArgument(const Argument &argument) {
  return argument.hasAttribute(attribute::implicitLocalArgument);
}

bool isMangledBuiltin(StringRef name) {
  if (!name.consume_front("_Z"))
    return false;
  name = name.drop_while(isDigit);
  return name.starts_with("__spirv_") || name.starts_with("__sycl_") ||
         name.starts_with("__esimd_");
}

bool isProvidedByRuntime(const Function &function) {
  return function.isIntrinsic() || function.getName().starts_with("__") ||
         isMangledBuiltin(function.getName());
}

bool isBfloat16Conversion(StringRef name) {
  if (!name.consume_front("__devicelib_ConvertFToBF16INTEL") &&
      !name.consume_front("__devicelib_ConvertBF16ToFINTEL"))
    return false;
  return is_contained({"", "Vec1", "Vec2", "Vec3", "Vec4", "Vec8", "Vec16"}, name);
}

bool isInvokeSimd(StringRef name) {
  return name.starts_with("_Z33__regcall3____builtin_invoke_simd");
}

EntryKind entryKind(const Function &function) {
  if (function.isDeclaration())
    return EntryKind::Never;
  bool external = function.hasFnAttribute(attribute::moduleId) &&
                  !isMangledBuiltin(function.getName()) &&
                  !function.getName().starts_with("__builtin_");
  bool isVirtual = function.hasFnAttribute(attribute::virtualFunction);
  if (isKernel(function) || (external && isVirtual))
    return EntryKind::Always;
  if (external)
    return EntryKind::WhenExternalsCount;
  return isVirtual ? EntryKind::WhenOnlyKernelsCount : EntryKind::Never;
}

bool isEntryPoint(EntryKind kind, bool onlyKernels) {
  return kind == EntryKind::Always ||
         kind == (onlyKernels ? EntryKind::WhenOnlyKernelsCount : EntryKind::WhenExternalsCount);
}

bool isImportable(const Function &function) {
  if (isProvidedByRuntime(function))
    return false;
  if (!function.isDeclaration() && !function.hasFnAttribute(attribute::moduleId))
    return false;
  // Demangling is slow, and only a name that holds two underscores can start with them.
  return !function.getName().contains("__") || !demangle(function.getName()).starts_with("__");
}

bool isDeviceGlobal(const GlobalVariable &variable) {
  return variable.hasAttribute(attribute::deviceGlobalSize);
}

bool hasImageScope(const GlobalVariable &variable) {
  Attribute scope = variable.getAttribute("sycl-device-image-scope");
  return scope.isValid() && scope.getValueAsString() != "false";
}

StringRef uniqueIdOf(const GlobalVariable &variable) {
  return variable.getAttribute(attribute::uniqueId).getValueAsString();
}

SmallVector<uint64_t, 4> integersOf(const Function &function, StringRef kind) {
  SmallVector<uint64_t, 4> values;
  if (const MDNode *node = function.getMetadata(kind))
    for (const MDOperand &operand : node->operands())
      if (auto *value = mdconst::dyn_extract_or_null<ConstantInt>(operand))
        values.push_back(value->getZExtValue());
  return values;
}

StringRef stringAt(const MDNode *node, unsigned index) {
  if (node == nullptr || index >= node->getNumOperands())
    return {};
  auto *text = dyn_cast_or_null<MDString>(node->getOperand(index));
  return text != nullptr ? text->getString() : StringRef();
}

Metadata *integerNode(LLVMContext &context, uint32_t value) {
  return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
}

SmallVector<CallInst *, 8> callsUsing(Function &function) {
  SmallVector<CallInst *, 8> calls;
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user))
      calls.push_back(call);
  return calls;
}

bool storesThrough(const Use &use) {
  return isa<StoreInst>(use.getUser()) && use.getOperandNo() == StoreInst::getPointerOperandIndex();
}

SmallVector<Aspect, 4> usedAspects(const Function &function) {
  SmallVector<Aspect, 4> aspects;
  const MDNode *node = function.getMetadata(metadata::usedAspects);
  if (node == nullptr)
    return aspects;
  for (const MDOperand &operand : node->operands()) {
    auto *pair = dyn_cast_or_null<MDNode>(operand);
    Metadata *number =
        pair != nullptr && pair->getNumOperands() == 2 ? pair->getOperand(1).get() : operand.get();
    if (auto *value = mdconst::dyn_extract_or_null<ConstantInt>(number))
      aspects.push_back({stringAt(pair, 0), static_cast<uint32_t>(value->getZExtValue())});
  }
  return aspects;
}

} // namespace postlink::passes
