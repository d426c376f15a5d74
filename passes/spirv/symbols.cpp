#include "passes/spirv/symbols.h"

#include "passes/spirv/unsupported.h"

#include <numeric>

using namespace llvm;

namespace postlink::passes::spirv {

Word getIntegerOperand(const MDNode &node, unsigned index) {
  const ConstantInt *integer =
      index < node.getNumOperands()
          ? mdconst::dyn_extract_or_null<ConstantInt>(node.getOperand(index))
          : nullptr;
  if (integer == nullptr || !integer->getValue().isIntN(32))
    decline("metadata without a 32-bit integer as operand " + Twine(index));
  return integer->getZExtValue();
}

void SymbolTable::decorateLinkage(Id id, const GlobalValue &global) {
  if (global.hasLocalLinkage())
    return;
  Operands operands;
  appendString(operands, global.getName());
  operands.push_back(global.isDeclaration()           ? spv::LinkageTypeImport
                     : global.hasLinkOnceODRLinkage() ? spv::LinkageTypeLinkOnceODR
                                                      : spv::LinkageTypeExport);
  binary_.require(spv::CapabilityLinkage);
  if (global.hasLinkOnceODRLinkage())
    binary_.requireExtension("SPV_KHR_linkonce_odr");
  binary_.decorate(id, spv::DecorationLinkageAttributes, operands);
}

void SymbolTable::decorateHostAccess(Id id, const MDNode &decorations) {
  for (const MDOperand &operand : decorations.operands()) {
    const auto *decoration = dyn_cast_or_null<MDNode>(operand);
    if (decoration == nullptr)
      decline("malformed metadata 'spirv.Decorations'");
    Word kind = getIntegerOperand(*decoration, 0);
    if (kind != decorationHostAccess || decoration->getNumOperands() != 3 ||
        !isa_and_nonnull<MDString>(decoration->getOperand(2)))
      decline("decoration " + Twine(kind) + " on a variable");
    Operands operands{getIntegerOperand(*decoration, 1)};
    appendString(operands, cast<MDString>(decoration->getOperand(2))->getString());
    binary_.require(capabilityGlobalVariableDecorations);
    binary_.decorate(id, decorationHostAccess, operands);
  }
}

void SymbolTable::declareVariable(GlobalVariable &variable) {
  // The translator takes such a variable for the text of an annotation, and declares it late.
  auto isUnusedAddress = [](const User *user) {
    return isa<GetElementPtrInst>(user) && user->use_empty();
  };
  if (any_of(variable.users(), isUnusedAddress) && all_of(variable.users(), [&](const User *user) {
        return isUnusedAddress(user) || isa<Constant>(user);
      }))
    decline("variable '" + variable.getName() + "' with only unused addresses");

  Operands operands{getStorageClass(variable.getAddressSpace())};
  Type *type = pointees_.getType(variable);
  Constant *initializer = variable.hasInitializer() ? variable.getInitializer() : nullptr;
  if (auto *undefined = dyn_cast_or_null<UndefValue>(initializer)) {
    if (undefined->getType()->isStructTy())
      operands.push_back(types_.getUndefinedStruct(*undefined));
  } else if (initializer != nullptr) {
    types_.getType(type);
    operands.push_back(types_.getConstant(*initializer));
  }
  Id typeId = types_.getType(type);
  Id id = variables_[&variable] = binary_.allocateId();
  binary_.addGlobal(GlobalGroup::OtherValue, spv::OpVariable, typeId, id, operands, true);
  binary_.addName(id, variable.getName());

  decorateLinkage(id, variable);
  if (variable.isConstant())
    binary_.decorate(id, spv::DecorationConstant);
  if (const BuiltinVariable *builtin = findBuiltinVariable(variable.getName())) {
    binary_.require(builtin->capability);
    binary_.decorate(id, spv::DecorationBuiltIn, {builtin->builtIn});
  }
  if (MaybeAlign alignment = variable.getAlign())
    binary_.decorate(id, spv::DecorationAlignment, {Word(alignment->value())});
  if (const MDNode *decorations = variable.getMetadata("spirv.Decorations"))
    decorateHostAccess(id, *decorations);
}

void SymbolTable::decorateParameter(Id id, const Argument &parameter) {
  AttributeSet attributes = parameter.getAttributes();
  if (!attributes.hasAttributes())
    return;
  auto decorateIf = [&](bool condition, spv::FunctionParameterAttribute attribute) {
    if (condition)
      binary_.decorate(id, spv::DecorationFuncParamAttr, {attribute});
  };
  decorateIf(attributes.hasAttribute(Attribute::ByVal), spv::FunctionParameterAttributeByVal);
  decorateIf(attributes.hasAttribute(Attribute::NoAlias), spv::FunctionParameterAttributeNoAlias);
  decorateIf(parameter.hasNoCaptureAttr(), spv::FunctionParameterAttributeNoCapture);
  decorateIf(attributes.hasAttribute(Attribute::StructRet), spv::FunctionParameterAttributeSret);
  decorateIf(attributes.hasAttribute(Attribute::ReadOnly) ||
                 attributes.hasAttribute(Attribute::ReadNone),
             spv::FunctionParameterAttributeNoWrite);
  decorateIf(attributes.hasAttribute(Attribute::ZExt), spv::FunctionParameterAttributeZext);
  decorateIf(attributes.hasAttribute(Attribute::SExt), spv::FunctionParameterAttributeSext);
  if (MaybeAlign alignment = attributes.getAlignment())
    binary_.decorate(id, spv::DecorationAlignment, {Word(alignment->value())});
  if (uint64_t byteCount = attributes.getDereferenceableBytes()) {
    binary_.requireMinorVersion(1);
    binary_.decorate(id, spv::DecorationMaxByteOffset, {Word(byteCount)});
  }
}

FunctionSymbol SymbolTable::declareFunction(Function &function, bool isEntryPoint) {
  Operands signature{types_.getType(pointees_.getReturnType(function))};
  for (Argument &parameter : function.args())
    signature.push_back(types_.getType(pointees_.getType(parameter)));
  Id type = types_.getFunctionType(signature);

  Word control = 0;
  if (function.hasFnAttribute(Attribute::AlwaysInline))
    control |= spv::FunctionControlInlineMask;
  if (function.hasFnAttribute(Attribute::NoInline))
    control |= spv::FunctionControlDontInlineMask;
  if (function.hasOptNone()) {
    control |= spv::FunctionControlOptNoneINTELMask;
    binary_.require(spv::CapabilityOptNoneINTEL);
  }

  FunctionSymbol symbol{binary_.allocateId(), signature[0], &binary_.functions.emplace_back()};
  symbol.code->add(spv::OpFunction, {symbol.returnType, symbol.id, control, type});
  if (!isEntryPoint) {
    binary_.addName(symbol.id, function.getName());
    decorateLinkage(symbol.id, function);
  }
  for (Argument &parameter : function.args()) {
    Id id = binary_.allocateId();
    symbol.code->add(spv::OpFunctionParameter, {signature[parameter.getArgNo() + 1], id});
    // Bitcode does not keep the parameter names of a declaration.
    if (!function.isDeclaration())
      binary_.addName(id, parameter.getName());
    decorateParameter(id, parameter);
  }
  if (function.hasRetAttribute(Attribute::ZExt))
    binary_.decorate(symbol.id, spv::DecorationFuncParamAttr,
                     {spv::FunctionParameterAttributeZext});
  if (function.hasRetAttribute(Attribute::SExt))
    binary_.decorate(symbol.id, spv::DecorationFuncParamAttr,
                     {spv::FunctionParameterAttributeSext});
  if (function.isDeclaration()) {
    symbol.code->add(spv::OpFunctionEnd);
    symbol.forbidsContraction = true;
  }
  return symbol;
}

FunctionSymbol &SymbolTable::getFunction(Function &function) {
  std::unique_ptr<FunctionSymbol> &symbol = functions_[&function];
  if (symbol == nullptr)
    symbol = std::make_unique<FunctionSymbol>(declareFunction(function, false));
  return *symbol;
}

// In the order of the modes' numbers.
void SymbolTable::addExecutionModes(Id id, const Function &kernel, bool forbidsContraction) {
  auto addSize = [&](spv::ExecutionMode mode, StringRef kind) {
    const MDNode *node = kernel.getMetadata(kind);
    if (node == nullptr)
      return;
    if (node->getNumOperands() == 0 || node->getNumOperands() > 3)
      decline("malformed metadata '" + kind + "'");
    Word size[] = {1, 1, 1};
    for (unsigned index = 0; index < node->getNumOperands(); ++index)
      size[index] = getIntegerOperand(*node, index);
    binary_.executionModes.add(spv::OpExecutionMode, {id, mode}, size);
  };
  addSize(spv::ExecutionModeLocalSize, "reqd_work_group_size");
  addSize(spv::ExecutionModeLocalSizeHint, "work_group_size_hint");
  if (forbidsContraction)
    binary_.executionModes.add(spv::OpExecutionMode, {id, spv::ExecutionModeContractionOff});
  if (const MDNode *node = kernel.getMetadata("intel_reqd_sub_group_size")) {
    Word size = getIntegerOperand(*node, 0);
    if (size == ~Word(0))
      decline("named sub-group size");
    binary_.require(spv::CapabilitySubgroupDispatch);
    binary_.executionModes.add(spv::OpExecutionMode, {id, spv::ExecutionModeSubgroupSize, size});
  }
}

void SymbolTable::addEntryPoint(Function &kernel) {
  const FunctionSymbol &body = getFunction(kernel);
  FunctionSymbol entry = declareFunction(kernel, true);
  entry.code->add(spv::OpLabel, {binary_.allocateId()});
  Operands arguments(kernel.arg_size());
  std::iota(arguments.begin(), arguments.end(), entry.id + 1);
  entry.code->add(spv::OpFunctionCall, {body.returnType, binary_.allocateId(), body.id}, arguments);
  entry.code->add(spv::OpReturn);
  entry.code->add(spv::OpFunctionEnd);

  SmallSetVector<const FunctionSymbol *, 16> reached;
  reached.insert(&body);
  Operands interface;
  for (size_t index = 0; index < reached.size(); ++index) {
    const FunctionSymbol &function = *reached[index];
    reached.insert_range(function.callees);
    append_range(interface, function.variables);
    entry.forbidsContraction |= function.forbidsContraction;
  }
  sort(interface);
  interface.erase(unique(interface), interface.end());
  if (!interface.empty())
    binary_.requireMinorVersion(4);

  Operands operands{spv::ExecutionModelKernel, entry.id};
  appendString(operands, kernel.getName());
  binary_.entryPoints.add(spv::OpEntryPoint, operands, interface);
  addExecutionModes(entry.id, kernel, entry.forbidsContraction);
}

} // namespace postlink::passes::spirv
