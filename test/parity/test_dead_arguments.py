"""Kernels that lost arguments at link time, under the real runtime and the real back ends."""

import re
from pathlib import Path

from parity.sources import AMDGPU, INPUTS, NVPTX, device_code
from support import tools
from support.case import Case

SOURCES = [INPUTS / "dae_main.cpp", INPUTS / "dae_ext.cpp"]


def count_parameters(bitcode: Path) -> int:
    """Of the kernel whose callee is an inline function, which the compiler may not look into."""
    [parameters] = re.findall(r"define .*@_ZTS9ViaInline\((.*)\) ", tools.disassemble(bitcode))
    return len(re.findall(r" %\w+(?:,|$)", parameters))


class DeadArguments(Case):
    def count_argument_calls(self, flags: list[str], lto: str) -> int:
        objects = tools.compile_objects(SOURCES, flags)
        self.sh(tools.ICPX, *flags, "-B", tools.SHIMS, *objects, env={"POSTLINK_LTO": lto})
        output = self.sh("./a.out", env={"SYCL_UR_TRACE": "2"}, timeout=60).stdout
        for kernel in ("Cross", "Acc", "AllLive"):
            self.assertIn(f"{kernel} ok\n", output)
        return len(re.findall(r"<--- urKernelSetArg", output))

    def test_just_in_time(self) -> None:
        counts = [self.count_argument_calls(["-fsycl", "-O2"], lto) for lto in ("off", "dae")]
        self.assertEqual(counts, [12, 8])

    def test_ahead_of_time(self) -> None:
        flags = ["-fsycl", "-O2", "-fsycl-targets=spir64_x86_64"]
        self.assertEqual(self.count_argument_calls(flags, "dae"), 8)

    def check_gpu(self, flags: list[str], cpu: str, entry: str) -> None:
        bitcode = device_code(INPUTS / "dae_rules.cpp", "-O2", *flags)
        self.assertEqual(count_parameters(bitcode), 2)
        for lto in ("dae", "full"):
            with self.subTest(lto):
                self.postlink("compile", bitcode, "--split=none", f"--lto={lto}", "-o", lto)
                image = self.folder / lto / "images_0.bc"
                self.assertEqual(count_parameters(image), 1)
                code = self.sh(tools.LLVM_BIN / "llc", f"-mcpu={cpu}", image, "-o", "-").stdout
                self.assertEqual(code.count(entry), 7)

    def test_nvptx(self) -> None:
        self.check_gpu(NVPTX, "sm_70", ".entry ")

    def test_amdgpu(self) -> None:
        self.check_gpu(AMDGPU, "gfx90a", ".amdhsa_kernel ")
