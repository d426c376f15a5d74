// Writes function bodies. Blocks and operands are in function_writer.cpp, instructions in
// instructions.cpp, calls.cpp and branches.cpp, and the decorations of results in decorations.cpp.
//
// IDs are allocated in order of first use, so the order of the calls that return an ID is part of
// the output. Braced lists evaluate from left to right.
#pragma once

#include "passes/spirv/allowlist.h"
#include "passes/spirv/debug_locations.h"
#include "passes/spirv/options.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/IntrinsicInst.h>

namespace postlink::passes::spirv {

// The parts of the writer that all functions of a module share.
struct ModuleState {
  ModuleState(llvm::Module &module, const TranslatorOptions &options);

  const TranslatorOptions &options;
  Binary binary;
  CalleeTable callees;
  PointeeTypes pointees;
  TypeTable types;
  SymbolTable symbols;
  Id openClSet;
  // Only for a module with debug information.
  std::optional<DebugEntries> debugEntries;
  std::vector<MarkedFunction> markedFunctions;
};

class FunctionWriter {
public:
  explicit FunctionWriter(ModuleState &state)
      : state_(state), binary_(state.binary), types_(state.types) {}

  void writeFunction(llvm::Function &function);

private:
  struct Block {
    Id label = 0;
    Section code;
    // In the function's code, once that is complete.
    size_t finalOffset = 0;
    size_t lastInstructionOffset = 0;
    // No variable may be inserted before this offset.
    size_t variableOffset = 0;
    std::vector<DebugMark> marks;
  };

  // function_writer.cpp
  void allocateLabels(llvm::Function &function);
  void writeWithDebugInfo(llvm::Instruction &instruction);
  void writeDebugRecord(const llvm::DbgRecord &record);
  void collectMarks(const llvm::Function &function);
  Block &getBlock(const llvm::BasicBlock &block) { return blocks_[block.getNumber()]; }
  Id getType(llvm::Value &value) { return types_.getType(state_.pointees.getType(value)); }
  Id getValue(llvm::Value &value);
  Id getOperand(llvm::User &user, unsigned index) { return getValue(*user.getOperand(index)); }
  Id defineResult(llvm::Instruction &instruction);
  void emit(spv::Op opcode, llvm::ArrayRef<Word> head = {}, llvm::ArrayRef<Word> tail = {});
  // Emits the instruction that gives `instruction` its value.
  Id emitResult(llvm::Instruction &instruction, spv::Op opcode, Id type,
                llvm::ArrayRef<Word> operands);
  Id emitTemporary(spv::Op opcode, Id type, llvm::ArrayRef<Word> operands);
  // Emits `opcode` with the instruction's own operands, in their order.
  Id emitWithOperands(llvm::Instruction &instruction, spv::Op opcode);
  static void insertCode(Block &block, size_t offset, const Section &code);

  // instructions.cpp; each returns the result's ID, or 0
  Id writeInstruction(llvm::Instruction &instruction);
  Id writeBinary(llvm::BinaryOperator &instruction);
  Id writeComparison(llvm::CmpInst &comparison);
  Id writeCast(llvm::CastInst &cast);
  Id writeVariable(llvm::AllocaInst &variable);
  Id writePhi(llvm::PHINode &phi);
  Id writeComposite(llvm::Instruction &instruction);
  Id writeLoadOrStore(llvm::Instruction &instruction);

  // decorations.cpp
  void decorateResult(llvm::Instruction &instruction, Id id);
  void decorateFastMath(llvm::Instruction &instruction, Id id);
  void decorateAliasScopes(const llvm::CallInst &call, Id id);
  Id getAliasScopeList(const llvm::MDNode &list);
  Id getAliasDeclaration(const llvm::MDNode &node, spv::Op opcode, llvm::ArrayRef<Word> operands);

  // calls.cpp
  Id writeCall(llvm::CallInst &call);
  Id writeFunctionCall(llvm::CallInst &call);
  Id writeBuiltin(llvm::CallInst &call, const Callee &callee);
  Id writePredicate(llvm::CallInst &call, const Builtin &builtin);
  Id writeSaturating(llvm::CallInst &call, spv::Op opcode);
  Id writeSpecConstant(llvm::CallInst &call);
  Id writeSpecComposite(llvm::CallInst &call);
  void writeMemset(llvm::MemSetInst &call);
  void writeLifetime(llvm::CallInst &call, spv::Op opcode);
  Operands getMemoryOperands(llvm::MemIntrinsic &call);
  Operands getArguments(llvm::CallInst &call, const Builtin &builtin);

  // branches.cpp
  void writeBranch(llvm::BranchInst &branch);
  void writeSwitch(llvm::SwitchInst &instruction);
  void writeLoopControl(llvm::BranchInst &latch, llvm::ArrayRef<Word> control);
  Operands getLoopControl(const llvm::MDNode &loop);

  ModuleState &state_;
  Binary &binary_;
  TypeTable &types_;
  InstructionAllowlist allowlist_;
  llvm::DenseMap<const llvm::MDNode *, Id> aliasDeclarations_;

  // The current function.
  FunctionSymbol *symbol_ = nullptr;
  // Indexed by block number. Keeps its buffers from one function to the next.
  std::vector<Block> blocks_;
  std::vector<Block *> blockOrder_;
  Block *block_ = nullptr;
  // An entry that precedes its instruction is a forward reference.
  llvm::DenseMap<const llvm::Instruction *, Id> results_;
  std::optional<llvm::LoopInfo> loops_;
};

} // namespace postlink::passes::spirv
