#include "proto/config/size.h"

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>
#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink {

std::optional<uint64_t> parseByteCount(StringRef text) {
  constexpr double minWithoutUnit = 1e6;
  constexpr double maxBytes = 0x1p62;
  // CLI11 takes only integers, so it converts one unit, and the number may have a fraction.
  StringRef number = text.take_until(isAlpha);
  StringRef unit = text.drop_front(number.size());
  std::string unitBytes = "1" + unit.str();
  double count = 0;
  if (number.trim().getAsDouble(count))
    return std::nullopt;
  try {
    CLI::AsSizeValue(/*kb_is_1000=*/false)(unitBytes);
  } catch (const CLI::ValidationError &) {
    return std::nullopt;
  }
  double bytes = count * std::stod(unitBytes);
  if (bytes < (unit.empty() ? minWithoutUnit : 1) || bytes > maxBytes)
    return std::nullopt;
  return static_cast<uint64_t>(bytes);
}

} // namespace postlink
