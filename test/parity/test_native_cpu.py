"""DPC++ 2025.3 cannot run Native CPU code, so this stops at the real offload wrapper."""

import re

from parity.sources import INPUTS
from support import tools
from support.case import Case

KERNELS = INPUTS / "native_cpu.ll"
SET = "SYCL/native cpu properties"
EXPECTED = {"barrier": "1", "local_arg": "1", "local_global": "1", "flat": "0"}
ENABLED = {"POSTLINK_NATIVE_CPU_PROPERTIES": "1"}


class NativeCpu(Case):
    def answers_in(self, name: str) -> dict[str, str]:
        _, _, rest = (self.folder / name).read_text().partition(f"[{SET}]\n")
        return dict(re.findall(r"(\w+)@is_nd_range=1\|(\d)", rest))

    def post_link(self, env: dict[str, str]) -> dict[str, str]:
        self.shim("-properties", "-symbols", "-split=auto", KERNELS, "-o", "out.table", env=env)
        return self.answers_in("out_0.prop")

    def test_is_off_unless_asked_for(self) -> None:
        self.assertEqual(self.post_link({}), {})

    def test_the_wrapper_carries_the_set(self) -> None:
        self.assertEqual(self.post_link(ENABLED), EXPECTED)
        self.sh(
            tools.DPCPP_TOOLS / "clang-offload-wrapper", "-o=wrapped.bc", "-kind=sycl",
            "-host=x86_64-unknown-linux-gnu", "-target=native_cpu", "-batch", "out.table",
        )  # fmt: skip
        wrapped = tools.disassemble(self.folder / "wrapped.bc")
        self.assertIn(f'c"{SET}\\00"', wrapped)
        for kernel, answer in EXPECTED.items():
            [name] = re.findall(rf'(@\S+) = .* c"{kernel}@is_nd_range\\00"', wrapped)
            self.assertRegex(wrapped, rf"{re.escape(name)}\b[^}}]*i32 1, i64 {answer} }}")

    def test_sees_into_another_object(self) -> None:
        triple = 'target triple = "native_cpu"\n'
        caller = self.assemble("caller.bc", triple + "".join(
            f"declare void @{name}()\n"
            f"define spir_kernel void @calls_{name}() {{ call void @{name}() ret void }}\n"
            for name in ("waits", "idles", "missing")
        ))  # fmt: skip
        callees = self.assemble("callees.bc", triple + """
            declare void @_Z22__spirv_ControlBarrierv()
            define void @waits() { call void @_Z22__spirv_ControlBarrierv() ret void }
            define void @idles() { ret void }
        """)  # fmt: skip
        self.postlink("compile", caller, callees, "--split=none", "-o", ".")
        self.assertEqual(
            self.answers_in("images_0.prop"),
            {"calls_waits": "1", "calls_idles": "0", "calls_missing": "1"},
        )
