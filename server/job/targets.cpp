#include "server/job/targets.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace postlink::server {
namespace {

// Lists are words with spaces between them.
struct Family {
  StringRef prefix;
  StringRef names;
  std::array<StringRef, 4> aspects;
  StringRef subGroupSizes;
};

constexpr StringLiteral intel = "atomic64 fp16 ext_oneapi_ballot_group ext_oneapi_fixed_size_group "
                                "ext_oneapi_opportunistic_group ext_oneapi_tangle_group";
constexpr StringLiteral cpuAspects =
    "cpu fp64 online_compiler online_linker queue_profiling usm_system_allocations "
    "ext_intel_device_id ext_intel_legacy_image ext_intel_gpu_slices "
    "ext_intel_gpu_subslices_per_slice ext_intel_gpu_eu_count_per_subslice "
    "ext_intel_gpu_hw_threads_per_eu ext_oneapi_native_assert ext_oneapi_private_alloca "
    "ext_oneapi_srgb ext_oneapi_virtual_functions";
constexpr StringLiteral usm = "usm_device_allocations usm_host_allocations usm_shared_allocations "
                              "usm_atomic_host_allocations usm_atomic_shared_allocations";
constexpr StringLiteral otherGpu =
    "gpu fp64 online_compiler online_linker queue_profiling ext_intel_device_id "
    "ext_intel_memory_bus_width ext_intel_memory_clock_rate ext_intel_pci_address";
constexpr StringLiteral amd = "fp16 ext_intel_free_memory";
constexpr StringLiteral amdWithGraphs =
    "fp16 ext_intel_free_memory ext_intel_device_info_uuid ext_oneapi_graph "
    "ext_oneapi_limited_graph";
constexpr StringLiteral nvidia =
    "ext_intel_device_info_uuid ext_intel_free_memory ext_oneapi_ballot_group "
    "ext_oneapi_bindless_images ext_oneapi_bindless_images_1d_usm "
    "ext_oneapi_bindless_images_2d_usm ext_oneapi_bindless_images_sample_2d_usm "
    "ext_oneapi_bindless_images_shared_usm ext_oneapi_cubemap "
    "ext_oneapi_cubemap_seamless_filtering ext_oneapi_external_memory_import "
    "ext_oneapi_external_semaphore_import ext_oneapi_fixed_size_group ext_oneapi_graph "
    "ext_oneapi_image_array ext_oneapi_limited_graph ext_oneapi_mipmap "
    "ext_oneapi_mipmap_anisotropy ext_oneapi_mipmap_level_reference ext_oneapi_native_assert "
    "ext_oneapi_opportunistic_group ext_oneapi_unique_addressing_per_dim usm_device_allocations "
    "usm_host_allocations usm_shared_allocations";

constexpr std::array families{
    Family{"intel_gpu_",
           "acm_g10 acm_g11 acm_g12 adl_n adl_p adl_s dg1 ehl icllp rkl tgllp",
           {intel, "ext_intel_esimd"},
           "8 16 32"},
    Family{"intel_gpu_",
           "aml apl arl_h bdw cfl cml glk kbl mtl_h mtl_u skl whl",
           {intel, "ext_intel_esimd fp64"},
           "8 16 32"},
    Family{"intel_gpu_",
           "bmg_g21 bmg_g31 lnl_m ptl_h ptl_u pvc pvc_vg wcl",
           {intel, "ext_intel_esimd fp64"},
           "16 32"},
    Family{"", "spir64_x86_64 x86_64 intel_cpu_spr", {intel, cpuAspects, usm}, "4 8 16 32 64"},
    Family{"", "spir64 spir64_gen spir64_fpga amd_gpu_gfx1200 amd_gpu_gfx1201", {}, ""},

    Family{"nvidia_gpu_sm_", "50 52", {otherGpu, nvidia}, "32"},
    Family{"nvidia_gpu_sm_", "53", {otherGpu, nvidia, "fp16"}, "32"},
    Family{"nvidia_gpu_sm_", "60 61 62 70 72 75", {otherGpu, nvidia, "fp16 atomic64"}, "32"},
    Family{"nvidia_gpu_sm_",
           "80 86 87 89",
           {otherGpu, nvidia, "fp16 atomic64 ext_oneapi_cuda_async_barrier"},
           "32"},
    Family{"nvidia_gpu_sm_",
           "90 90a",
           {otherGpu, nvidia, usm,
            "fp16 atomic64 ext_oneapi_cuda_async_barrier ext_oneapi_cuda_cluster_group "
            "usm_system_allocations"},
           "32"},

    Family{"amd_gpu_gfx", "700 701 702 703 704 705 801 802 803 805 810", {otherGpu, amd}, "16"},
    Family{"amd_gpu_gfx", "900 902 904 909", {otherGpu, amd}, "64"},
    Family{"amd_gpu_gfx", "906 90c", {otherGpu, amd, usm}, "64"},
    Family{"amd_gpu_gfx", "908 940 941 942", {otherGpu, amdWithGraphs, usm}, "64"},
    Family{"amd_gpu_gfx",
           "90a",
           {otherGpu, amdWithGraphs, usm, "atomic64 ext_oneapi_native_assert"},
           "64"},
    Family{"amd_gpu_gfx",
           "1010 1011 1012 1013 1032 1033 1034 1035 1036 1101 1102 1103 1150 1151",
           {otherGpu, amd, usm},
           "32"},
    Family{"amd_gpu_gfx", "1030", {otherGpu, amdWithGraphs, usm, "atomic64"}, "32"},
    Family{"amd_gpu_gfx", "1031", {otherGpu, usm, "fp16"}, "32"},
    Family{"amd_gpu_gfx", "1100", {otherGpu, amdWithGraphs, usm}, "32"},
};

bool lists(StringRef words, StringRef word) {
  return !word.empty() && is_contained(split(words, ' '), word);
}

} // namespace

bool canRun(StringRef target, const v1::Image &image) {
  const auto *family = find_if(families, [&](const Family &candidate) {
    return target.starts_with(candidate.prefix) &&
           lists(candidate.names, target.drop_front(candidate.prefix.size()));
  });
  if (family == families.end())
    return true;
  auto isOffered = [&](StringRef aspect) {
    return any_of(family->aspects, [&](StringRef words) { return lists(words, aspect); });
  };
  return all_of(image.aspects(), isOffered) &&
         (!image.has_sub_group_size() || image.esimd() ||
          lists(family->subGroupSizes, std::to_string(image.sub_group_size())));
}

} // namespace postlink::server
