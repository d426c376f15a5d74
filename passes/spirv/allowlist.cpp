#include "passes/spirv/allowlist.h"

#include "passes/spirv/builtins.h"
#include "passes/spirv/symbols.h"
#include "passes/spirv/unsupported.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// clang-format off
constexpr StringLiteral enumAttributes[] = {
    "align", "alwaysinline", "builtin", "byval", "captures", "cold", "convergent",
    "dead_on_unwind", "dereferenceable", "dereferenceable_or_null", "hot", "immarg", "initializes",
    "inlinehint", "memory", "minsize", "mustprogress", "noalias", "nobuiltin", "nocallback",
    "noduplicate", "nofpclass", "nofree", "noinline", "nomerge", "nonnull", "norecurse",
    "noreturn", "nosync", "noundef", "nounwind", "optnone", "optsize", "range", "readnone",
    "readonly", "returned", "signext", "speculatable", "sret", "ssp", "sspstrong", "uwtable",
    "willreturn", "writable", "writeonly", "zeroext"};

constexpr StringLiteral stringAttributes[] = {
    "approx-func-fp-math", "denormal-fp-math", "denormal-fp-math-f32", "fpbuiltin-max-error",
    "frame-pointer",
    "min-legal-vector-width", "no-builtins", "no-infs-fp-math", "no-nans-fp-math",
    "no-signed-zeros-fp-math", "no-trapping-math", "stack-protector-buffer-size",
    "sycl-device-global-size", "sycl-device-image-scope", "sycl-entry-point", "sycl-host-access",
    "sycl-implicit-local-arg",
    "sycl-module-id", "sycl-nd-range-kernel", "sycl-optlevel", "sycl-single-task",
    "sycl-single-task-kernel", "sycl-sub-group-size", "sycl-unique-id", "sycl-work-group-size",
    "sycl-work-group-size-hint", "sycl-work-group-static", "uniform-work-group-size",
    "unsafe-fp-math"};

constexpr StringLiteral namedMetadata[] = {
    "llvm.ident", "opencl.spir.version", "sycl-esimd-split-status", "sycl_aspects",
    "sycl_types_that_use_aspects", "sycl.specialization-constants",
    "sycl.specialization-constants-default-values",
    "sycl.specialization-constants-default-values-module"};

constexpr StringLiteral symbolMetadata[] = {
    "kernel_arg_accessor_ptr", "kernel_arg_exclusive_ptr", "kernel_arg_runtime_aligned",
    "parallel_for_work_item", "srcloc", "sycl_declared_aspects", "sycl_fixed_targets",
    "sycl_kernel_omit_args", "sycl_used_aspects", "work_group_num_dim", "work_group_scope",
    "work_item_scope"};

constexpr StringLiteral instructionMetadata[] = {
    "align", "dereferenceable", "intel-tbaa", "invariant.load", "nonnull", "noundef", "prof",
    "range", "srcloc", "tbaa", "tbaa.struct", "unpredictable", "work_group_scope",
    "work_item_scope"};

constexpr StringLiteral loopProperties[] = {
    "llvm.loop.mustprogress", "llvm.loop.peeled.count", "llvm.loop.unroll.runtime.disable"};

constexpr StringLiteral moduleFlags[] = {
    "frame-pointer", "PIC Level", "PIE Level", "sycl-device", "uwtable", "wchar_size"};
// clang-format on

constexpr StringLiteral writtenFunctionMetadata[] = {
    "intel_reqd_sub_group_size", "kernel_arg_buffer_location", "reqd_work_group_size",
    "work_group_size_hint"};
constexpr StringLiteral writtenVariableMetadata[] = {"spirv.Decorations"};
constexpr StringLiteral writtenInstructionMetadata[] = {"alias.scope", "fpmath", "llvm.loop",
                                                        "noalias", "nontemporal"};
constexpr StringLiteral debugModuleFlags[] = {"Debug Info Version", "Dwarf Version"};

constexpr StringLiteral triples[] = {"spir64-unknown-unknown", "spir64_x86_64-unknown-unknown",
                                     "spir64_gen-unknown-unknown"};
