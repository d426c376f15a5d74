#include "proto/digest.h"

#include "proto/postlink.pb.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace postlink {

Digest Digest::of(llvm::StringRef content) {
  Digest digest;
  digest.bytes_ = llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(content));
  return digest;
}

Digest Digest::ofMessage(const google::protobuf::MessageLite &message) {
  return of(message.SerializeAsString());
}

std::optional<Digest> Digest::fromBytes(llvm::StringRef bytes) {
  if (bytes.size() != length)
    return std::nullopt;
  Digest digest;
  llvm::copy(bytes, digest.bytes_.begin());
  return digest;
}

std::string Digest::hex() const { return llvm::toHex(bytes_, /*LowerCase=*/true); }

std::optional<BlobId> BlobId::from(const v1::Digest &message) {
  std::optional<Digest> digest = Digest::fromBytes(message.blake3());
  if (!digest)
    return std::nullopt;
  return BlobId{*digest, message.size()};
}

void BlobId::writeTo(v1::Digest &message) const {
  message.set_blake3(digest.bytes().str());
  message.set_size(size);
}

} // namespace postlink
