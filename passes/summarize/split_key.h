// The runtime accepts or rejects an image as a whole, so kernels that need different things of a
// device must not share one. The source split therefore groups entry points by their file and by
// these needs: a kernel of a.cpp that uses aspect 6 has the key "a.cpp-----6-------".
//
// The text matters, because images are numbered in its order.
#pragma once

#include <llvm/IR/Function.h>

#include <string>

namespace postlink::passes {

std::string splitKey(const llvm::Function &function);

} // namespace postlink::passes
