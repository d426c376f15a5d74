"""Small device modules, written as text, for tests that need no compiler."""

SPIR = (
    'target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-'
    'v512:512-v1024:1024-n8:16:32:64-G1"\ntarget triple = "spir64-unknown-unknown"\n'
)


def kernel(name: str, body: str = "", value: int = 1, source: str = "a.cpp") -> str:
    return f"""
define weak_odr spir_kernel void @{name}(ptr addrspace(1) %p) "sycl-module-id"="{source}" {{
  {body}
  store volatile i32 {value}, ptr addrspace(1) %p
  ret void
}}
"""


def function(name: str, value: int = 1, linkage: str = "") -> str:
    return f"""
define {linkage} spir_func void @{name}(ptr addrspace(1) %p) noinline {{
  store volatile i32 {value}, ptr addrspace(1) %p
  ret void
}}
"""


def call(name: str) -> str:
    return f"call spir_func void @{name}(ptr addrspace(1) %p)\n"


def declare(name: str) -> str:
    return f"declare spir_func void @{name}(ptr addrspace(1))\n"


def module(*parts: str) -> str:
    return SPIR + "".join(parts)


def many_kernels(count: int, value: int = 1) -> str:
    kernels = (kernel(f"k{n}", call("shared"), value + n, f"{n // 10}.cpp") for n in range(count))
    return module(function("shared", linkage="linkonce_odr"), *kernels)


def archive_header(name: str, size: int) -> bytes:
    return f"{name + '/':16}{0:<12}{0:<6}{0:<6}{644:<8}{size:<10}`\n".encode()
