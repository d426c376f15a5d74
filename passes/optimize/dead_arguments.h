// The compiler removes a kernel's unused arguments, but it sees one source file. An argument that
// goes to a function of another object stays, and the runtime sets it at every launch:
//
//   define spir_kernel void @k(i32 %a, i32 %b) !sycl_kernel_omit_args !{i1 1, i1 0, i1 0}
//     call void @other(i32 %a, i32 %b)       ; ignores its first parameter
//
//   define spir_kernel void @k(i32 %b) !sycl_kernel_omit_args !{i1 1, i1 1, i1 0}
//     call void @other(i32 %b)
//
// The mask has one entry for each argument that the host passes, so the k-th parameter belongs to
// its k-th zero.
#pragma once

#include "passes/image/image.h"
#include "passes/options.h"

namespace postlink::passes {

void removeDeadArguments(Image &image, const Options &options);

} // namespace postlink::passes
