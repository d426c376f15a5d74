#include "passes/decorate/table.h"

#include "passes/sycl_ir.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::passes {
namespace {

constexpr std::array decorations{
    Decoration{"sycl-strict", 19, ValueForm::Flag},
    Decoration{"sycl-alignment", 44, ValueForm::Alignment},
    Decoration{"sycl-datapath", 5825, ValueForm::None},
    Decoration{"sycl-resource", 5826, ValueForm::Text},
    Decoration{"sycl-num-banks", 5827, ValueForm::Number},
    Decoration{"sycl-max-private-copies", 5829, ValueForm::Number},
    Decoration{"sycl-clock-2x-false", 5830, ValueForm::None},
    Decoration{"sycl-clock-2x-true", 5831, ValueForm::None},
    Decoration{"sycl-num-replicates", 5832, ValueForm::Number},
    Decoration{"sycl-bi-directional-ports-false", 5833, ValueForm::None},
    Decoration{"sycl-ram-stitching", 5836, ValueForm::Number},
    Decoration{"sycl-stride-size", 5883, ValueForm::Number},
    Decoration{"sycl-word-size", 5884, ValueForm::Number},
    Decoration{"sycl-bi-directional-ports-true", 5885, ValueForm::None},
    Decoration{"sycl-buffer-location", 5921, ValueForm::Number},
    Decoration{"sycl-init-mode", 6148, ValueForm::Number},
    Decoration{"sycl-implement-in-csr", 6149, ValueForm::Flag},
    Decoration{"sycl-latency-anchor-id", 6172, ValueForm::Text},
    Decoration{"sycl-latency-constraint", 6173, ValueForm::Text},
    Decoration{"sycl-conduit", 6175, ValueForm::Flag},
    Decoration{"sycl-register-map", 6176, ValueForm::Flag},
    Decoration{"sycl-awidth", 6177, ValueForm::Number},
    Decoration{"sycl-dwidth", 6178, ValueForm::Number},
    Decoration{"sycl-latency", 6179, ValueForm::Number},
    Decoration{"sycl-read-write-mode", 6180, ValueForm::Number},
    Decoration{"sycl-maxburst", 6181, ValueForm::Number},
    Decoration{"sycl-wait-request", 6182, ValueForm::Number},
    Decoration{"sycl-stable", 6183, ValueForm::Flag},
    Decoration{"sycl-prefetch-hint", 6442, ValueForm::Prefetch},
    Decoration{"sycl-prefetch-hint-nt", 6442, ValueForm::NontemporalPrefetch},
    Decoration{"sycl-cache-read-hint", 6442, ValueForm::LoadCacheControls},
    Decoration{"sycl-cache-read-assertion", 6442, ValueForm::LoadCacheControls},
    Decoration{"sycl-cache-write-hint", 6443, ValueForm::StoreCacheControls},
};

// SPIR-V's control for each of SYCL's cache modes. Not every mode applies in both directions.
struct CacheMode {
  std::optional<uint32_t> load;
  std::optional<uint32_t> store;
};
constexpr std::array cacheModes{
    CacheMode{.load = 0, .store = 0}, // uncached
    CacheMode{.load = 1},             // cached
    CacheMode{.load = 2, .store = 3}, // streaming
    CacheMode{.load = 3},             // invalidate
    CacheMode{.load = 4},             // constant
    CacheMode{.store = 1},            // write through
    CacheMode{.store = 2},            // write back
};
constexpr uint32_t cacheLevels = 4;

std::optional<uint32_t> prefetchControl(ValueForm form) {
  if (form == ValueForm::Prefetch)
    return 1;
  return form == ValueForm::NontemporalPrefetch ? std::optional(3U) : std::nullopt;
}

DecorationNodes cacheControls(LLVMContext &context, const Decoration &decoration, uint32_t bits) {
  DecorationNodes nodes;
  for (auto [index, mode] : enumerate(cacheModes)) {
    std::optional<uint32_t> control =
        decoration.form == ValueForm::LoadCacheControls ? mode.load : mode.store;
    for (uint32_t level = 0; control && level < cacheLevels; ++level)
      if (((bits >> (index * cacheLevels + level)) & 1) != 0)
        nodes.push_back(integerTuple(context, {decoration.id, level, *control}));
  }
  return nodes;
}

} // namespace

const Decoration *findDecoration(StringRef property) {
  const auto *found =
      find_if(decorations, [&](const Decoration &row) { return row.property == property; });
  return found != decorations.end() ? found : nullptr;
}

MDNode *integerTuple(LLVMContext &context, ArrayRef<uint32_t> values) {
  return MDNode::get(context, to_vector<4>(map_range(values, [&](uint32_t value) {
                       return integerNode(context, value);
                     })));
}

DecorationNodes decorationNodes(LLVMContext &context, const Decoration &decoration,
                                StringRef value) {
  if (decoration.form == ValueForm::None)
    return {integerTuple(context, decoration.id)};
  if (decoration.form == ValueForm::Flag)
    return {integerTuple(context, {decoration.id, value == "false" ? 0U : 1U})};
  if (decoration.form == ValueForm::Text)
    return {
        MDNode::get(context, {integerNode(context, decoration.id), MDString::get(context, value)})};

  uint32_t number = 0;
  if (!to_integer(value, number, 10))
    return {};
  if (decoration.isCacheControl())
    return cacheControls(context, decoration, number);
  if (std::optional<uint32_t> control = prefetchControl(decoration.form))
    return {integerTuple(context, {decoration.id, number, *control})};
  return {integerTuple(context, {decoration.id, number})};
}

std::string decorationText(const Decoration &decoration, std::optional<StringRef> value) {
  std::string text = "{" + utostr(decoration.id);
  if (value) {
    std::optional<uint32_t> control = prefetchControl(decoration.form);
    text += ":\"" + value->str() + (control ? "," + utostr(*control) : "") + "\"";
  }
  return text + "}";
}

MDNode *hostAccessNode(LLVMContext &context, uint32_t access, StringRef name) {
  constexpr uint32_t id = 6147;
  return MDNode::get(context, {integerNode(context, id), integerNode(context, access),
                               MDString::get(context, name)});
}

MaybeAlign parseAlignment(StringRef value) {
  uint32_t bytes = 0;
  return to_integer(value, bytes, 10) && isPowerOf2_32(bytes) ? MaybeAlign(bytes) : std::nullopt;
}

} // namespace postlink::passes
