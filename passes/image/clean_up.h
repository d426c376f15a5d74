// An image is complete in itself, so only its entry points need be visible, and what they do not
// reach can go:
//
//   define spir_func void @helper()   becomes   define internal spir_func void @helper()
//
// Virtual functions are the exception. They live in images of their own and are declared elsewhere.
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"

namespace postlink::passes {

void cleanUp(Image &image, const Options &options);

// For an image that is cut out of a larger module. DPC++ omits the numbering of all aspects there;
// each function's own requirements stay.
void dropAspectNumbering(llvm::Module &module);

// Functions that the image calls and that nothing will define.
std::vector<std::string> undefinedFunctions(const llvm::Module &module);

} // namespace postlink::passes
