// Decides what llvm-link would put in the merged module, from summaries alone.
//
//   a.o: kernel k calls f and sinf      b.o: defines f and g      library: defines sinf and cosf
//
// Linking a.o and b.o, then the library as needed, gives k and f from their objects, g although
// nothing calls it, and sinf but not cosf. No IR is read.
#pragma once

#include "passes/link/program.h"

#include <llvm/Support/Error.h>

#include <optional>

namespace postlink::passes {

// One input, or one run of llvm-link over its children.
struct LinkTree {
  std::optional<uint32_t> input;
  std::vector<LinkTree> children;
  // Children after the first give only what is missing so far.
  bool onlyNeeded = false;
};

// Stands for an input's path in messages; the client puts the path in.
std::string placeholderFor(uint32_t input);

llvm::Expected<Program> resolve(llvm::ArrayRef<Summary> inputs, const LinkTree &tree);

} // namespace postlink::passes
