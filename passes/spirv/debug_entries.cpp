#include "passes/spirv/debug_entries.h"

#include "passes/spirv/unsupported.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// The numbers below are those of version 200, which SPIRV-Headers does not list.
constexpr Word debugInfoVersion = 0x10000;
constexpr Word languageCpp14 = 217;

constexpr std::pair<uint64_t, Word> operations[] = {
    {dwarf::DW_OP_deref, DEBUG_INFO(Deref)},
    {dwarf::DW_OP_plus, DEBUG_INFO(Plus)},
    {dwarf::DW_OP_minus, DEBUG_INFO(Minus)},
    {dwarf::DW_OP_plus_uconst, DEBUG_INFO(PlusUconst)},
    {dwarf::DW_OP_swap, DEBUG_INFO(Swap)},
    {dwarf::DW_OP_xderef, DEBUG_INFO(Xderef)},
    {dwarf::DW_OP_stack_value, DEBUG_INFO(StackValue)},
    {dwarf::DW_OP_constu, DEBUG_INFO(Constu)},
    {dwarf::DW_OP_LLVM_fragment, DEBUG_INFO(Fragment)},
    {dwarf::DW_OP_LLVM_convert, 10},
    {dwarf::DW_OP_consts, 20},
    {dwarf::DW_OP_and, 27},
    {dwarf::DW_OP_div, 28},
    {dwarf::DW_OP_mod, 29},
    {dwarf::DW_OP_mul, 30},
    {dwarf::DW_OP_not, 32},
    {dwarf::DW_OP_or, 33},
    {dwarf::DW_OP_shl, 34},
    {dwarf::DW_OP_shr, 35},
    {dwarf::DW_OP_shra, 36},
    {dwarf::DW_OP_xor, 37},
    {dwarf::DW_OP_eq, 39},
    {dwarf::DW_OP_ge, 40},
    {dwarf::DW_OP_gt, 41},
    {dwarf::DW_OP_le, 42},
    {dwarf::DW_OP_lt, 43},
    {dwarf::DW_OP_ne, 44},
    {dwarf::DW_OP_LLVM_arg, 165},
};

// With more, the default parent depends on addresses in the translator's process.
constexpr size_t maxUnitCount = 2;

} // namespace

DebugEntries::DebugEntries(const Module &module, Binary &binary, TypeTable &types,
                           SymbolTable &symbols)
    : module_(module), binary_(binary), types_(types), symbols_(symbols),
      set_(binary.importSet("NonSemantic.Shader.DebugInfo.200")) {
  binary_.requireExtension("SPV_KHR_non_semantic_info");
}

void DebugEntries::addAllEntries() {
  DebugOrder order(module_);
  if (order.units.empty() || order.units.size() > maxUnitCount)
    decline("debug information from " + Twine(order.units.size()) + " source files");
  for (const Function &function : module_)
    if (const DISubprogram *subprogram = function.getSubprogram())
      functions_.try_emplace(subprogram, &function);
  for (const GlobalVariable &variable : module_.globals()) {
    SmallVector<DIGlobalVariableExpression *, 1> descriptions;
    variable.getDebugInfo(descriptions);
    for (const DIGlobalVariableExpression *description : descriptions)
      variables_.try_emplace(description->getVariable(), &variable);
  }

  for (const DICompileUnit *unit : order.units) {
    getEntry(unit);
    for (const DIImportedEntity *import : unit->getImportedEntities())
      getEntry(import);
  }
  for (const DIType *type : order.types)
    getEntry(type);
  for (const DISubprogram *subprogram : order.subprograms)
    getEntry(subprogram);
  for (const DIScope *scope : order.scopes)
    getEntry(scope);
  for (const DIGlobalVariableExpression *description : order.variables)
    getEntry(description->getVariable());
}

