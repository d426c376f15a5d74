#include "server/execution/action_cache.h"

#include <llvm/ADT/SmallVectorExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

// Variants that read the same names are siblings, so real chains have a length of two or three.
constexpr int maxVariantDepth = 8;

// Empty if all the dependencies hold.
std::string digestMismatches(const ActionKey &key, const work::Result &result) {
  std::string digests;
  for (const std::string &dependencies : result.dependencies()) {
    bool hasSubject = false;
    for (const ToolContextPtr &tool : key.tools) {
      if (!tool->isSubjectOf(dependencies))
        continue;
      hasSubject = true;
      if (std::optional<DependencyMismatch> mismatch = tool->findMismatch(dependencies))
        digests += mismatch->digest.bytes();
    }
    if (!hasSubject)
      digests += "unknown tool";
  }
  return digests;
}

ActionResultPtr readResult(cache::Store &store, const Digest &key) {
  cache::Bytes stored = store.get({cache::Kind::Result, key});
  auto result = std::make_shared<ActionResult>();
  if (!stored || !result->message.ParseFromString(*stored))
    return nullptr;
  for (const v1::Digest &digest : result->message.outputs()) {
    std::optional<BlobId> id = BlobId::from(digest);
    if (!id)
      return nullptr;
    result->outputs.push_back({*id, nullptr});
  }
  return result;
}

} // namespace

ActionCache::Variant ActionCache::findVariant(const ActionKey &key) {
  Digest current = key.digest;
  for (int depth = 1;; ++depth) {
    ActionResultPtr result = readResult(store_, current);
    std::string mismatches = result ? digestMismatches(key, result->message) : "";
    if (mismatches.empty())
      return {current, result};
    if (depth == maxVariantDepth)
      return {current, nullptr};
    current = Digest::of(current.bytes().str() + mismatches);
  }
}

std::vector<ActionResultPtr> ActionCache::lookUp(ArrayRef<ActionKey> keys) {
  std::vector<Variant> variants;
  std::vector<size_t> missing;
  for (auto [index, key] : enumerate(keys))
    if (!variants.emplace_back(findVariant(key)).result && key.isShared && sharedStore_ != nullptr)
      missing.push_back(index);

  // A fetched result that does not match names the next variant to fetch.
  for (int depth = 0; depth < maxVariantDepth && !missing.empty(); ++depth) {
    std::vector<size_t> requested = std::exchange(missing, {});
    std::vector<bool> wasFetched = sharedStore_->fetch(
        map_to_vector(requested, [&](size_t index) { return variants[index].key; }));
    for (auto [position, index] : enumerate(requested))
      if (wasFetched[position] && !(variants[index] = findVariant(keys[index])).result)
        missing.push_back(index);
  }

  std::vector<ActionResultPtr> results;
  results.reserve(variants.size());
  for (Variant &variant : variants)
    results.push_back(std::move(variant.result));
  return results;
}

void ActionCache::store(const ActionKey &key, const ActionResult &result) {
  if (result.failure || !result.isReusable)
    return;
  for (const cache::Blob &blob : result.outputs)
    if (blob.bytes)
      store_.put(blob);
  Digest variant = key.tools.empty() ? key.digest : findVariant(key).key;
  store_.put({cache::Kind::Result, variant}, cache::share(result.message.SerializeAsString()));
  // The farm publishes its own results.
  if (key.isShared && sharedStore_ != nullptr && !result.isRemote)
    sharedStore_->publish(variant);
}

bool ActionCache::isValidFor(const ActionKey &key, const ActionResult &result) {
  // A tool's failure may be due to the other job's environment.
  return key.tools.empty() ||
         (!result.failure && result.isReusable && digestMismatches(key, result.message).empty());
}

} // namespace postlink::server
