// A linked program, as a list of symbols that still live in their inputs.
#pragma once

#include "passes/summarize/summary.h"

#include <llvm/ADT/SmallVector.h>

#include <limits>

namespace postlink::passes {

// One per external name, and one per local symbol of each input.
using SymbolId = uint32_t;

// A symbol of one input.
struct Origin {
  uint32_t input = 0;
  uint32_t symbol = 0;
};

struct LinkedSymbol {
  SymbolId id = 0;
  // The prevailing definition, or else the first declaration. An appending variable has one
  // origin per piece.
  llvm::SmallVector<Origin, 1> origins;
  // Also false when the origin's definition was passed over, as in a comdat that lost.
  bool defined = false;
  // The weakest claims of all the inputs that name the symbol.
  llvm::GlobalValue::VisibilityTypes visibility = llvm::GlobalValue::DefaultVisibility;
  llvm::GlobalValue::UnnamedAddr unnamedAddress = llvm::GlobalValue::UnnamedAddr::None;
};

struct Program {
  static constexpr uint32_t absent = std::numeric_limits<uint32_t>::max();

  llvm::ArrayRef<Summary> inputs;
  // Variables, then functions, then aliases, each in llvm-link's order.
  std::vector<LinkedSymbol> symbols;
  // For each input's symbols, the place in `symbols` of what they resolve to, or `absent`.
  std::vector<std::vector<uint32_t>> places;
  std::vector<std::string> warnings;

  const Symbol &at(Origin origin) const { return inputs[origin.input].symbols[origin.symbol]; }
  const Symbol &at(uint32_t place) const { return at(symbols[place].origins.front()); }
};

} // namespace postlink::passes