Id DebugEntries::addInstruction(Section &section, Word opcode, ArrayRef<Word> operands, Id result) {
  Id type = types_.getType(Type::getVoidTy(module_.getContext()));
  Id allocated = binary_.allocateId();
  if (result == 0)
    result = allocated;
  section.add(spv::OpExtInst, {type, result, set_, opcode}, operands);
  return result;
}

Id DebugEntries::getNumber(Word number) {
  Id &id = numbers_[number];
  if (id == 0)
    id = types_.getConstant(*ConstantInt::get(Type::getInt32Ty(module_.getContext()), number));
  return id;
}

Id DebugEntries::getSize(uint64_t value) {
  if (isUInt<32>(value))
    return getNumber(value);
  return types_.getConstant(*ConstantInt::get(Type::getInt64Ty(module_.getContext()), value));
}

Operands DebugEntries::withNumbers(Operands operands, std::initializer_list<unsigned> indices) {
  for (unsigned index : indices)
    operands[index] = getNumber(operands[index]);
  return operands;
}

Id DebugEntries::getString(StringRef text) {
  Id &id = strings_[text];
  if (id == 0) {
    id = binary_.allocateId();
    binary_.strings.add(spv::OpString, {id}, encodeString(text));
  }
  return id;
}

Id DebugEntries::getPath(const DIFile *file) {
  Id &id = paths_[file];
  if (id != 0)
    return id;
  SmallString<256> path;
  if (file != nullptr && sys::path::is_absolute(file->getFilename())) {
    path = file->getFilename();
  } else if (file != nullptr) {
    path = file->getDirectory();
    sys::path::append(path, file->getFilename());
  }
  id = getString(path);
  return id;
}

Id DebugEntries::getSource(const DIFile *file) {
  Operands operands{getPath(file)};
  Id &id = sources_[operands[0]];
  if (id != 0)
    return id;
  if (file != nullptr && file->getSource())
    decline("source text in debug information");
  if (auto checksum = file != nullptr ? file->getChecksum() : std::nullopt)
    operands.append({getNumber(checksum->Kind - DIFile::CSK_MD5), getString(checksum->Value)});
  id = add(DEBUG_INFO(DebugSource), operands);
  return id;
}

// A cycle may add a node again while it is being added. The first entry to finish is kept.
Id DebugEntries::getEntry(const MDNode *node) {
  if (Id id = entries_.lookup(node))
    return id;
  Id id = node != nullptr ? addEntry(*node) : add(DEBUG_INFO(DebugInfoNone), {});
  return entries_.try_emplace(node, id).first->second;
}

Id DebugEntries::addEntry(const MDNode &node) {
  if (const auto *type = dyn_cast<DIType>(&node))
    return addType(*type);
  if (const auto *subprogram = dyn_cast<DISubprogram>(&node))
    return addSubprogram(*subprogram);
  if (const auto *parameter = dyn_cast<DITemplateParameter>(&node))
    return addTemplateParameter(*parameter);
  if (const auto *subrange = dyn_cast<DISubrange>(&node))
    return addSubrange(*subrange);
  if (isa<DINamespace, DILexicalBlockBase>(node))
    return addBlock(cast<DIScope>(node));
  if (const auto *file = dyn_cast<DIFile>(&node))
    return getPath(file);
  if (const auto *unit = dyn_cast<DICompileUnit>(&node))
    return addUnit(*unit);
  if (const auto *variable = dyn_cast<DIGlobalVariable>(&node))
    return addGlobalVariable(*variable);
  if (const auto *variable = dyn_cast<DILocalVariable>(&node))
    return addLocalVariable(*variable);
  if (const auto *import = dyn_cast<DIImportedEntity>(&node))
    return addImport(*import);
  if (const auto *expression = dyn_cast<DIExpression>(&node))
    return addExpression(*expression);
  const auto *callSite = dyn_cast<DILocation>(&node);
  if (callSite == nullptr)
    decline("debug entry " +
            (isa<DINode>(node) ? dwarf::TagString(cast<DINode>(node).getTag()) : ""));
  Operands operands{getNumber(callSite->getLine()), getNumber(callSite->getColumn()),
                    getEntry(callSite->getScope())};
  if (callSite->getInlinedAt() != nullptr)
    operands.push_back(getEntry(callSite->getInlinedAt()));
  return add(DEBUG_INFO(DebugInlinedAt), operands);
}

