// The attributes, metadata and linkages that the writer accepts.
//
// The vendor's translator is closed, so any name might change its output. Those listed here are
// either written, or shown by the tests to have no effect.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Module.h>

namespace postlink::passes::spirv {

using NameList = llvm::ArrayRef<llvm::StringLiteral>;
extern const NameList acceptedEnumAttributes;
extern const NameList ignoredStringAttributes;
extern const NameList ignoredNamedMetadata;
extern const NameList ignoredModuleFlags;
extern const NameList ignoredSymbolMetadata;
extern const NameList ignoredInstructionMetadata;
extern const NameList ignoredLoopProperties;

// Declines by all that is outside the function bodies. Does not change the module.
void checkSymbols(const llvm::Module &module);

class InstructionAllowlist {
public:
  // Declines by the instruction's metadata, and by a call's attributes.
  void check(const llvm::Instruction &instruction);

private:
  llvm::SmallDenseSet<unsigned, 16> acceptedKinds_;
  llvm::DenseSet<llvm::AttributeList> acceptedAttributes_;
};

} // namespace postlink::passes::spirv
