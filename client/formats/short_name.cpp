#include "client/formats/short_name.h"

#include "proto/support/kernel_name.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::client {
namespace {

// Other parentheses follow a space, "<" or "::", as in "f<(Kind)1>" and "(anonymous namespace)".
bool mayPrecedeParameters(char letter) {
  return isAlnum(letter) || StringRef("_>')").contains(letter);
}

std::string withoutNoise(StringRef name) {
  std::string result;
  char previous = ' ';
  while (!name.empty()) {
    if (name.consume_front("_V1::") || name.consume_front("detail::half_impl::"))
      continue;
    if (previous == ')' && name.consume_front("::operator()"))
      continue;
    if (name.front() == '(' && mayPrecedeParameters(previous) &&
        !StringRef(result).ends_with("operator")) {
      int depth = 0;
      name = name.drop_until([&](char letter) {
                   depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
                   return depth == 0;
                 })
                 .substr(1);
      name.consume_front(" const");
      previous = ')';
      continue;
    }
    result += previous = name.front();
    name = name.drop_front();
  }
  return result;
}

} // namespace

std::string shortName(StringRef symbol) {
  // As in KERNEL@reqd_sub_group_size.
  StringRef suffix = symbol.substr(symbol.find('@'));
  symbol = symbol.drop_back(suffix.size());
  // As in uid0bdb7cdc980e2f39____ZL5tally, where the prefix tells two files' variables apart.
  std::string file;
  if (size_t end = symbol.find("____Z"); end != StringRef::npos && !symbol.starts_with("_Z")) {
    file = " (" + symbol.take_front(end).str() + ")";
    symbol = symbol.drop_front(end + 3);
  }
  return withoutNoise(readableKernelName(symbol.str())) + file + suffix.str();
}

} // namespace postlink::client
