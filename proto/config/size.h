// Sizes as users write them: 500M, 1.5G, 10 GiB.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <optional>

namespace postlink {

// Units are powers of 1024. A number without a unit counts bytes, and must be at least 1000000:
// the author of a smaller one has another unit in mind.
std::optional<uint64_t> parseByteCount(llvm::StringRef text);

} // namespace postlink
