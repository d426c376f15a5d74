; What DPC++'s optimizer does, and leaves alone, where stock LLVM differs.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"
%record = type { i32, [4 x float], i64 }
%half = type { half }
@variable = addrspace(1) global %record zeroinitializer
declare spir_func void @keep(ptr addrspace(1))

define spir_kernel void @addresses(ptr addrspace(1) %p, i64 %n, i32 %i) !sycl_explicit_simd !{} {
  %narrow = getelementptr inbounds float, ptr addrspace(1) %p, i32 3
  call spir_func void @keep(ptr addrspace(1) %narrow)
  %member = getelementptr inbounds %record, ptr addrspace(1) %p, i32 1, i32 1
  %merged = getelementptr inbounds [4 x float], ptr addrspace(1) %member, i64 0, i64 2
  call spir_func void @keep(ptr addrspace(1) %merged)
  %again = getelementptr inbounds i8, ptr addrspace(1) %member, i64 4
  call spir_func void @keep(ptr addrspace(1) %again)
  call spir_func void @keep(ptr addrspace(1) %member)
  %array = getelementptr inbounds %record, ptr addrspace(1) %p, i64 %n, i32 1
  %inside = getelementptr inbounds i8, ptr addrspace(1) %array, i64 8
  call spir_func void @keep(ptr addrspace(1) %inside)
  %last = getelementptr inbounds %record, ptr addrspace(1) %p, i64 %n, i32 2
  %beyond = getelementptr inbounds i8, ptr addrspace(1) %last, i64 8
  call spir_func void @keep(ptr addrspace(1) %beyond)
  %first = getelementptr inbounds %record, ptr addrspace(1) %p, i32 0, i32 0
  store volatile i32 0, ptr addrspace(1) %first
  %bytes = getelementptr inbounds i8, ptr addrspace(1) %p, i64 400
  store volatile float 0.0, ptr addrspace(1) %bytes
  %odd = getelementptr inbounds i8, ptr addrspace(1) %p, i64 6
  store volatile float 0.0, ptr addrspace(1) %odd
  %product = mul nsw i64 12, %n
  %scaled = getelementptr inbounds float, ptr addrspace(1) %p, i64 %product
  call spir_func void @keep(ptr addrspace(1) %scaled)
  %wrapper = getelementptr inbounds %half, ptr addrspace(1) %p, i64 %n
  %wrapped = getelementptr inbounds %half, ptr addrspace(1) %wrapper, i32 0, i32 0
  store volatile half 0.0, ptr addrspace(1) %wrapped
  store i64 %n, ptr addrspace(1) getelementptr inbounds (%record, ptr addrspace(1) @variable, i64 0, i32 2)
  %next = add nsw i32 %i, 3
  %wide = sext i32 %next to i64
  %neighbour = getelementptr inbounds i16, ptr addrspace(1) %p, i64 %wide
  call spir_func void @keep(ptr addrspace(1) %neighbour)
  ret void
}

define spir_kernel void @extensions(ptr addrspace(1) %p, i32 %x, i64 %y) !sycl_explicit_simd !{} {
  %positive = lshr i32 %x, 1
  %a = sext i32 %positive to i64
  store volatile i64 %a, ptr addrspace(1) %p
  %low = trunc i64 %y to i32
  %b = sext i32 %low to i64
  store volatile i64 %b, ptr addrspace(1) %p
  %ids = load <3 x i64>, ptr addrspace(1) %p
  %id = extractelement <3 x i64> %ids, i64 1
  %c = trunc i64 %id to i32
  store volatile i32 %c, ptr addrspace(1) %p
  ret void
}

define spir_kernel void @merges(ptr addrspace(1) %p, i32 %n) !sycl_explicit_simd !{} {
entry:
  br label %head
head:
  %flag = load volatile i32, ptr addrspace(1) %p
  %reads = icmp eq i32 %flag, %n
  br i1 %reads, label %read, label %tail
read:
  %byte = load volatile i8, ptr addrspace(1) %p
  br label %tail
tail:
  %either = phi i8 [ %byte, %read ], [ 0, %head ]
  %word = zext i8 %either to i32
  store volatile i32 %word, ptr addrspace(1) %p
  %again = icmp ult i32 %flag, 9
  br i1 %again, label %head, label %exit
exit:
  ret void
}
