"""Where the parity tests' inputs are, and how a SYCL source becomes device code."""

from pathlib import Path

from support import tools

INPUTS = tools.TEST_DIR / "parity" / "inputs"
PROBES = tools.TEST_DIR / "parity" / "probes"
NVPTX = ["-fsycl-targets=nvptx64-nvidia-cuda", "-nocudalib"]
AMDGPU = [
    "-fsycl-targets=amdgcn-amd-amdhsa", "-nogpulib",
    "-Xsycl-target-backend", "--offload-arch=gfx90a",
]  # fmt: skip


def device_code(source: Path, *flags: str) -> Path:
    return tools.compile_object(source, ["-fsycl", "-fsycl-device-only", *flags])
