// What DPC++ 2025.3 passes to llvm-spirv by default. Inline, since the passes link none of proto/.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postlink {

// clang-format off
inline constexpr std::string_view translatorExtensions[] = {
    "SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float_min_max",
    "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_float_controls", "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume", "SPV_KHR_linkonce_odr", "SPV_INTEL_subgroups",
    "SPV_INTEL_media_block_io", "SPV_INTEL_device_side_avc_motion_estimation",
    "SPV_INTEL_fpga_loop_controls", "SPV_INTEL_unstructured_loop_controls", "SPV_INTEL_fpga_reg",
    "SPV_INTEL_blocking_pipes", "SPV_INTEL_function_pointers", "SPV_INTEL_kernel_attributes",
    "SPV_INTEL_io_pipes", "SPV_INTEL_inline_assembly", "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_float_controls2", "SPV_INTEL_vector_compute", "SPV_INTEL_fast_composite",
    "SPV_INTEL_arbitrary_precision_fixed_point", "SPV_INTEL_arbitrary_precision_floating_point",
    "SPV_INTEL_variable_length_array", "SPV_INTEL_fp_fast_math_mode", "SPV_INTEL_long_composites",
    "SPV_INTEL_arithmetic_fence", "SPV_INTEL_global_variable_decorations",
    "SPV_INTEL_cache_controls", "SPV_INTEL_fpga_buffer_location",
    "SPV_INTEL_fpga_argument_interfaces", "SPV_INTEL_fpga_invocation_pipelining_attributes",
    "SPV_INTEL_fpga_latency_control", "SPV_KHR_shader_clock", "SPV_INTEL_bindless_images",
    "SPV_INTEL_task_sequence", "SPV_INTEL_int4", "SPV_INTEL_optnone",
    "SPV_INTEL_bfloat16_conversion", "SPV_INTEL_joint_matrix", "SPV_INTEL_hw_thread_queries",
    "SPV_INTEL_memory_access_aliasing", "SPV_KHR_uniform_group_instructions",
    "SPV_INTEL_masked_gather_scatter", "SPV_INTEL_tensor_float32_conversion", "SPV_INTEL_optnone",
    "SPV_KHR_non_semantic_info", "SPV_KHR_cooperative_matrix", "SPV_EXT_shader_atomic_float16_add"};
// clang-format on

// Without the input and the output.
inline std::vector<std::string> makeTranslatorFlags(bool targetsCpu) {
  std::string intrinsics = "-spirv-allow-unknown-intrinsics=llvm.genx.";
  std::string extensions = "-spirv-ext=-all";
  for (std::string_view extension : translatorExtensions)
    extensions.append(",+").append(extension);
  if (targetsCpu) {
    intrinsics += ",llvm.fpbuiltin";
    extensions += ",+SPV_INTEL_fp_max_error";
  }
  return {"-spirv-max-version=1.5", "-spirv-debug-info-version=nonsemantic-shader-200", intrinsics,
          intrinsics, extensions};
}

} // namespace postlink
