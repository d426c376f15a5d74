// Names for content.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace google::protobuf {
class MessageLite;
} // namespace google::protobuf

namespace postlink {

namespace v1 {
class Digest;
} // namespace v1

// A BLAKE3 hash.
class Digest {
public:
  static constexpr size_t length = 32;

  static Digest of(llvm::StringRef content);
  // Our messages have no maps, so equal messages give equal bytes.
  static Digest ofMessage(const google::protobuf::MessageLite &message);
  static std::optional<Digest> fromBytes(llvm::StringRef bytes);

  llvm::StringRef bytes() const { return {reinterpret_cast<const char *>(bytes_.data()), length}; }
  std::string hex() const;
  auto operator<=>(const Digest &) const = default;

private:
  std::array<uint8_t, length> bytes_{};
};

// A digest with the size of its content, as the protocol names a blob.
struct BlobId {
  Digest digest;
  uint64_t size = 0;

  static BlobId of(llvm::StringRef content) { return {Digest::of(content), content.size()}; }
  static std::optional<BlobId> from(const v1::Digest &message);
  void writeTo(v1::Digest &message) const;
  bool operator==(const BlobId &) const = default;
};

} // namespace postlink

template <> struct std::hash<postlink::Digest> {
  size_t operator()(const postlink::Digest &digest) const {
    size_t prefix = 0;
    std::memcpy(&prefix, digest.bytes().begin(), sizeof prefix);
    return prefix;
  }
};
