// Small helpers for text.
#pragma once

#include <llvm/ADT/StringExtras.h>

#include <string>
#include <vector>

namespace postlink {

// Some editors put one before UTF-8.
inline llvm::StringRef withoutByteOrderMark(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

inline std::string replaceAll(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  return llvm::join(llvm::to_vector(llvm::split(text, from)), to);
}

// As execve takes them.
inline std::vector<char *> pointersTo(std::vector<std::string> &strings) {
  std::vector<char *> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string &text : strings)
    pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

} // namespace postlink