constexpr StringLiteral dataLayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-"
                                     "v256:256-v512:512-v1024:1024-n8:16:32:64-G1";

void checkAttributes(AttributeSet attributes) {
  for (Attribute attribute : attributes) {
    bool isString = attribute.isStringAttribute();
    StringRef name = isString ? attribute.getKindAsString()
                              : Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
    if (!is_contained(isString ? ignoredStringAttributes : acceptedEnumAttributes, name))
      decline("attribute '" + name + "'");
  }
}

void checkMetadataKind(LLVMContext &context, unsigned kind, NameList ignored, NameList written) {
  SmallVector<StringRef, 64> names;
  context.getMDKindNames(names);
  if (!is_contained(ignored, names[kind]) && !is_contained(written, names[kind]))
    decline("metadata '" + names[kind] + "'");
}

void checkNamedMetadata(const Module &module) {
  // The translator's reader strips debug information of another version.
  if (module.getNamedMetadata("llvm.dbg.cu") != nullptr &&
      getDebugMetadataVersionFromModule(module) != DEBUG_METADATA_VERSION)
    decline("debug information without its version");
  for (const NamedMDNode &node : module.named_metadata())
    if (!is_contained(ignoredNamedMetadata, node.getName()) && node.getName() != "spirv.Source" &&
        node.getName() != "llvm.module.flags" && node.getName() != "llvm.dbg.cu")
      decline("metadata '" + node.getName() + "'");

  // For OpenCL C, the translator rewrites calls by other rules.
  const NamedMDNode *source = module.getNamedMetadata("spirv.Source");
  if (source == nullptr || source->getNumOperands() == 0 ||
      source->getOperand(0)->getNumOperands() != 2 ||
      getIntegerOperand(*source->getOperand(0), 0) != spv::SourceLanguageOpenCL_CPP ||
      getIntegerOperand(*source->getOperand(0), 1) != openClCppVersion)
    decline("source language other than SYCL");

  SmallVector<Module::ModuleFlagEntry, 8> flags;
  module.getModuleFlagsMetadata(flags);
  for (const Module::ModuleFlagEntry &flag : flags)
    if (!is_contained(ignoredModuleFlags, flag.Key->getString()) &&
        !is_contained(debugModuleFlags, flag.Key->getString()))
      decline("module flag '" + flag.Key->getString() + "'");
}

class SymbolChecker {
public:
  void checkVariable(const GlobalVariable &variable) {
    checkSymbol(variable, writtenVariableMetadata, variableKinds_);
    checkAttributes(variable.getAttributes());
    findBuiltinVariable(variable.getName());
    if (variable.getName().starts_with("llvm.") || variable.isThreadLocal() ||
        variable.isExternallyInitialized() ||
        !is_contained({Global, ReadOnly, Local}, variable.getAddressSpace()) ||
        (variable.hasMetadata("spirv.Decorations") && variable.getAddressSpace() != Global))
      decline("variable '" + variable.getName() + "'");
  }

