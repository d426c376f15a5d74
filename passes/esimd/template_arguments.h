// An intrinsic's constants are template arguments, so they exist only in its mangled name:
//
//   _Z16__esimd_rdregionIfLi16ELi8ELi0ELi8ELi2ELi16EE...   is   <float, 16, 8, 0, 8, 2, 16>
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace postlink::passes::esimd {

class TemplateArguments {
public:
  explicit TemplateArguments(llvm::StringRef mangledName);

  // Nothing for a type, or beyond the last argument.
  std::optional<int64_t> at(size_t position) const {
    return position < values_.size() ? values_[position] : std::nullopt;
  }

private:
  llvm::SmallVector<std::optional<int64_t>, 0> values_;
};

} // namespace postlink::passes::esimd
