// The runtime must know where the parts of each specialization constant are, and all default values
// as one run of bytes. Both come from the metadata that lower/spec_constants.h leaves. An int named
// n, with id 0 and the default 7, gives
//
//   [SYCL/specialization constants]
//   n = the list 0, 0, 4: id, offset and size
//   [SYCL/specialization constants default values]
//   all = the bytes 7, 0, 0, 0
#pragma once

#include "passes/properties/property_table.h"

#include <llvm/IR/Module.h>

namespace postlink::passes {

void addSpecConstants(const llvm::Module &module, PropertyTable &table);

} // namespace postlink::passes
