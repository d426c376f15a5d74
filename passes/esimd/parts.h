// Divides an image into its ESIMD and scalar code, and links the two again.
//
// Each part gets a copy of what both use. After rejoining, the ESIMD copy of @shared is
// @shared.esimd. Scalar code sees ESIMD functions, which invoke_simd names, only as declarations.
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"

#include <llvm/Support/Error.h>

namespace postlink::passes::esimd {

struct Parts {
  Image esimd;
  Image scalar;
  // Targets of invoke_simd are weak meanwhile, or inlining would delete them.
  std::vector<std::pair<std::string, llvm::GlobalValue::LinkageTypes>> linkagesToRestore;
};

llvm::Expected<Parts> separate(Image image, const Options &options);
llvm::Expected<Image> rejoin(Parts parts, const Options &options);

// An image holds every function that its indirect calls might reach. Once calls have become
// direct, this lets the clean-up delete those that nothing reaches.
void releaseUncalledTargets(Image &image, const Options &options);

} // namespace postlink::passes::esimd
