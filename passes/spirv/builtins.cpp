#include "passes/spirv/builtins.h"

#include "passes/spirv/mangling.h"
#include "passes/spirv/unsupported.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

constexpr Builtin ordinaryFunctionRow{.name = "", .isImported = true};
constexpr Callee ordinaryFunction{&ordinaryFunctionRow};

template <class Row> const Row *findRow(ArrayRef<Row> rows, StringRef name) {
  const Row *row = find_if(rows, [&](const Row &candidate) { return candidate.name == name; });
  return row == rows.end() ? nullptr : row;
}

Callee classifyIntrinsic(const Function &function) {
  Intrinsic::ID intrinsic = function.getIntrinsicID();
  // The vendor's own intrinsics have no ID here, so their rows include the type suffix.
  StringRef name = intrinsic != 0 ? Intrinsic::getBaseName(intrinsic) : function.getName();
  const Builtin *builtin = findRow(intrinsicBuiltins, name.drop_front(strlen("llvm.")));
  if (builtin == nullptr ||
      (intrinsic == 0 && (!builtin->hasMaxError || builtin->operandCount != function.arg_size())))
    decline("intrinsic '" + name + "'");
  return {builtin};
}

// The first suffix may spell the return type, which is free text for a composite constant.
bool parseSuffixes(StringRef suffixes, Callee &callee) {
  if (callee.builtin->form == CallForm::SpecComposite)
    return !suffixes.contains("_sat") && !suffixes.contains("_rt");
  if (suffixes.starts_with("_R") || suffixes.starts_with("_To"))
    suffixes = suffixes.substr(suffixes.find('_', 1));
  callee.saturates = suffixes.consume_front("_sat");
  callee.rounding = StringSwitch<std::optional<spv::FPRoundingMode>>(suffixes)
                        .Case("_rte", spv::FPRoundingModeRTE)
                        .Case("_rtz", spv::FPRoundingModeRTZ)
                        .Case("_rtp", spv::FPRoundingModeRTP)
                        .Case("_rtn", spv::FPRoundingModeRTN)
                        .Default(std::nullopt);
  if (!callee.saturates && !callee.rounding)
    return suffixes.empty();
  bool isConversion = callee.builtin->form == CallForm::Instruction &&
                      callee.builtin->opcode >= spv::OpConvertFToU &&
                      callee.builtin->opcode <= spv::OpFConvert;
  return isConversion && (suffixes.empty() || callee.rounding);
}

// Aggregates and pointers as values take other paths through the translator.
bool hasSupportedSignature(const Function &function, const Builtin &builtin) {
  if (builtin.form == CallForm::SpecComposite)
    return function.getReturnType()->isAggregateType() || function.getReturnType()->isVectorTy();
  if (builtin.operandCount != allArguments && builtin.operandCount != function.arg_size())
    return false;
  if (function.isVarArg() && builtin.name != "printf")
    return false;
  Type *result = function.getReturnType();
  if (result->isAggregateType() || result->isPointerTy() != (builtin.form == CallForm::PointerCast))
    return false;
  return none_of(function.args(), [&](const Argument &argument) {
    Type *type = argument.getType();
    return type->isAggregateType() || argument.hasPointeeInMemoryValueAttr() ||
           (builtin.form == CallForm::Atomic && type->isPointerTy() != (argument.getArgNo() == 0));
  });
}

// Names that the translator gives a meaning, or that OpenCL C reserves for its runtime.
bool isReservedName(const Function &function, StringRef name) {
  if (name == "printf" || name.contains("_block_invoke") || name.contains("SampledImage") ||
      name.starts_with("spcv.") || name.starts_with("spirv."))
    return true;
  return function.isDeclaration() && name.starts_with("__") && !name.starts_with("__devicelib_") &&
         !name.starts_with("__imf_");
}

} // namespace

Callee classifyCallee(const Function &function) {
  if (function.isIntrinsic())
    return classifyIntrinsic(function);
  StringRef name = getUnqualifiedName(function.getName());
  StringRef suffixed = name;
  if (!suffixed.consume_front("__spirv_")) {
    if (isReservedName(function, name))
      decline("function '" + name + "'");
    return ordinaryFunction;
  }

  bool isMangled = name != function.getName();
  bool isOpenCl = suffixed.consume_front("ocl_");
  StringRef stem = suffixed.take_front(suffixed.find(isOpenCl ? "_R" : "_"));
  Callee callee{findRow(isOpenCl ? openClBuiltins : instructionBuiltins, stem)};
  // The SYCL headers define these wrappers, whose names are not those of instructions.
  if (!function.isDeclaration() && !isOpenCl &&
      (stem == "AtomicMin" || stem == "AtomicMax" || findRow(builtinVariables, stem) != nullptr))
    return ordinaryFunction;
  if (callee.builtin == nullptr || !isMangled || !function.isDeclaration() ||
      !parseSuffixes(suffixed.drop_front(stem.size()), callee) ||
      !hasSupportedSignature(function, *callee.builtin))
    decline("builtin '" + name + "'");
  return callee;
}

const BuiltinVariable *findBuiltinVariable(StringRef name) {
  StringRef stem = name;
  if (!stem.consume_front("__spirv_") && !stem.starts_with("BuiltIn"))
    return nullptr;
  const BuiltinVariable *variable =
      stem != name && stem.consume_front("BuiltIn") ? findRow(builtinVariables, stem) : nullptr;
  if (variable == nullptr)
    decline("builtin variable '" + name + "'");
  return variable;
}

CalleeTable::CalleeTable(const Module &module) {
  for (const Function &function : module)
    if (function.isDeclaration())
      callees_.try_emplace(&function, classifyCallee(function));
}

const Callee &CalleeTable::getCallee(const Function &function) const {
  return function.isDeclaration() ? callees_.find(&function)->second : ordinaryFunction;
}

const Callee &CalleeTable::getCallee(const CallInst &call) const {
  const Function *function = call.getCalledFunction();
  if (function == nullptr)
    decline(call.isInlineAsm() ? "inline assembly" : "indirect call");
  return getCallee(*function);
}

} // namespace postlink::passes::spirv
