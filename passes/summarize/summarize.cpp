#include "passes/summarize/summarize.h"

#include "passes/errors.h"
#include "passes/load/bitcode.h"
#include "passes/load/header.h"
#include "passes/lower/compile_time_properties.h"
#include "passes/references.h"
#include "passes/summarize/kernel_hash.h"
#include "passes/summarize/split_key.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StableHashing.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace postlink::passes {
namespace {

Trait traitIf(bool condition, Trait trait) { return condition ? trait : Trait::None; }

// The runtime points all copies of a device global at one allocation. The back end supplies the
// builtin variables, which at times are declared without `constant`.
bool isImageState(const GlobalVariable &variable) {
  if (variable.hasAttribute(attribute::hostPipe))
    return true;
  return !variable.isConstant() && variable.getAddressSpace() != localSpace &&
         !isDeviceGlobal(variable) && !variable.getName().starts_with("llvm.") &&
         !variable.getName().starts_with("__spirv_BuiltIn");
}

// The input stays as it is, because other jobs may share it.
std::string loweredSplitKey(const Function &function) {
  std::unique_ptr<Function> copy(
      Function::Create(function.getFunctionType(), GlobalValue::ExternalLinkage));
  copy->setCallingConv(function.getCallingConv());
  copy->setAttributes(function.getAttributes());
  copy->copyMetadata(&function, 0);
  deriveKernelMetadata(*copy, *function.getParent());
  return splitKey(*copy);
}

class Summarizer {
public:
  Summarizer(const Source &source, ImageForm form, bool lowerProperties)
      : form_(form), lowerProperties_(lowerProperties) {
    numbers_.reserve(source.symbols().size());
    for (auto [number, global] : enumerate(source.symbols()))
      numbers_[global] = number;
    GlobalVariable *used = source.module().getNamedGlobal(usedList);
    if (used != nullptr && used->hasInitializer())
      for (Value *element : used->getInitializer()->operand_values())
        if (auto *function = dyn_cast<Function>(element->stripPointerCasts());
            function != nullptr && function != element && isKernel(*function))
          usedKernelCasts_.insert(element);
  }

  Symbol describe(GlobalValue &global) {
    Symbol symbol;
    symbol.name = global.getName();
    symbol.linkage = global.getLinkage();
    symbol.visibility = global.getVisibility();
    symbol.unnamedAddress = global.getUnnamedAddr();
    symbol.traits = traitsOf(global);
    if (const Comdat *comdat = global.getComdat()) {
      symbol.comdat = comdat->getName();
      symbol.comdatKind = comdat->getSelectionKind();
    }

    SmallSetVector<uint32_t, 16> references;
    forEachReference(global, [&](GlobalValue &target) {
      // An intrinsic that the reader declared while upgrading a call has no number.
      if (auto found = numbers_.find(&target); found != numbers_.end())
        references.insert(found->second);
    });
    symbol.references.assign(references.begin(), references.end());

    if (auto *function = dyn_cast<Function>(&global))
      describeCode(*function, symbol);
    else if (isa<GlobalAlias>(global))
      symbol.kind = SymbolKind::Alias;
    else if (global.getValueType()->isSized())
      symbol.size = global.getDataLayout().getTypeAllocSize(global.getValueType());
    return symbol;
  }

private:
  void describeCode(Function &function, Symbol &symbol) {
    symbol.kind = SymbolKind::Function;
    symbol.entry = entryKind(function);
    if (symbol.entry != EntryKind::Never) {
      symbol.splitKey = lowerProperties_ ? loweredSplitKey(function) : splitKey(function);
      symbol.sourceFileLength =
          function.getFnAttribute(attribute::moduleId).getValueAsString().size();
    }
    if (symbol.has(Trait::AddressTaken))
      symbol.signature = hashOf(function.getFunctionType());
    if (form_ == ImageForm::Canonical && symbol.has(Trait::Kernel)) {
      symbol.codeHash = hashCode(function);
      symbol.settingsHash = hashSettings(function);
    }

    for (Instruction &instruction : instructions(function)) {
      ++symbol.size;
      if (auto *call = dyn_cast<CallInst>(&instruction); call != nullptr && call->isIndirectCall())
        symbol.indirectCalls.push_back(hashOf(call->getFunctionType()));
      if (!usedKernelCasts_.empty())
        for (Value *operand : instruction.operand_values())
          if (isa<ConstantExpr>(operand) && usedKernelCasts_.contains(operand))
            symbol.traits |= Trait::UsesKernelAsValue;
    }
  }

