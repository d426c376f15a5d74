"""Per-device actions and resident compilers give what the compiler alone gives, byte for byte."""

import random
from pathlib import Path

from daemon.case import DaemonCase, children_of, kill, status_of
from support import tools
from support.modules import kernel, module
from support.nodes import Node
from support.tools import Argument

LARGE_REGISTERS = ["-device_options", "pvc", "-ze-opt-large-register-file"]
DRIVER_OPTIONS = [
    "-options",
    "-igc_opts 'PartitionUnit=1,SubroutineThreshold=50000' -library-compilation",
]


class CompilerCase(DaemonCase):
    def translate(self, value: int = 0) -> Path:
        body = f"store float {value}.0, ptr addrspace(1) %p"
        bitcode = self.assemble("k.bc", module(kernel(f"k{value}", body)))
        self.sh(tools.DPCPP_TOOLS / "llvm-spirv", "-o", f"k{value}.spv", bitcode)
        return self.folder / f"k{value}.spv"

    def assert_same_run(self, tool: str, *arguments: Argument) -> None:
        """The arguments must name the output `k.out`."""
        runs = []
        for program in (tool, tools.SHIMS / tool):
            result = self.sh(program, *arguments)
            runs.append((result.stdout, result.stderr, (self.folder / "k.out").read_bytes()))
            (self.folder / "k.out").unlink()
        self.assertEqual(runs[1][:2], runs[0][:2])
        self.assertTrue(runs[1][2] == runs[0][2], f"the output differs for {arguments}")

    def compile_for_gpu(self, devices: str, *flags: str, value: int = 0) -> None:
        files = ["-output", "k.out", "-file", self.translate(value)]
        self.assert_same_run(
            "ocloc", *files, "-output_no_suffix", "-spirv_input", "-device", devices, *flags
        )

    def compile_for_cpu(self, *flags: str, value: int = 0) -> None:
        self.assert_same_run(
            "opencl-aot", "-o=k.out", "--device=cpu", self.translate(value), *flags
        )

    def find_residents(self, name: str) -> list[int]:
        children = children_of(self.daemon())
        return [child for child in children if status_of(child).get("Name") == name]


class Devices(CompilerCase):
    def test_only_an_added_device_is_compiled(self) -> None:
        self.compile_for_gpu("bmg,dg2")
        self.assert_counts(compile_runs=2, compile_hits=0)
        # The driver adds these options whenever the list has that device.
        self.compile_for_gpu("pvc,bmg,dg2", *LARGE_REGISTERS)
        self.assert_counts(compile_runs=1, compile_hits=2)
        self.compile_for_gpu("dg2,pvc", *LARGE_REGISTERS)
        self.assert_counts(compile_runs=0, compile_hits=2)
        self.compile_for_gpu("dg2,pvc")
        self.assert_counts(compile_runs=1, compile_hits=1)

    def test_names_of_one_ip_version_share_results(self) -> None:
        for devices in ("bmg,", "bmg-g21,", "20.1.0,", "bmg", "bmg_g21", "20.1.0"):
            self.compile_for_gpu(devices)
        # A plain binary holds the SPIR-V too, and so is another result.
        self.assert_counts(compile_runs=2, compile_hits=4)

    def test_families_ranges_and_options(self) -> None:
        self.compile_for_gpu("xe-hpg")
        self.assert_counts(compile_runs=3)
        # This also has two earlier steppings.
        self.compile_for_gpu("acm-g10:acm-g12", *LARGE_REGISTERS)
        self.assert_counts(compile_runs=2, compile_hits=3)
        self.compile_for_gpu("bmg,pvc", "-exclude_ir", "-q", *LARGE_REGISTERS, *DRIVER_OPTIONS)
        self.compile_for_gpu("pvc,bmg", "-device_options", "bmg,pvc", "-cl-opt-disable", "-q")
        self.assert_counts(compile_runs=4)

    def test_a_failure_names_the_device_and_keeps_the_other_results(self) -> None:
        self.env["POSTLINK_JOBS"] = "1"
        # Only the first device has double-precision arithmetic.
        body = "%a = load double, ptr addrspace(1) %p\n%b = fmul double %a, %a\n"
        self.write("k.ll", module(kernel("square", body + "store double %b, ptr addrspace(1) %p")))
        self.postlink("compile", "k.ll", "--emit=spv", "-o", "out")
        self.stats()
        command = [tools.SHIMS / "ocloc", "-output", "k.out", "-file", "out/images_0.spv"]
        command += ["-output_no_suffix", "-spirv_input", "-device"]
        failed = self.sh(*command, "pvc,acm-g10", check=False)
        self.assertIn("device: acm-g10", failed.stderr)
        expected = self.sh("ocloc", *command[1:], "pvc,acm-g10", check=False)
        self.assertEqual(failed.returncode, expected.returncode)
        self.stats()
        self.sh(*command, "pvc,")
        self.assert_counts(compile_runs=0, compile_hits=1)

    def test_a_farm_compiles_each_device_with_the_drivers_flags(self) -> None:
        flags = ["--toolchain", tools.DPCPP]
        node = self.enterContext(Node(self.folder / "node", *flags, env={"PATH": self.env["PATH"]}))
        self.env["POSTLINK_REMOTE"] = node.address
        self.compile_for_gpu("pvc,bmg", *LARGE_REGISTERS, *DRIVER_OPTIONS)
        self.assert_counts(compile_runs=0, remote_runs=2, remote_failures=0)
        self.assertEqual(node.stats()["compile_runs"], 2)


class Residents(CompilerCase):
    def setUp(self) -> None:
        super().setUp()
        self.env["POSTLINK_JOBS"] = "1"

    def test_cpu_runs_in_any_order_and_for_any_architecture(self) -> None:
        runs = [(flags, value) for flags in ([], ["-march=sse4.2"]) for value in range(3)]
        random.Random(1).shuffle(runs)
        for flags, value in runs:
            self.compile_for_cpu(*flags, value=value)
        self.assertEqual(len(self.find_residents("opencl-aot")), 2)

    def test_gpu_runs(self) -> None:
        for value in range(8):
            self.compile_for_gpu("pvc", *DRIVER_OPTIONS, value=value)
        self.assertEqual(len(self.find_residents("ocloc")), 1)

    def test_a_changed_variable_or_a_killed_process_starts_a_new_one(self) -> None:
        self.compile_for_cpu()
        (first,) = self.find_residents("opencl-aot")
        self.env["CL_CONFIG_CPU_TARGET_ARCH"] = "corei7"
        self.compile_for_cpu()
        (second,) = self.find_residents("opencl-aot")
        self.assertNotEqual(first, second)
        kill(second)
        self.wait_until(lambda: status_of(second)["State"].startswith("Z"))
        self.compile_for_cpu(value=1)
        self.assert_counts(compile_runs=3, job_failures=0)

    def test_the_warm_up_writes_no_dumps(self) -> None:
        self.env["CL_CONFIG_DUMP_ASM"] = "true"
        counts = []
        for program in ("opencl-aot", tools.SHIMS / "opencl-aot"):
            directory = self.new_folder()
            self.sh(program, "-o=k.out", "--device=cpu", self.translate(), cwd=directory)
            counts.append(len(list(directory.glob("*.s"))))
        self.assertEqual(counts, [1, 1])

    def test_an_idle_process_is_stopped_for_memory(self) -> None:
        self.env["POSTLINK_MEMORY"] = "100M"
        self.compile_for_cpu()
        self.assertEqual(len(self.find_residents("opencl-aot")), 1)
        self.link(self.module())
        self.assertEqual(self.find_residents("opencl-aot"), [])
