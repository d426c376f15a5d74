#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>

namespace postlink {

// A kernel is named after a type: _ZTS5Stamp reads "Stamp".
inline std::string readableKernelName(const std::string &mangled) {
  std::string demangled = llvm::demangle(mangled);
  llvm::StringRef name = demangled;
  name.consume_front("typeinfo name for ");
  return name.str();
}

} // namespace postlink
