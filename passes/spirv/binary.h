// A SPIR-V module under construction: the ID counter, the sections, and their final layout.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <spirv/unified1/spirv.hpp>

#include <algorithm>
#include <deque>
#include <set>
#include <string>
#include <vector>

namespace postlink::passes::spirv {

using Word = uint32_t;
using Id = Word;
using Operands = llvm::SmallVector<Word, 16>;

// The version of the source language that DPC++ declares.
constexpr Word openClCppVersion = 100000;

// A preview of SPV_INTEL_global_variable_host_access, which SPIRV-Headers does not list.
constexpr auto capabilityGlobalVariableDecorations = static_cast<spv::Capability>(6146);
constexpr auto decorationHostAccess = static_cast<spv::Decoration>(6147);

void appendString(Operands &operands, llvm::StringRef text);
Operands encodeString(llvm::StringRef text);

// A sequence of encoded instructions.
struct Section {
  // The operands are `head` followed by `tail`.
  void add(spv::Op opcode, llvm::ArrayRef<Word> head = {}, llvm::ArrayRef<Word> tail = {});
  void append(const Section &other);

  spv::Op getOpcode(size_t offset) const { return spv::Op(words[offset] & spv::OpCodeMask); }
  size_t getWordCount(size_t offset) const { return words[offset] >> spv::WordCountShift; }

  llvm::SmallVector<Word, 0> words;
};

// Types, constants and global variables are written in this order.
enum class GlobalGroup : uint8_t { IntegerType, IntegerConstant, OtherType, OtherValue };

class Binary {
public:
  Id allocateId() { return nextId_++; }

  Id importSet(llvm::StringRef name);

  // Also requires the capability's extension and version.
  void require(spv::Capability capability);
  void requireExtension(llvm::StringRef name) { extensions_.insert(name); }
  void requireMinorVersion(Word minor) { minorVersion_ = std::max(minorVersion_, minor); }

  // Ignores an empty name. The characters must outlive this object.
  void addName(Id target, llvm::StringRef name) {
    if (!name.empty())
      names_.emplace_back(target, name);
  }
  void decorate(Id target, spv::Decoration decoration, llvm::ArrayRef<Word> operands = {});

  // `type` is 0 for a type declaration. With `operandsAreIds`, the operands are written first.
  void addGlobal(GlobalGroup group, spv::Op opcode, Id type, Id result,
                 llvm::ArrayRef<Word> operands = {}, bool operandsAreIds = false);

  std::string serialize();

  Section entryPoints;
  Section executionModes;
  Section strings;
  Section aliasScopes;
  Section debugEntries;
  // In order of first reference.
  std::deque<Section> functions;

private:
  struct Global {
    uint32_t offset = 0;
    // The number of trailing operands that name other globals.
    uint16_t dependencyCount = 0;
    GlobalGroup group = GlobalGroup::OtherValue;
    bool isPending = false;
  };

  void sortGlobal(Id id, llvm::MutableArrayRef<Section> groups);

  Id nextId_ = 1;
  Word minorVersion_ = 0;
  llvm::SmallVector<spv::Capability, 16> capabilities_;
  std::set<llvm::StringRef> extensions_;
  std::vector<std::pair<Id, llvm::StringRef>> names_;
  Section imports_;
  Section decorations_;
  Section unsortedGlobals_;
  // Indexed by ID.
  std::vector<Global> globals_;
};

} // namespace postlink::passes::spirv
