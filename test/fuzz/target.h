// The entry point of a fuzz target, which defines check().
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/ErrorHandling.h>

namespace postlink::fuzz {

void check(llvm::StringRef input);

inline void require(bool holds, const char *promise) {
  if (!holds)
    llvm::report_fatal_error(promise);
}

} // namespace postlink::fuzz

// NOLINTNEXTLINE: libFuzzer chooses the name, and each program includes this once
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  postlink::fuzz::check({reinterpret_cast<const char *>(data), size});
  return 0;
}
