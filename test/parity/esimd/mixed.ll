; Both kinds of code with a shared function and variables, in one split group. The callers of ESIMD
; code have no marker. The ESIMD kernel has constructs that the back end does not take.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"
@shared = addrspace(1) global i32 1
@local = internal addrspace(1) global i32 2
@__spirv_BuiltInSubgroupSize = external addrspace(1) constant i32
@__spirv_BuiltInSubgroupLocalInvocationId = external addrspace(1) constant i32
declare spir_func void @_Z15__esimd_barrierv()
declare spir_func void @_Z16__esimd_slm_initj(i32)
declare spir_func zeroext i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4))
declare spir_func void @missing()

define spir_func void @both() noinline {
  %old = load volatile i32, ptr addrspace(1) @local
  store i32 %old, ptr addrspace(1) @shared
  ret void
}

define spir_kernel void @scalar() {
  call spir_func void @both()
  call spir_func void @missing()
  ret void
}

define spir_func void @synchronize() {
  call spir_func void @_Z15__esimd_barrierv()
  ret void
}

define spir_kernel void @wrapper() {
  call spir_func void @synchronize()
  ret void
}

define spir_kernel void @vector(ptr addrspace(4) %p, <4 x float> %v, i32 %bytes) !sycl_explicit_simd !{} {
  call spir_func void @_Z16__esimd_slm_initj(i32 %bytes)
  call spir_func void @both()
  %size = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupSize
  store volatile i32 %size, ptr addrspace(4) %p
  %lane = load i32, ptr addrspace(1) @__spirv_BuiltInSubgroupLocalInvocationId
  store volatile i32 %lane, ptr addrspace(4) %p
  %fused = call fast <4 x float> @llvm.fmuladd.v4f32(<4 x float> %v, <4 x float> %v, <4 x float> %v)
  %narrow = fptoui <4 x float> %fused to <4 x i8>
  store volatile <4 x i8> %narrow, ptr addrspace(4) %p
  %short = call spir_func zeroext i16 @__devicelib_ConvertFToBF16INTEL(ptr addrspace(4) %p)
  store volatile i16 %short, ptr addrspace(4) %p
  ret void
}

define spir_kernel void @image(target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 0) %picture, i32 %n)
    !sycl_explicit_simd !{} !kernel_arg_type !{!"image2d_t", !"int"} {
  ret void
}
