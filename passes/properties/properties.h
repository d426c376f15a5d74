// Describes a finished image to the SYCL runtime. A kernel whose second argument was removed gives
//
//   [SYCL/kernel param opt]
//   kernel = the two bits 0, 1
//
// Sets and entries come in DPC++'s order, so that the files are equal byte for byte.
#pragma once

#include "passes/properties/requirements.h"

namespace postlink::passes {

struct Description {
  PropertyTable properties;
  Requirements requirements;
};

Description describe(const Image &image, const Options &options);

// For a library image that supplies the bfloat16 conversions at run time.
PropertyTable describeBfloat16Library(const llvm::Module &module, bool native);

} // namespace postlink::passes
