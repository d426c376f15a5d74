// In a merged module, an image's bytes depend on code that it does not hold. A new string in one
// file renumbers the strings of the next, and the first kernel to call a helper decides where the
// helper stands:
//
//   @.str.41, @helper, @kernel      become      @.str, @kernel, @helper
//
// Each such change would cost a translation. Here names and order follow from the image alone.
#pragma once

#include "passes/image/image.h"

namespace postlink::passes {

// Entry points in their present order, each followed by what it is the first to mention.
std::vector<llvm::GlobalValue *> canonicalOrder(const Image &image);

void renumberLocalNames(const Image &image, llvm::ArrayRef<llvm::GlobalValue *> order);

// Comes after the properties, whose entries keep the order of the merged module.
void applyOrder(llvm::Module &module, llvm::ArrayRef<llvm::GlobalValue *> order);

// !srcloc holds file offsets, which any edit further up moves.
void dropSourceOffsets(llvm::Module &module);
// sycl-module-id holds a path, which differs between checkouts.
void dropSourcePaths(llvm::Module &module);

} // namespace postlink::passes
