// The stored form of cache entries, format version 1.
//
//   key     = kind (1 byte: 'b' or 'r'), digest (32 bytes)
//   blob    = zstd frame                 whose content has the key's digest
//   result  = check (32 bytes), zstd frame
//   check   = BLAKE3 of the key's digest followed by the frame's content
//
// So a damaged entry, or one filed under the wrong key, never reads as a hit.
#pragma once

#include "proto/digest.h"

#include <optional>

namespace postlink::cache {

constexpr int formatVersion = 1;

enum class Kind : char { Blob = 'b', Result = 'r' };

struct Key {
  Kind kind = Kind::Blob;
  Digest digest;

  std::string bytes() const { return static_cast<char>(kind) + digest.bytes().str(); }
  static std::optional<Key> fromBytes(llvm::StringRef bytes);
  auto operator<=>(const Key &) const = default;
};

std::string encodeEntry(const Key &key, llvm::StringRef content);
// Nothing if the entry is damaged.
std::optional<std::string> decodeEntry(const Key &key, llvm::StringRef entry);

} // namespace postlink::cache
