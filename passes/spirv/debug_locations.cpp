#include "passes/spirv/debug_locations.h"

#include "passes/spirv/unsupported.h"

using namespace llvm;

namespace postlink::passes::spirv {
namespace {

// A placeholder's three operands follow its opcode, type, result, set and instruction number.
constexpr size_t placeholderOperandOffset = 5;

void fillPlaceholder(Section &code, const DebugMark &mark, DebugEntries &entries, TypeTable &types,
                     const SymbolTable &symbols) {
  Word *operands = &code.words[mark.offset + placeholderOperandOffset];
  operands[0] = entries.getEntry(mark.record->getVariable());
  Value *value = mark.record->getVariableLocationOp(0);
  if (mark.localValue != 0)
    operands[1] = mark.localValue;
  else if (const auto *variable = dyn_cast_or_null<GlobalVariable>(value))
    operands[1] = symbols.getVariable(*variable);
  else if (!mark.record->isDbgDeclare() ||
           (value != nullptr && !isa<ConstantPointerNull, UndefValue>(value)))
    operands[1] = types.getConstant(*cast<Constant>(value));
  operands[2] = entries.getEntry(mark.record->getExpression());
}

class LocationSplicer {
public:
  LocationSplicer(const MarkedFunction &function, DebugEntries &entries)
      : code_(*function.code), entries_(entries),
        added_(entries.takeDefinition(*function.function)) {
    insertions_.push_back({function.entryOffset, 0, added_.words.size()});
    for (size_t offset = 0; offset < code_.words.size(); offset += code_.getWordCount(offset))
      if (is_contained({spv::OpLoopMerge, spv::OpLoopControlINTEL}, code_.getOpcode(offset)))
        loopControls_[offset + code_.getWordCount(offset)] = offset;
    for (const DebugMark &mark : function.marks)
      visitMark(mark);
  }

  void spliceInstructions() {
    std::ranges::stable_sort(insertions_, {}, &Insertion::offset);
    Section result;
    result.words.reserve(code_.words.size() + added_.words.size());
    size_t copiedCount = 0;
    for (auto [offset, begin, end] : insertions_) {
      append_range(result.words, ArrayRef(code_.words).slice(copiedCount, offset - copiedCount));
      append_range(result.words, ArrayRef(added_.words).slice(begin, end - begin));
      copiedCount = offset;
    }
    append_range(result.words, ArrayRef(code_.words).drop_front(copiedCount));
    code_ = std::move(result);
  }

private:
  // The words from `begin` to `end` of added_ go before `offset` in code_.
  struct Insertion {
    size_t offset;
    size_t begin;
    size_t end;
  };
  struct State {
    const DILocalScope *scope = nullptr;
    const DILocation *inlinedAt = nullptr;
    // The path's ID, the line and the column.
    std::array<Word, 3> position{};
  };

  void insert(size_t offset, Word opcode, ArrayRef<Word> operands) {
    size_t begin = added_.words.size();
    entries_.addInstruction(added_, opcode, operands);
    insertions_.push_back({offset, begin, added_.words.size()});
  }

  void visitMark(const DebugMark &mark) {
    if (mark.startsBlock)
      state_ = {};
    // Nothing may stand between a loop control and the instruction after it.
    size_t start = loopControls_.lookup_or(mark.offset, mark.offset);
    const DILocation *location = mark.location;
    if (location == nullptr) {
      if (std::exchange(state_.scope, nullptr) != nullptr)
        insert(start, DEBUG_INFO(DebugNoScope), {});
      return;
    }
    if (location->getScope() != state_.scope || location->getInlinedAt() != state_.inlinedAt) {
      state_.scope = location->getScope();
      state_.inlinedAt = location->getInlinedAt();
      Operands operands{entries_.getEntry(state_.scope)};
      if (state_.inlinedAt != nullptr)
        operands.push_back(entries_.getEntry(state_.inlinedAt));
      insert(start, DEBUG_INFO(DebugScope), operands);
    }

    std::array<Word, 3> position{entries_.getPath(location->getFile()), location->getLine(),
                                 location->getColumn()};
    if (std::exchange(state_.position, position) == position)
      return;
    spv::Op opcode = code_.getOpcode(mark.offset);
    // A variable moves to the start of its block, which would reorder the lines.
    if (opcode == spv::OpVariable)
      decline("instruction 'alloca' with a source location");
    auto [path, line, column] = position;
    insert(opcode == spv::OpBranch || opcode == spv::OpBranchConditional ? start : mark.offset,
           DEBUG_INFO(DebugLine),
           {path, entries_.getNumber(line), entries_.getNumber(line), entries_.getNumber(column),
            entries_.getNumber(column + 1)});
  }

  Section &code_;
  DebugEntries &entries_;
  Section added_;
  std::vector<Insertion> insertions_;
  // The offset of each loop control, by that of the next instruction.
  DenseMap<size_t, size_t> loopControls_;
  State state_;
};

} // namespace

void addDebugLocations(ArrayRef<MarkedFunction> functions, DebugEntries &entries, TypeTable &types,
                       const SymbolTable &symbols) {
  for (bool declarations : {true, false})
    for (const MarkedFunction &function : functions)
      for (const DebugMark &mark : function.marks)
        if (mark.record != nullptr && mark.record->isDbgDeclare() == declarations)
          fillPlaceholder(*function.code, mark, entries, types, symbols);
  for (const MarkedFunction &function : functions)
    LocationSplicer(function, entries).spliceInstructions();
}

} // namespace postlink::passes::spirv
