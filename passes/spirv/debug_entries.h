// Turns debug metadata into instructions of NonSemantic.Shader.DebugInfo.200. Types are in
// debug_types.cpp, and all else in debug_entries.cpp.
//
// Every operand is an ID, numbers included. The translator allocates them in another order than
// it writes them, so operands are computed into variables first.
#pragma once

#include "passes/spirv/debug_order.h"
#include "passes/spirv/symbols.h"

#include <llvm/ADT/StringMap.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

// Version 200 of the set extends version 100.
#define DEBUG_INFO(name) Word(NonSemanticShaderDebugInfo100##name)

namespace postlink::passes::spirv {

class DebugEntries {
public:
  // Imports the instruction set.
  DebugEntries(const llvm::Module &module, Binary &binary, TypeTable &types, SymbolTable &symbols);

  // Call this after all functions are written.
  void addAllEntries();

  // A null node gives DebugInfoNone.
  Id getEntry(const llvm::MDNode *node);
  Id getNone() { return getEntry(nullptr); }
  Id getNumber(Word number);
  Id getPath(const llvm::DIFile *file);
  // Appends an instruction of the set to `section`. Allocates an ID if `result` is 0.
  Id addInstruction(Section &section, Word opcode, llvm::ArrayRef<Word> operands, Id result = 0);

  // The instruction that starts the function's first block. Empty if it has no debug information.
  Section takeDefinition(const llvm::Function &function) {
    return std::move(definitions_[&function]);
  }

private:
  Id add(Word opcode, llvm::ArrayRef<Word> operands, Id result = 0) {
    return addInstruction(binary_.debugEntries, opcode, operands, result);
  }
  Id getString(llvm::StringRef text);
  // A 32-bit constant if the value fits.
  Id getSize(uint64_t value);
  Id getSource(const llvm::DIFile *file);
  Id getParent(const llvm::DIScope *scope) {
    return scope != nullptr ? getEntry(scope) : defaultUnit_;
  }
  // Replaces the numbers at `indices` by their constants, in that order.
  Operands withNumbers(Operands operands, std::initializer_list<unsigned> indices);

  Id addEntry(const llvm::MDNode &node);
  Id addUnit(const llvm::DICompileUnit &unit);
  Id addSubprogram(const llvm::DISubprogram &subprogram);
  Id addBlock(const llvm::DIScope &scope);
  Id addGlobalVariable(const llvm::DIGlobalVariable &variable);
  Id addLocalVariable(const llvm::DILocalVariable &variable);
  Id addImport(const llvm::DIImportedEntity &import);
  Id addExpression(const llvm::DIExpression &expression);

  // debug_types.cpp
  Id addType(const llvm::DIType &type);
  Id addBasicType(const llvm::DIBasicType &type);
  Id addDerivedType(const llvm::DIDerivedType &type);
  Id addMember(const llvm::DIDerivedType &member);
  Id addArray(const llvm::DICompositeType &type);
  Id addSubrange(const llvm::DISubrange &subrange);
  Id addEnumeration(const llvm::DICompositeType &type);
  Id addRecord(const llvm::DICompositeType &type);
  Id addTemplate(Id target, llvm::DITemplateParameterArray parameters, Id result = 0);
  Id addTemplateParameter(const llvm::DITemplateParameter &parameter);

  const llvm::Module &module_;
  Binary &binary_;
  TypeTable &types_;
  SymbolTable &symbols_;
  Id set_;
  // The parent of an entry with no scope: the unit that was added last.
  Id defaultUnit_ = 0;
  llvm::DenseMap<const llvm::MDNode *, Id> entries_;
  llvm::DenseMap<uint64_t, Id> numbers_;
  llvm::StringMap<Id> strings_;
  llvm::DenseMap<const llvm::DIFile *, Id> paths_;
  // By the ID of the path.
  llvm::DenseMap<Id, Id> sources_;
  llvm::DenseMap<const llvm::DISubprogram *, const llvm::Function *> functions_;
  llvm::DenseMap<const llvm::DIGlobalVariable *, const llvm::GlobalVariable *> variables_;
  llvm::DenseMap<const llvm::Function *, Section> definitions_;
};

// With a `scope`, a member that states no access gets that scope's default.
Word convertDebugFlags(llvm::DINode::DIFlags flags, const llvm::DIScope *scope = nullptr);

} // namespace postlink::passes::spirv
