#include "cache/entry.h"

#include "proto/support/compression.h"
#include "proto/support/limits.h"

namespace postlink::cache {
namespace {

Digest checkOf(const Key &key, llvm::StringRef content) {
  return Digest::of(key.digest.bytes().str().append(content));
}

} // namespace

std::optional<Key> Key::fromBytes(llvm::StringRef bytes) {
  std::optional<Digest> digest = Digest::fromBytes(bytes.substr(1));
  if (!digest)
    return std::nullopt;
  for (Kind kind : {Kind::Blob, Kind::Result})
    if (bytes.front() == static_cast<char>(kind))
      return Key{kind, *digest};
  return std::nullopt;
}

std::string encodeEntry(const Key &key, llvm::StringRef content) {
  std::string frame = compress(content, fastCompression);
  return key.kind == Kind::Blob ? frame : checkOf(key, content).bytes().str() + frame;
}

std::optional<std::string> decodeEntry(const Key &key, llvm::StringRef entry) {
  bool isBlob = key.kind == Kind::Blob;
  std::optional<std::string> content =
      decompress(entry.substr(isBlob ? 0 : Digest::length), maxInputBytes);
  if (!content || (isBlob ? Digest::of(*content) != key.digest
                          : !entry.starts_with(checkOf(key, *content).bytes())))
    return std::nullopt;
  return content;
}

} // namespace postlink::cache
