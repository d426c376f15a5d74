"""Links whose SPIR-V comes from the built-in writer."""

import shutil
from pathlib import Path

from parity.spirv.case import TRANSLATOR, make_module
from parity.spirv.random_module import generate_module
from support import tools
from support.case import images_written_to
from support.images import images_in
from support.linking import CPU_AOT, NO_SPLIT, PASSING, PER_KERNEL, LinkCase, flags_of, objects_of
from support.tools import Argument

FEATURES = tools.TEST_DIR / "parity" / "spirv" / "features.cpp"
TOOLCHAIN = {"POSTLINK_SPIRV_WRITER": "toolchain"}
WITHOUT_DPCPP = {"PATH": "/usr/bin:/bin"}


def make_kernel(name: str, instruction: str = "") -> str:
    return f"""
        define spir_kernel void @{name}(ptr addrspace(1) %p) "sycl-module-id"="{name}" {{
          %wide = zext i1 true to i32
          store i32 %wide, ptr addrspace(1) %p
          {instruction}
          ret void
        }}"""


class SpirvWriter(LinkCase):
    def assert_writer_changes_nothing(self, *arguments: Argument) -> dict[str, int]:
        """Returns the counters of the link with the writer."""
        self.postlink("icpx", "-fsycl", *arguments, "-o", "translated", env=TOOLCHAIN)
        self.assert_counts(spirv_written=0, spirv_declined=0)
        self.launch(*arguments)
        self.assertEqual(images_in(self.folder / "ours"), images_in(self.folder / "translated"))
        return self.stats()

    def compile_spirv(self, *arguments: Argument, env: dict[str, str]) -> dict[str, bytes]:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.postlink("compile", "--emit=spv", *arguments, "-o", "out", env=env)
        return images_written_to(self.folder / "out")

    def write_kernels(self, *kernels: str) -> Path:
        return self.assemble("kernels.bc", make_module("\n".join(kernels)))

    def test_programs(self) -> None:
        for program in PASSING:
            with self.subTest(program=program):
                counters = self.assert_writer_changes_nothing(
                    *flags_of(program), *objects_of(program)
                )
                self.assertGreater(counters["spirv_written"], 0)
                self.assertEqual((counters["spirv_declined"], counters["tool_runs"]), (0, 0))

    def test_sycl_features(self) -> None:
        for flags in (["-O2", PER_KERNEL], ["-O0", "-g"], ["-O2", "-g"]):
            with self.subTest(flags=flags):
                host_flags = ["-fPIC", "-Xarch_host", "-O0", "-Xarch_host", "-g0"]
                source = tools.compile_object(FEATURES, ["-fsycl", *flags, *host_flags])
                counters = self.assert_writer_changes_nothing("-shared", *flags, source)
                self.assertGreaterEqual(counters["spirv_written"], 5)
                self.assertEqual((counters["spirv_declined"], counters["tool_runs"]), (0, 0))

    def test_debug_information_from_several_files(self) -> None:
        objects = [self.compile_kernel(name, "-g") for name in ("first", "second", "third")]
        arguments = ["-g", NO_SPLIT, self.compile_main("first")]
        self.assertEqual(
            self.assert_writer_changes_nothing(*arguments, *objects[:2])["spirv_written"], 1
        )
        self.launch(*arguments, *objects)
        self.assertIn("debug information from 3 source files", self.postlink("explain").stdout)

    def test_random_modules_after_linking_and_optimization(self) -> None:
        """In the worker, a module has another history than one that was read from bitcode."""
        for seed in range(30):
            inputs = [
                self.assemble("random.bc", make_module(generate_module(seed))),
                self.write_kernels(make_kernel("other")),
            ]
            arguments = ["--lto", ("off", "dae", "full")[seed % 3], *inputs]
            with self.subTest(seed=seed):
                self.assertEqual(
                    self.compile_spirv(*arguments, env={}),
                    self.compile_spirv(*arguments, env=TOOLCHAIN),
                )
        self.assertGreater(self.stats()["spirv_written"], 25)

    def test_aot_compiles_the_written_image(self) -> None:
        objects = [self.compile_kernel("first", CPU_AOT), self.compile_main("first")]
        self.launch(CPU_AOT, *objects)
        self.assert_counts(spirv_written=1, tool_runs=1)
        # The translator gives the same bytes, so the compiled code is reused.
        self.postlink("icpx", "-fsycl", CPU_AOT, *objects, "-o", "translated", env=TOOLCHAIN)
        self.assert_counts(spirv_written=0, tool_runs=1, tool_hits=1)

    def test_declined_images_go_to_the_translator(self) -> None:
        # The writer declines the fence only after it has changed the module.
        source = self.write_kernels(
            make_kernel("accepted"),
            make_kernel("early", "call void @llvm.debugtrap()"),
            make_kernel("late", "fence acquire"),
        )
        images = self.compile_spirv("--split=kernel", source, env={})
        self.assert_counts(spirv_written=1, spirv_declined=2, tool_runs=2)
        explanation = self.postlink("explain").stdout
        self.assertRegex(explanation, "1 +with instruction 'fence'")
        self.assertRegex(explanation, "1 +with intrinsic 'llvm.debugtrap'")
        self.assertEqual(images, self.compile_spirv("--split=kernel", source, env=TOOLCHAIN))
        self.assert_counts(tool_runs=1, tool_hits=2)

    def test_other_flags_go_to_the_translator(self) -> None:
        objects = [self.compile_kernel("first"), self.compile_main("first")]
        self.launch("-Xspirv-translator", "-spirv-fp-contract=off", *objects)
        self.assert_counts(spirv_written=0, spirv_declined=1, tool_runs=1)
        self.assertIn("translator flag '-spirv-fp-contract=off'", self.postlink("explain").stdout)

    def test_only_the_tested_program_is_replaced(self) -> None:
        source = self.write_kernels(make_kernel("first"))
        self.stand_in("llvm-spirv", f'#!/bin/sh\nexec {TRANSLATOR} "$@"\n')
        expected = self.compile_spirv(source, env={})
        self.assert_counts(spirv_written=0, spirv_declined=0, tool_runs=1)
        shutil.copy(TRANSLATOR, self.folder / "toolchain" / "bin" / "llvm-spirv")
        self.assertEqual(self.compile_spirv(source, env={}), expected)
        self.assert_counts(spirv_written=1, tool_runs=0)

    def test_compile_needs_no_toolchain(self) -> None:
        source = self.write_kernels(make_kernel("first"))
        self.assertEqual(
            self.compile_spirv(source, env=WITHOUT_DPCPP), self.compile_spirv(source, env=TOOLCHAIN)
        )
        self.write_kernels(make_kernel("first", "fence acquire"))
        command = ["compile", "--emit=spv", source, "-o", "out"]
        result = self.postlink(*command, env=WITHOUT_DPCPP, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("needs DPC++'s llvm-spirv because of instruction 'fence'", result.stderr)

    def test_verify_finds_a_wrong_image(self) -> None:
        """A copy of the worker with another name for the extended set stands in for a fault."""
        objects = [self.compile_kernel("first"), self.compile_main("first")]
        programs = self.install()
        worker = programs / "postlink-worker"
        worker.write_bytes(worker.read_bytes().replace(b"OpenCL.s", b"OpenGL.s"))
        command = ["icpx", "-fsycl", *objects, "-o", "ours"]
        self.postlink(*command, env={"POSTLINK_VERIFY": "1"})
        self.assert_counts(spirv_written=1)
        self.use_daemon("faulty")
        result = self.sh(programs / "postlink", *command, env={"POSTLINK_VERIFY": "1"}, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("llvm-spirv gives other code for image 0", result.stderr)
