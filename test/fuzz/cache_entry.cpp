#include "cache/entry.h"
#include "test/fuzz/target.h"

// The input is a key, followed by what is stored under it.
void postlink::fuzz::check(llvm::StringRef input) {
  constexpr size_t keyBytes = 1 + Digest::length;
  std::optional<cache::Key> key = cache::Key::fromBytes(input.take_front(keyBytes));
  if (!key)
    return;
  require(key->bytes() == input.take_front(keyBytes), "a key reads as it was written");
  llvm::StringRef rest = input.drop_front(keyBytes);
  if (auto content = decodeEntry(*key, rest); content && key->kind == cache::Kind::Blob)
    require(Digest::of(*content) == key->digest, "a blob has the digest of its key");

  key->digest = Digest::of(rest);
  require(decodeEntry(*key, encodeEntry(*key, rest)) == rest, "an entry reads as it was written");
}