  void checkFunction(const Function &function) {
    // The translator erases these before it looks at them.
    if (function.isDeclaration() && function.use_empty())
      return;
    checkSymbol(function, writtenFunctionMetadata, functionKinds_);
    if (attributeLists_.insert(function.getAttributes()).second)
      for_each(function.getAttributes(), checkAttributes);
    const Builtin &builtin = *classifyCallee(function).builtin;

    bool isKernel = function.getCallingConv() == CallingConv::SPIR_KERNEL;
    if (!function.hasName() || function.hasPrivateLinkage() || function.hasPersonalityFn() ||
        function.hasPrefixData() || function.hasPrologueData() || function.hasGC() ||
        function.getAddressSpace() != 0 || (isKernel && function.isDeclaration()) ||
        (function.isVarArg() && builtin.form == CallForm::Function) ||
        (!isKernel && !is_contained({CallingConv::SPIR_FUNC, CallingConv::C, CallingConv::Fast},
                                    function.getCallingConv())))
      decline("function '" + function.getName() + "'");
    if (any_of(function.getFunctionType()->subtypes(),
               [](Type *type) { return type->isArrayTy() && containsPointer(type); }))
      decline("value that is an array of pointers");
    if (const MDNode *locations = function.getMetadata("kernel_arg_buffer_location"))
      for (unsigned index = 0; index < function.arg_size(); ++index)
        if (function.getArg(index)->getType()->isPointerTy() &&
            getIntegerOperand(*locations, index) != ~Word(0))
          decline("buffer location of a kernel argument");
  }

private:
  static void checkSymbol(const GlobalObject &symbol, NameList writtenMetadata,
                          SmallDenseSet<unsigned, 16> &acceptedKinds) {
    if (!symbol.hasLocalLinkage() && !symbol.hasExternalLinkage() &&
        !symbol.hasLinkOnceODRLinkage() && !symbol.hasWeakODRLinkage() &&
        !symbol.hasWeakAnyLinkage() && !symbol.hasExternalWeakLinkage())
      decline("linkage of '" + symbol.getName() + "'");
    if (symbol.hasSection() || (!symbol.hasName() && !symbol.hasLocalLinkage()))
      decline("section or missing name of symbol '" + symbol.getName() + "'");
    SmallVector<std::pair<unsigned, MDNode *>, 8> attachments;
    symbol.getAllMetadata(attachments);
    if (symbol.hasMetadata(LLVMContext::MD_dbg) &&
        symbol.getParent()->getNamedMetadata("llvm.dbg.cu") == nullptr)
      decline("source location without debug information");
    for (auto [kind, node] : attachments)
      if (kind != LLVMContext::MD_dbg && acceptedKinds.insert(kind).second)
        checkMetadataKind(symbol.getContext(), kind, ignoredSymbolMetadata, writtenMetadata);
  }

  SmallDenseSet<unsigned, 16> variableKinds_;
  SmallDenseSet<unsigned, 16> functionKinds_;
  DenseSet<AttributeList> attributeLists_;
};

} // namespace

const NameList acceptedEnumAttributes = enumAttributes;
const NameList ignoredStringAttributes = stringAttributes;
const NameList ignoredNamedMetadata = namedMetadata;
const NameList ignoredModuleFlags = moduleFlags;
const NameList ignoredSymbolMetadata = symbolMetadata;
const NameList ignoredInstructionMetadata = instructionMetadata;
const NameList ignoredLoopProperties = loopProperties;

void checkSymbols(const Module &module) {
  if (!is_contained(triples, module.getTargetTriple().str()))
    decline("target '" + module.getTargetTriple().str() + "'");
  if (module.getDataLayoutStr() != dataLayout)
    decline("data layout '" + module.getDataLayoutStr() + "'");
  if (!module.alias_empty() || !module.ifunc_empty() || !module.getModuleInlineAsm().empty())
    decline("alias, ifunc or module-level assembly");
  checkNamedMetadata(module);
  SymbolChecker checker;
  for (const Function &function : module)
    checker.checkFunction(function);
  for (const GlobalVariable &variable : module.globals())
    checker.checkVariable(variable);
}

void InstructionAllowlist::check(const Instruction &instruction) {
  if (instruction.hasMetadataOtherThanDebugLoc()) {
    SmallVector<std::pair<unsigned, MDNode *>, 4> attachments;
    instruction.getAllMetadataOtherThanDebugLoc(attachments);
    for (auto [kind, node] : attachments)
      if (acceptedKinds_.insert(kind).second)
        checkMetadataKind(instruction.getContext(), kind, ignoredInstructionMetadata,
                          writtenInstructionMetadata);
  }
  if (const auto *call = dyn_cast<CallInst>(&instruction)) {
    if (call->hasOperandBundles())
      decline("operand bundle '" + call->getOperandBundleAt(0).getTagName() + "'");
    if (acceptedAttributes_.insert(call->getAttributes()).second)
      for_each(call->getAttributes(), checkAttributes);
  }
}

} // namespace postlink::passes::spirv
