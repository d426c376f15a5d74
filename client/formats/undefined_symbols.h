// Searches the symbols that a linker input needs from others.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBufferRef.h>

#include <optional>

namespace postlink::client {

// The index of one of `prefixes` that starts the name of an undefined symbol of `file`, which is an
// ELF object, a shared library, bitcode or an archive of these. For bitcode and GCC's LTO objects,
// any occurrence of the text counts.
llvm::Expected<std::optional<size_t>> findUndefinedSymbol(llvm::MemoryBufferRef file,
                                                          llvm::ArrayRef<llvm::StringRef> prefixes);

} // namespace postlink::client
