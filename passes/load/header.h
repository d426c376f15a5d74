// Module flags and named metadata come from every input, also from those that give an image no
// code. So that no image has to load them all, each summary carries a header: a module with those
// facts and no symbols. The plan merges the headers once, and every image starts from the result.
//
// Repeats are dropped, so one more object from the same compiler changes nothing:
//
//   !llvm.ident = !{!0, !0, !0}   becomes   !llvm.ident = !{!0}
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <string>

namespace postlink::passes {

// Leaves out compile units and operands that mention symbols: they travel with their code.
std::string writeHeader(llvm::Module &module);

// Fails when module flags conflict.
llvm::Expected<std::string> mergeHeaders(llvm::ArrayRef<llvm::StringRef> headers);

} // namespace postlink::passes
