#include "passes/spirv/function_writer.h"

#include "passes/spirv/unsupported.h"

#include <llvm/IR/Dominators.h>

using namespace llvm;

namespace postlink::passes::spirv {

ModuleState::ModuleState(Module &module, const TranslatorOptions &options)
    : options(options), callees(module), pointees(module, callees),
      types(binary, module.getContext()), symbols(binary, types, pointees),
      openClSet(binary.importSet("OpenCL.std")) {
  binary.require(spv::CapabilityAddresses);
  binary.require(spv::CapabilityKernel);
  if (module.getNamedMetadata("llvm.dbg.cu") != nullptr)
    debugEntries.emplace(module, binary, types, symbols);
}

// SPIR-V needs each block after its dominators. Otherwise blocks keep their order.
void FunctionWriter::allocateLabels(Function &function) {
  function.renumberBlocks();
  blocks_.resize(std::max<size_t>(blocks_.size(), function.getMaxBlockNumber()));
  for (Block &block : MutableArrayRef(blocks_).take_front(function.getMaxBlockNumber())) {
    block.label = block.lastInstructionOffset = block.variableOffset = 0;
    block.code.words.clear();
    block.marks.clear();
  }
  blockOrder_.clear();

  std::optional<DominatorTree> dominators;
  auto hasLabel = [&](const BasicBlock *block) { return getBlock(*block).label != 0; };
  for (BasicBlock &block : function) {
    SmallVector<BasicBlock *, 8> pending{&block};
    // While each block follows one of its predecessors, it also follows its dominators.
    if (!dominators && !block.isEntryBlock() && none_of(predecessors(&block), hasLabel))
      dominators.emplace(function);
    if (DomTreeNode *node = dominators ? dominators->getNode(&block) : nullptr)
      while ((node = node->getIDom()) != nullptr && !hasLabel(node->getBlock()))
        pending.push_back(node->getBlock());
    for (BasicBlock *next : reverse(pending)) {
      if (hasLabel(next))
        continue;
      Block &labelled = *blockOrder_.emplace_back(&getBlock(*next));
      labelled.label = binary_.allocateId();
      binary_.addName(labelled.label, next->getName());
    }
  }
}

void FunctionWriter::writeFunction(Function &function) {
  symbol_ = &state_.symbols.getFunction(function);
  results_.clear();
  loops_.reset();
  allocateLabels(function);
  for (BasicBlock &block : function) {
    block_ = &getBlock(block);
    for (Instruction &instruction : block) {
      allowlist_.check(instruction);
      if (state_.debugEntries)
        writeWithDebugInfo(instruction);
      else if (instruction.getDebugLoc() || instruction.hasDbgRecords())
        decline("source location without debug information");
      else
        decorateResult(instruction, writeInstruction(instruction));
    }
  }

  Section &code = *symbol_->code;
  size_t wordCount = code.words.size() + 1;
  for (const Block *block : blockOrder_)
    wordCount += 2 + block->code.words.size();
  code.words.reserve(wordCount);
  for (Block *block : blockOrder_) {
    code.add(spv::OpLabel, {block->label});
    block->finalOffset = code.words.size();
    code.append(block->code);
  }
  code.add(spv::OpFunctionEnd);
  if (state_.debugEntries)
    collectMarks(function);
}

// Its operands are filled in by addDebugLocations.
void FunctionWriter::writeDebugRecord(const DbgRecord &record) {
  const auto *variable = dyn_cast<DbgVariableRecord>(&record);
  if (variable == nullptr || variable->isDbgAssign())
    decline("debug record of a label or an assignment");
  if (!variable->isDbgDeclare() && variable->getVariableLocationOp(0) == nullptr)
    return;
  Id none = state_.debugEntries->getNone();
  block_->lastInstructionOffset = block_->code.words.size();
  block_->marks.push_back({block_->lastInstructionOffset, record.getDebugLoc(), variable});
  state_.debugEntries->addInstruction(
      block_->code, variable->isDbgDeclare() ? DEBUG_INFO(DebugDeclare) : DEBUG_INFO(DebugValue),
      {none, none, none});
}

void FunctionWriter::writeWithDebugInfo(Instruction &instruction) {
  for (const DbgRecord &record : instruction.getDbgRecordRange())
    writeDebugRecord(record);
  size_t wordCount = block_->code.words.size();
  decorateResult(instruction, writeInstruction(instruction));
  if (block_->code.words.size() != wordCount)
    block_->marks.push_back(
        {isa<AllocaInst>(instruction) ? block_->variableOffset : block_->lastInstructionOffset,
         instruction.getDebugLoc()});
}

void FunctionWriter::collectMarks(const Function &function) {
  MarkedFunction marked{&function, symbol_->code, blockOrder_.front()->finalOffset};
  for (const BasicBlock &source : function) {
    Block &block = getBlock(source);
    block.marks.front().startsBlock = true;
    for (DebugMark &mark : block.marks) {
      mark.offset += block.finalOffset;
      Value *value = mark.record != nullptr ? mark.record->getVariableLocationOp(0) : nullptr;
      if (isa_and_nonnull<Instruction, Argument>(value))
        mark.localValue = getValue(*value);
    }
    append_range(marked.marks, block.marks);
  }
  state_.markedFunctions.push_back(std::move(marked));
}

Id FunctionWriter::getValue(Value &value) {
  if (auto *instruction = dyn_cast<Instruction>(&value)) {
    Id &id = results_[instruction];
    if (id == 0) {
      getType(value);
      id = binary_.allocateId();
    }
    return id;
  }
  if (auto *parameter = dyn_cast<Argument>(&value))
    return symbol_->id + 1 + parameter->getArgNo();
  if (auto *variable = dyn_cast<GlobalVariable>(&value)) {
    Id id = state_.symbols.getVariable(*variable);
    symbol_->variables.insert(id);
    return id;
  }
  if (!isa<Constant>(value))
    decline("metadata or label as an operand");
  return types_.getConstant(cast<Constant>(value));
}

// After a forward reference the translator still allocates an ID, which stays unused.
Id FunctionWriter::defineResult(Instruction &instruction) {
  return results_.try_emplace(&instruction, binary_.allocateId()).first->second;
}

void FunctionWriter::emit(spv::Op opcode, ArrayRef<Word> head, ArrayRef<Word> tail) {
  block_->lastInstructionOffset = block_->code.words.size();
  block_->code.add(opcode, head, tail);
}

Id FunctionWriter::emitResult(Instruction &instruction, spv::Op opcode, Id type,
                              ArrayRef<Word> operands) {
  Id id = defineResult(instruction);
  emit(opcode, {type, id}, operands);
  return id;
}

Id FunctionWriter::emitTemporary(spv::Op opcode, Id type, ArrayRef<Word> operands) {
  Id id = binary_.allocateId();
  emit(opcode, {type, id}, operands);
  return id;
}

Id FunctionWriter::emitWithOperands(Instruction &instruction, spv::Op opcode) {
  Operands operands;
  for (Value *operand : instruction.operand_values())
    operands.push_back(getValue(*operand));
  return emitResult(instruction, opcode, getType(instruction), operands);
}

void FunctionWriter::insertCode(Block &block, size_t offset, const Section &code) {
  auto &words = block.code.words;
  if (offset == words.size())
    block.lastInstructionOffset = offset;
  else
    block.lastInstructionOffset += code.words.size();
  block.variableOffset = std::min(block.variableOffset, offset);
  for (DebugMark &mark : block.marks)
    if (mark.offset >= offset)
      mark.offset += code.words.size();
  words.insert(words.begin() + offset, code.words.begin(), code.words.end());
}

} // namespace postlink::passes::spirv