  // Linking merges structs of equal layout, so their names count only once it is over.
  uint64_t hashOf(Type *type) const {
    SmallVector<stable_hash, 8> parts{type->getTypeID(), type->getScalarSizeInBits()};
    if (auto *structure = dyn_cast<StructType>(type);
        structure != nullptr && structure->hasName() && form_ == ImageForm::AsLinked)
      parts.push_back(xxh3_64bits(structure->getName()));
    else if (type->isPointerTy())
      parts.push_back(type->getPointerAddressSpace());
    else if (type->isArrayTy())
      parts.push_back(type->getArrayNumElements());
    else if (auto *vector = dyn_cast<FixedVectorType>(type))
      parts.push_back(vector->getNumElements());
    else if (type->isFunctionTy())
      parts.push_back(static_cast<stable_hash>(type->isFunctionVarArg()));
    for (Type *part : type->subtypes())
      parts.push_back(hashOf(part));
    return stable_hash_combine(parts);
  }

  ImageForm form_;
  bool lowerProperties_;
  DenseMap<const GlobalValue *, uint32_t> numbers_;
  SmallPtrSet<const Value *, 8> usedKernelCasts_;
};

} // namespace

Trait traitsOf(const GlobalValue &global) {
  Trait traits = traitIf(!global.isDeclaration(), Trait::Defined);
  if (const auto *function = dyn_cast<Function>(&global)) {
    bool kernel = isKernel(*function);
    traits |=
        traitIf(kernel, Trait::Kernel) | traitIf(isImportable(*function), Trait::Importable) |
        traitIf(!kernel && function->hasFnAttribute(attribute::addressTaken), Trait::AddressTaken) |
        traitIf(function->hasFnAttribute(attribute::virtualFunction) ||
                    function->hasFnAttribute(attribute::virtualCalls),
                Trait::VirtualDispatch);
  } else if (const auto *variable = dyn_cast<GlobalVariable>(&global)) {
    bool deviceGlobal = isDeviceGlobal(*variable);
    traits |= traitIf(deviceGlobal, Trait::DeviceGlobal) |
              traitIf(deviceGlobal && hasImageScope(*variable), Trait::ImageScope) |
              traitIf(isImageState(*variable), Trait::ImageState) |
              traitIf(variable->getSection() == "omp_offloading_entries", Trait::OpenMpEntry);
  }
  return traits;
}

Expected<Summary> summarize(Source &source, const SummaryOptions &options) {
  Module &module = source.module();
  if (!module.ifunc_empty())
    return make_error<RefusalError>(Refusal::Linkage, "device code holds an ifunc");
  // DPC++ merges these cyclic trees in its own way, and LLVM's reader overflows its stack on them.
  if (module.getNamedMetadata("intel.module.optreport") != nullptr)
    return make_error<RefusalError>(Refusal::Linkage,
                                    "device code holds an optimization report (-qopt-report)");

  Summary summary;
  summary.isOutline = options.outline;
  summary.triple = module.getTargetTriple().str();
  if (options.form == ImageForm::Canonical && options.part == 0)
    summary.header = writeHeader(module);

  Summarizer summarizer(source, options.form, options.lowerProperties);
  size_t total = source.symbols().size();
  size_t begin = total * options.part / options.partCount;
  size_t end = total * (options.part + 1) / options.partCount;
  for (GlobalValue *global : source.symbols().slice(begin, end - begin)) {
    if (auto *function = dyn_cast<Function>(global);
        function != nullptr && (!options.outline || isKernel(*function)))
      if (Error error = readBody(*function))
        return error;
    if (options.verify && options.partCount > 1 && isa<Function>(global) &&
        !global->isDeclaration())
      if (Error error = verify(*cast<Function>(global)))
        return error;
    summary.symbols.push_back(summarizer.describe(*global));
  }
  if (options.verify && options.partCount == 1)
    if (Error error = verify(module))
      return error;
  return summary;
}

} // namespace postlink::passes
