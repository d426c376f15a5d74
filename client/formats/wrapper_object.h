// The host object that carries a program's images and registers them with the SYCL runtime.
//
// DPC++ builds it as IR and compiles that, which takes seconds. It is only tables and two jumps, so
// it is written directly here, with the layouts of the 2025.3 runtime:
//
//   descriptor   {u16 version = 1, u16 count, images *, null, null}
//   image        {u16 version = 2, u8 kind = 4, u8 format, target *, compile options *,
//                 link options *, null, null, code range, entry range, property set range}
//   entry        {null, name *, u64 0, u32 0, u32 0}
//   property set {name *, property range}
//   property     {name *, bytes *, u32 type, u64 number or size}
#pragma once

#include "proto/postlink.pb.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

namespace postlink::client {

struct WrapperOptions {
  // Such as "spir64".
  std::string target;
  // For the JIT compiler.
  std::string compileOptions;
  std::string linkOptions;
};

llvm::Error writeWrapperObject(const std::string &path, const WrapperOptions &options,
                               llvm::ArrayRef<v1::Image> images);

} // namespace postlink::client