Id DebugEntries::addUnit(const DICompileUnit &unit) {
  if (unit.getSourceLanguage() != dwarf::DW_LANG_C_plus_plus_14 || unit.getDWOId() != 0 ||
      !unit.getSplitDebugFilename().empty() || !unit.getMacros().empty())
    decline("debug information for another language, with macros, or in a separate file");
  Id source = getSource(unit.getFile());
  if (defaultUnit_ == 0) {
    add(DEBUG_INFO(DebugBuildIdentifier), {getString("0"), getNumber(1)});
    add(DEBUG_INFO(DebugStoragePath), {getString("")});
  }
  defaultUnit_ = add(DEBUG_INFO(DebugCompilationUnit),
                     {getNumber(debugInfoVersion), getNumber(module_.getDwarfVersion()), source,
                      getNumber(languageCpp14), getString(unit.getProducer())});
  return defaultUnit_;
}

Id DebugEntries::addSubprogram(const DISubprogram &subprogram) {
  if (subprogram.isMainSubprogram() || !subprogram.getTargetFuncName().empty())
    decline("debug information of a main program or a trampoline");
  const DIScope *scope = subprogram.getScope();
  const DICompileUnit *unit = subprogram.getUnit();
  auto getUnit = [&] {
    Id id = unit != nullptr ? entries_.lookup(unit) : defaultUnit_;
    if (id == 0)
      decline("debug information that refers to a later source file");
    return id;
  };
  Word flags = convertDebugFlags(subprogram.getFlags(), scope) |
               (subprogram.isLocalToUnit() ? DEBUG_INFO(FlagIsLocal) : 0) |
               (subprogram.isOptimized() ? DEBUG_INFO(FlagIsOptimized) : 0) |
               (subprogram.isDefinition() ? DEBUG_INFO(FlagIsDefinition) : 0);
  Operands operands =
      withNumbers({getString(subprogram.getName()), getEntry(subprogram.getType()),
                   getSource(subprogram.getFile()), subprogram.getLine(), 0,
                   scope != nullptr && !isa<DIFile>(scope) ? getEntry(scope) : getUnit(),
                   getString(subprogram.getLinkageName()), flags},
                  {3, 4, 7});

  Id id = 0;
  if (subprogram.isDefinition()) {
    operands.push_back(getNumber(subprogram.getScopeLine()));
    getNone();
    operands.push_back(getEntry(subprogram.getDeclaration()));
    id = add(DEBUG_INFO(DebugFunction), operands);
    entries_.try_emplace(&subprogram, id);
    for (const DINode *retained : subprogram.getRetainedNodes())
      getEntry(retained);
  } else {
    id = add(DEBUG_INFO(DebugFunctionDeclaration), operands);
  }
  if (subprogram.getRawTemplateParams() != nullptr)
    id = addTemplate(id, subprogram.getTemplateParams());

  const Function *function = subprogram.isDefinition() ? functions_.lookup(&subprogram) : nullptr;
  if (function == nullptr)
    return id;
  if (function->getCallingConv() == CallingConv::SPIR_KERNEL)
    add(DEBUG_INFO(DebugEntryPoint),
        {id, getUnit(), getString(unit->getProducer()), getString(unit->getFlags())});
  // A repeated definition goes before the earlier one.
  Section definition;
  addInstruction(definition, DEBUG_INFO(DebugFunctionDefinition),
                 {id, symbols_.getFunctionId(*function)});
  definition.append(definitions_[function]);
  definitions_[function] = std::move(definition);
  return id;
}

