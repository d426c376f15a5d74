#include "cache/shared_store.h"

#include "proto/action.pb.h"

#include <spdlog/spdlog.h>

#include <unordered_set>

using namespace llvm;
using namespace std::chrono_literals;

namespace postlink::cache {
namespace {

constexpr uint64_t largestPackedBlob = uint64_t{8} << 20;
// S3 takes no more in one request.
constexpr uint64_t largestObject = 5'000'000'000;
constexpr uint64_t largestPack = uint64_t{256} << 20;

std::string nameOf(const Key &key) {
  return "v" + std::to_string(formatVersion) + (key.kind == Kind::Blob ? "/blobs/" : "/results/") +
         key.digest.hex();
}

// Each once.
std::vector<Digest> blobsOf(const work::Result &result) {
  std::vector<Digest> digests;
  std::unordered_set<Digest> seen;
  auto add = [&](const v1::Digest &message) {
    if (std::optional<BlobId> id = BlobId::from(message); id && seen.insert(id->digest).second)
      digests.push_back(id->digest);
  };
  for_each(result.outputs(), add);
  for (const v1::Image &image : result.images())
    add(image.code_digest());
  return digests;
}

} // namespace

void SharedStore::rest(Rest &until, Error cause) {
  spdlog::warn("shared store: {}", toString(std::move(cause)));
  local_.count("store_failures");
  until = std::chrono::steady_clock::now() + 10s;
}

std::optional<std::string> SharedStore::read(const Key &key) {
  if (isResting(readsRestUntil_))
    return std::nullopt;
  Expected<std::optional<std::string>> stored = objects_->get(nameOf(key));
  if (!stored) {
    rest(readsRestUntil_, stored.takeError());
    return std::nullopt;
  }
  if (!*stored)
    return std::nullopt;
  local_.count("store_read_bytes", (*stored)->size());
  std::optional<std::string> content = decodeEntry(key, **stored);
  if (!content) {
    spdlog::warn("shared store: {} is damaged", nameOf(key));
    local_.count("damaged_entries");
  }
  return content;
}

bool SharedStore::write(const Key &key, StringRef content) {
  std::string stored = encodeEntry(key, content);
  if (stored.size() > largestObject)
    return false;
  if (Error error = objects_->put(nameOf(key), stored)) {
    rest(writesRestUntil_, std::move(error));
    return false;
  }
  local_.count("store_written_bytes", stored.size());
  return true;
}

bool SharedStore::fetchOne(const Digest &key) {
  work::Pack pack;
  std::optional<std::string> content = read({Kind::Result, key});
  if (!content || !pack.ParseFromString(*content))
    return false;
  std::unordered_set<Digest> packed;
  for (std::string &bytes : *pack.mutable_blobs()) {
    Blob blob = Blob::of(std::move(bytes));
    packed.insert(blob.id.digest);
    local_.put(blob);
  }
  for (const Digest &digest : blobsOf(pack.result())) {
    Key blobKey{Kind::Blob, digest};
    if (packed.contains(digest) || local_.contains(blobKey))
      continue;
    std::optional<std::string> bytes = read(blobKey);
    if (!bytes)
      return false;
    local_.put(blobKey, share(std::move(*bytes)));
  }
  local_.put({Kind::Result, key}, share(pack.result().SerializeAsString()));
  return true;
}

std::vector<bool> SharedStore::fetch(ArrayRef<Digest> keys) {
  std::vector<std::shared_future<bool>> pending;
  for (const Digest &key : keys)
    pending.push_back(downloads_.async([this, key] { return fetchOne(key); }));
  std::vector<bool> found;
  for (const std::shared_future<bool> &result : pending) {
    found.push_back(result.get());
    local_.count(found.back() ? "store_hits" : "store_misses");
  }
  return found;
}

void SharedStore::publish(const Digest &key) {
  if (!readOnly_)
    uploads_.async([this, key] { publishNow(key); });
}

void SharedStore::publishNow(const Digest &key) {
  work::Pack pack;
  Bytes result = isResting(writesRestUntil_) ? nullptr : local_.get({Kind::Result, key});
  if (!result || !pack.mutable_result()->ParseFromString(*result))
    return;
  uint64_t packedBytes = 0;
  for (const Digest &digest : blobsOf(pack.result())) {
    Bytes blob = local_.get({Kind::Blob, digest});
    if (!blob)
      return;
    if (blob->size() <= largestPackedBlob && (packedBytes += blob->size()) <= largestPack)
      pack.add_blobs(*blob);
    else if (!write({Kind::Blob, digest}, *blob))
      return;
  }
  write({Kind::Result, key}, pack.SerializeAsString());
}

} // namespace postlink::cache
