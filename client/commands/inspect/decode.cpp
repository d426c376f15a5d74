#include "client/commands/inspect/decode.h"

#include <llvm/ADT/StringExtras.h>

#include <charconv>
#include <cmath>

using namespace llvm;

namespace postlink::client {
namespace {

// In the order of their numbers in DPC++ 2025.3.
constexpr StringLiteral aspectNames =
    "host cpu gpu accelerator custom fp16 fp64 int64_base_atomics int64_extended_atomics image "
    "online_compiler online_linker queue_profiling usm_device_allocations usm_host_allocations "
    "usm_shared_allocations usm_restricted_shared_allocations usm_system_allocations "
    "ext_intel_pci_address ext_intel_gpu_eu_count ext_intel_gpu_eu_simd_width "
    "ext_intel_gpu_slices ext_intel_gpu_subslices_per_slice ext_intel_gpu_eu_count_per_subslice "
    "ext_intel_max_mem_bandwidth ext_intel_mem_channel usm_atomic_host_allocations "
    "usm_atomic_shared_allocations atomic64 ext_intel_device_info_uuid ext_oneapi_srgb "
    "ext_oneapi_native_assert host_debuggable ext_intel_gpu_hw_threads_per_eu "
    "ext_oneapi_cuda_async_barrier ? ext_intel_free_memory ext_intel_device_id "
    "ext_intel_memory_clock_rate ext_intel_memory_bus_width emulated ext_intel_legacy_image "
    "ext_oneapi_bindless_images ext_oneapi_bindless_images_shared_usm "
    "ext_oneapi_bindless_images_1d_usm ext_oneapi_bindless_images_2d_usm "
    "ext_oneapi_external_memory_import ? ext_oneapi_external_semaphore_import ? "
    "ext_oneapi_mipmap ext_oneapi_mipmap_anisotropy ext_oneapi_mipmap_level_reference "
    "ext_intel_esimd ext_oneapi_ballot_group ext_oneapi_fixed_size_group "
    "ext_oneapi_opportunistic_group ext_oneapi_tangle_group ext_intel_matrix "
    "ext_oneapi_is_composite ext_oneapi_is_component ext_oneapi_graph "
    "ext_intel_fpga_task_sequence ext_oneapi_limited_graph ext_oneapi_private_alloca "
    "ext_oneapi_cubemap ext_oneapi_cubemap_seamless_filtering "
    "ext_oneapi_bindless_sampled_image_fetch_1d_usm ext_oneapi_bindless_sampled_image_fetch_1d "
    "ext_oneapi_bindless_sampled_image_fetch_2d_usm ext_oneapi_bindless_sampled_image_fetch_2d "
    "? ext_oneapi_bindless_sampled_image_fetch_3d ext_oneapi_queue_profiling_tag "
    "ext_oneapi_virtual_mem ext_oneapi_cuda_cluster_group ext_oneapi_image_array "
    "ext_oneapi_unique_addressing_per_dim ext_oneapi_bindless_images_sample_1d_usm "
    "ext_oneapi_bindless_images_sample_2d_usm ext_oneapi_atomic16 ext_oneapi_virtual_functions "
    "ext_intel_spill_memory_size ext_oneapi_bindless_images_gather "
    "ext_intel_current_clock_throttle_reasons ext_intel_fan_speed ext_intel_power_limits "
    "ext_oneapi_async_memory_alloc ext_intel_device_info_luid ext_intel_device_info_node_mask "
    "ext_oneapi_exportable_device_mem ";

std::vector<uint64_t> numbersIn(StringRef bytes, size_t width) {
  std::vector<uint64_t> numbers;
  for (; bytes.size() >= width; bytes = bytes.drop_front(width))
    std::memcpy(&numbers.emplace_back(), bytes.begin(), width);
  return numbers;
}

json::Array aspectsIn(StringRef bytes) {
  auto names = to_vector(split(aspectNames.rtrim(), ' '));
  json::Array aspects;
  for (uint64_t number : numbersIn(bytes, 4))
    aspects.push_back(number < names.size() && names[number] != "?" ? json::Value(names[number])
                                                                    : json::Value(number));
  return aspects;
}

json::Value removedArguments(const v1::Property &mask) {
  json::Array removed;
  for (uint64_t bit = 0; bit < std::min<uint64_t>(mask.bit_count(), mask.data().size() * 8); ++bit)
    if ((static_cast<uint8_t>(mask.data()[bit / 8]) >> (bit % 8) & 1) != 0)
      removed.push_back(bit);
  return json::Object{{"arguments", mask.bit_count()}, {"removed", std::move(removed)}};
}

// As its shortest text, so that 0.1f does not read 0.10000000149011612.
template <class Real> void addAsReal(Real real, json::Object &member) {
  // Small integers have the bits of tiny numbers.
  if (!std::isnormal(real) || std::abs(real) < 1e-30)
    return;
  std::array<char, 32> text{};
  member["default_as_real"] =
      std::string(text.begin(), std::to_chars(text.begin(), text.end(), real).ptr);
}

// Takes the constant's bytes off the front of `defaults`. Types are not recorded, so a value of
// four or eight bytes is shown both as an integer and as a floating-point number.
json::Value specConstant(StringRef slots, StringRef &defaults) {
  constexpr uint64_t padding = 0xFFFFFFFF;
  std::vector<uint64_t> fields = numbersIn(slots, 4);
  json::Array members;
  uint64_t end = 0;
  for (ArrayRef<uint64_t> slot = fields; slot.size() >= 3; slot = slot.drop_front(3)) {
    end = std::max(end, slot[1] + slot[2]);
    if (slot[0] == padding)
      continue;
    StringRef bytes = defaults.substr(slot[1], slot[2]);
    json::Object member{{"id", slot[0]}, {"offset", slot[1]}, {"size", slot[2]}};
    if (bytes.size() > 8 || !isPowerOf2_64(bytes.size())) {
      member["default"] = "bytes " + toHex(bytes, /*LowerCase=*/true);
    } else {
      uint64_t value = numbersIn(bytes, bytes.size()).front();
      member["default"] = SignExtend64(value, bytes.size() * 8);
      if (bytes.size() == 4)
        addAsReal(bit_cast<float>(static_cast<uint32_t>(value)), member);
      else if (bytes.size() == 8)
        addAsReal(bit_cast<double>(value), member);
    }
    members.push_back(std::move(member));
  }
  defaults = defaults.substr(end);
  return members;
}

json::Value decodeOne(StringRef set, const v1::Property &property, StringRef &defaults) {
  StringRef name = property.name();
  StringRef bytes = property.data();
  if (property.has_number())
    return property.number();
  if (name == "aspects" || name == "fixed_target")
    return aspectsIn(bytes);
  if (set == "SYCL/kernel param opt")
    return removedArguments(property);
  if (set == "SYCL/specialization constants")
    return specConstant(bytes, defaults);
  if (set == "SYCL/device globals" && bytes.size() == 8)
    return json::Object{{"size", numbersIn(bytes, 4)[0]},
                        {"image_scope", numbersIn(bytes, 4)[1] != 0}};
  if (name.ends_with("_uint64_t"))
    return json::Array(numbersIn(bytes, 8));
  if (set == "SYCL/host pipes" || name.ends_with("work_group_size"))
    return json::Array(numbersIn(bytes, 4));
  return name != "all" && all_of(bytes, isPrint) ? bytes.str()
                                                 : "bytes " + toHex(bytes, /*LowerCase=*/true);
}

} // namespace

std::vector<DecodedSet> decode(const PropertySets &sets) {
  StringRef defaults;
  for (const v1::PropertySet &set : sets)
    if (set.name() == "SYCL/specialization constants default values" && !set.properties().empty())
      defaults = set.properties(0).data();

  std::vector<DecodedSet> decoded;
  for (const v1::PropertySet &set : sets) {
    DecodedSet &result = decoded.emplace_back(DecodedSet{set.name()});
    for (const v1::Property &property : set.properties())
      result.entries.emplace_back(property.name(), decodeOne(set.name(), property, defaults));
  }
  return decoded;
}

} // namespace postlink::client