Id DebugEntries::addBlock(const DIScope &scope) {
  Id source = getSource(scope.getFile());
  Id parent = getParent(scope.getScope());
  if (const auto *block = dyn_cast<DILexicalBlockFile>(&scope))
    return add(DEBUG_INFO(DebugLexicalBlockDiscriminator),
               {source, getNumber(block->getDiscriminator()), parent});
  if (const auto *block = dyn_cast<DILexicalBlock>(&scope))
    return add(DEBUG_INFO(DebugLexicalBlock),
               {source, getNumber(block->getLine()), getNumber(block->getColumn()), parent});
  Id name = getString(scope.getName());
  Id isInline = types_.addConstant(
      cast<DINamespace>(scope).getExportSymbols() ? spv::OpConstantTrue : spv::OpConstantFalse,
      Type::getInt1Ty(module_.getContext()));
  return add(DEBUG_INFO(DebugLexicalBlock),
             withNumbers({source, 0, 0, parent, name, isInline}, {1, 2}));
}

Id DebugEntries::addGlobalVariable(const DIGlobalVariable &variable) {
  const DIScope *scope = variable.getScope();
  const GlobalVariable *storage = variables_.lookup(&variable);
  Operands operands{getString(variable.getName()),
                    getEntry(variable.getType()),
                    getSource(variable.getFile()),
                    variable.getLine(),
                    0,
                    isa_and_nonnull<DINamespace, DISubprogram, DIModule>(scope) ? getEntry(scope)
                                                                                : defaultUnit_,
                    getString(variable.getLinkageName()),
                    storage != nullptr ? symbols_.getVariable(*storage) : getNone(),
                    (variable.isLocalToUnit() ? DEBUG_INFO(FlagIsLocal) : 0) |
                        (variable.isDefinition() ? DEBUG_INFO(FlagIsDefinition) : 0)};
  if (const DIDerivedType *member = variable.getStaticDataMemberDeclaration())
    operands.push_back(getEntry(member));
  return add(DEBUG_INFO(DebugGlobalVariable), withNumbers(operands, {3, 4, 8}));
}

Id DebugEntries::addLocalVariable(const DILocalVariable &variable) {
  Operands operands =
      withNumbers({getString(variable.getName()), getEntry(variable.getType()),
                   getSource(variable.getFile()), variable.getLine(), 0,
                   getParent(variable.getScope()), convertDebugFlags(variable.getFlags())},
                  {3, 4, 6});
  // The translator writes this one as a literal.
  if (variable.isParameter())
    operands.push_back(variable.getArg());
  return add(DEBUG_INFO(DebugLocalVariable), operands);
}

Id DebugEntries::addImport(const DIImportedEntity &import) {
  Word tag = import.getTag() == dwarf::DW_TAG_imported_module ? DEBUG_INFO(ImportedModule)
                                                              : DEBUG_INFO(ImportedDeclaration);
  return add(
      DEBUG_INFO(DebugImportedEntity),
      withNumbers({getString(import.getName()), tag, getSource(import.getFile()),
                   getEntry(import.getEntity()), import.getLine(), 0, getParent(import.getScope())},
                  {1, 4, 5}));
}

Id DebugEntries::addExpression(const DIExpression &expression) {
  Operands steps;
  for (const DIExpression::ExprOperand &step : expression.expr_ops()) {
    const auto *row =
        find_if(operations, [&](auto candidate) { return candidate.first == step.getOp(); });
    if (row == std::end(operations))
      decline("debug operation " + dwarf::OperationEncodingString(step.getOp()));
    Operands operands{getNumber(row->second)};
    for (unsigned index = 0; index < step.getNumArgs(); ++index)
      operands.push_back(getNumber(Lo_32(step.getArg(index))));
    steps.push_back(add(DEBUG_INFO(DebugOperation), operands));
  }
  return add(DEBUG_INFO(DebugExpression), steps);
}

} // namespace postlink::passes::spirv
