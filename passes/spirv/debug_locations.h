// Adds scopes, lines and variable locations to function bodies that are already written.
//
// Their IDs come after those of all other instructions, so the function writer only notes
// positions, and this pass splices the instructions in.
#pragma once

#include "passes/spirv/debug_entries.h"

namespace postlink::passes::spirv {

// One for each LLVM instruction or debug record that became an instruction in a block.
struct DebugMark {
  // Of that instruction, in words.
  size_t offset = 0;
  const llvm::DILocation *location = nullptr;
  // If set, the instruction is a placeholder for this record.
  const llvm::DbgVariableRecord *record = nullptr;
  // The ID of the record's value, if that is an instruction or a parameter.
  Id localValue = 0;
  bool startsBlock = false;
};

struct MarkedFunction {
  const llvm::Function *function;
  Section *code;
  // Just after the first label.
  size_t entryOffset;
  // In the order of the IR, which may differ from that of `code`.
  std::vector<DebugMark> marks;
};

void addDebugLocations(llvm::ArrayRef<MarkedFunction> functions, DebugEntries &entries,
                       TypeTable &types, const SymbolTable &symbols);

} // namespace postlink::passes::spirv
