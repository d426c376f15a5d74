// zstd frames.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace postlink {

constexpr int fastCompression = 1;

std::string compress(llvm::StringRef content, int level);
// Nothing if the frame is damaged or holds more than `limit` bytes.
std::optional<std::string> decompress(llvm::StringRef frame, uint64_t limit);

} // namespace postlink
