// llvm.used and llvm.compiler.used keep symbols alive until the link. After it they would drag
// those symbols into every image:
//
//   @llvm.used = appending global [2 x ptr] [ptr @kernel_a, ptr @kernel_b]
//
// The first list is erased. On SPIR, device globals leave the second, and go too if nothing else
// uses them.
#pragma once

#include <llvm/IR/Module.h>

namespace postlink::passes {

bool unlistsDeviceGlobals(llvm::StringRef triple);

// Whether cleanUsedLists() has anything to do.
bool hasUsedLists(const llvm::Module &module);

// Whether this element of this list is one that cleanUsedLists() takes out.
bool isUnlisted(const llvm::GlobalVariable &list, const llvm::Constant &element);

void cleanUsedLists(llvm::Module &module);

} // namespace postlink::passes
