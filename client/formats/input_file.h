// Maps an input file, with the error message of LLVM's tools.
#pragma once

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>

namespace postlink::client {

// "-" is the standard input.
inline llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> readInput(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path, false, /*RequiresNullTerminator=*/false);
  if (!file)
    return llvm::createStringError(
        path + ": error: Could not open input file: " + file.getError().message());
  return std::move(*file);
}

} // namespace postlink::client
