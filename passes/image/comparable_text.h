// To check an image against DPC++'s, both are printed without what may rightly differ:
//
//   %class.range.17, @.str.41, !llvm.ident = !{!0, !0}      become      %0, @.str, !{!0}
#pragma once

#include <llvm/Support/Error.h>

namespace postlink::passes {

llvm::Expected<std::string> comparableText(llvm::StringRef bytes, bool withDebugInfo);

} // namespace postlink::passes
