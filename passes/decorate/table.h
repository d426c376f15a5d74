// Which SPIR-V decoration each compile-time property stands for.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Metadata.h>
#include <llvm/Support/Alignment.h>

#include <optional>

namespace postlink::passes {

// How a property's value becomes the decoration's operands.
enum class ValueForm : uint8_t {
  None,
  Number,
  Flag, // anything but "false" is 1
  Text,
  Alignment,           // a number, for which LLVM has a form of its own
  Prefetch,            // a cache level
  NontemporalPrefetch, // a cache level
  LoadCacheControls,   // four bits, one for each level, for each mode
  StoreCacheControls,
};

struct Decoration {
  llvm::StringLiteral property;
  uint32_t id;
  ValueForm form;

  bool isCacheControl() const {
    return form == ValueForm::LoadCacheControls || form == ValueForm::StoreCacheControls;
  }
};

// Null for a property that has no decoration.
const Decoration *findDecoration(llvm::StringRef property);

using DecorationNodes = llvm::SmallVector<llvm::Metadata *, 4>;

// !{i32 6442, i32 0, i32 1}
llvm::MDNode *integerTuple(llvm::LLVMContext &context, llvm::ArrayRef<uint32_t> values);
// The metadata form. A malformed value gives no nodes.
DecorationNodes decorationNodes(llvm::LLVMContext &context, const Decoration &decoration,
                                llvm::StringRef value);
// The form for an annotation's string: {5827:"4"}.
std::string decorationText(const Decoration &decoration, std::optional<llvm::StringRef> value);

constexpr uint32_t hostReads = 0;
constexpr uint32_t hostReadsAndWrites = 2;
// Lets the host reach a variable by `name`: !{i32 6147, i32 2, !"name"}.
llvm::MDNode *hostAccessNode(llvm::LLVMContext &context, uint32_t access, llvm::StringRef name);

llvm::MaybeAlign parseAlignment(llvm::StringRef value);

} // namespace postlink::passes
