"""ESIMD images must have the reference's tables, properties, symbols and SPIR-V."""

import functools
import re
from pathlib import Path

from parity.sources import device_code
from support import tools
from support.parity import REFERENCE, ParityCase, names_in
from support.tools import Argument

SOURCES = tools.TEST_DIR / "parity" / "esimd"
SHIM = tools.SHIMS / "sycl-post-link"
OUTPUT = ["-properties", "-symbols", "-o", "out.table"]
JOINED = ["-split=auto", "-emit-only-kernels-as-entry-points", "-emit-param-info", "-lower-esimd"]
DRIVER = [*JOINED, "-split-esimd"]


def esimd_code(name: str, *flags: str) -> Path:
    if name == "invoke_simd":
        flags += ("-Xclang", "-fsycl-allow-func-ptr")
    return device_code(SOURCES / f"{name}.cpp", *flags)


@functools.cache
def translator_flags() -> list[str]:
    commands = tools.run(tools.ICPX, "-fsycl", "-###", SOURCES / "kernels.cpp").stderr
    return re.findall(r'"(-spirv-[^"]*)"', commands)


def translate(image: Path) -> bytes:
    output = image.with_suffix(".spv")
    tools.run(tools.DPCPP_TOOLS / "llvm-spirv", *translator_flags(), image, "-o", output)
    return output.read_bytes()


def definitions_in(text: str) -> dict[str, list[str]]:
    """Each function's instructions, without what depends on the rest of its module."""
    text = re.sub(r',? ![\w.-]+ !\d+| #\d+|\.\d+(?="| |,)', "", text)
    functions = re.findall(r"^define [^@]*@(\S+?)\(.*?\n(.*?)^}", text, re.M | re.S)
    return {name: body.splitlines() for name, body in functions}


class EsimdCase(ParityCase):
    def assert_same_images(self, code: Path, *flags: Argument) -> None:
        arguments = [*flags, *OUTPUT, code]
        theirs, expected = self.run_in("reference", REFERENCE, arguments)
        ours, actual = self.run_in("ours", SHIM, arguments)
        self.assertEqual(expected.returncode, 0, expected.stderr)
        self.assertEqual((actual.returncode, actual.stderr), (0, expected.stderr))
        self.assertEqual(names_in(ours), names_in(theirs))
        for name in names_in(ours):
            if not name.endswith(".bc"):
                self.assert_same_text((ours / name).read_text(), (theirs / name).read_text(), name)
                continue
            if translate(ours / name) != translate(theirs / name):
                texts = [tools.disassemble(folder / name) for folder in (ours, theirs)]
                self.assert_same_text(texts[0], texts[1], name)
                self.fail(f"the SPIR-V of {name} differs")


class Parity(EsimdCase):
    def check_levels(self, name: str, *flags: str) -> None:
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                self.assert_same_images(esimd_code(name, level), *flags)

    def test_each_intrinsic(self) -> None:
        self.check_levels("intrinsics", *DRIVER)

    def test_no_intrinsic_of_the_headers_is_left_out(self) -> None:
        headers = (tools.DPCPP / "include" / "sycl" / "ext" / "intel").glob("**/*intrin.hpp")
        text = "".join(header.read_text() for header in headers)
        declared = set(re.findall(r"__esimd_(\w+)\(", text))
        code = tools.disassemble(esimd_code("intrinsics", "-O2"))
        called = {
            name[: int(length)].removeprefix("__esimd_")
            for length, name in re.findall(r"call .*@_Z(\d+)(__esimd_\w+)", code)
        }
        self.assertGreater(len(declared), 130)
        # The headers define the first, and the reference does not know the others either.
        self.assertEqual(declared - called, {"get_surface_index", "reduce", "linearize"})

    def test_kernels_beside_scalar_code(self) -> None:
        self.check_levels("kernels", *DRIVER)

    def test_one_image_per_kernel(self) -> None:
        self.check_levels("kernels", *DRIVER, "-split=kernel")

    def test_rejoined_parts_keep_noinline_functions(self) -> None:
        self.check_levels("kernels", "-lower-esimd")

    def test_split_without_lowering(self) -> None:
        self.check_levels("kernels", "-split-esimd")

    def test_verification_finds_no_difference_where_the_spirv_has_none(self) -> None:
        self.env["POSTLINK_VERIFY"] = "1"
        for name in ("kernels", "intrinsics", "lsc"):
            self.assert_same_images(esimd_code(name, "-O2"), *DRIVER)

    def test_without_optimization(self) -> None:
        self.assert_same_images(esimd_code("kernels", "-O2"), *DRIVER, "-force-disable-esimd-opt")

    def test_stateful_memory(self) -> None:
        code = esimd_code("kernels", "-O2", "-fno-sycl-esimd-force-stateless-mem")
        self.assert_same_images(code, *DRIVER, "-lower-esimd-force-stateless-mem=false")
        image = self.folder / "ours" / "out_esimd_0.bc"
        self.assertIn("spirv.BufferSurfaceINTEL", tools.disassemble(image))

    def test_messages_barriers_and_registers(self) -> None:
        self.check_levels("lsc", *DRIVER)

    def test_programs(self) -> None:
        self.check_levels("programs", *DRIVER)

    def test_features_of_sycl_in_optimized_kernels(self) -> None:
        self.assert_same_images(esimd_code("features", "-O2"), *DRIVER, "-spec-const=native")

    def test_invoke_simd(self) -> None:
        self.check_levels("invoke_simd", *JOINED)
        self.assert_same_images(esimd_code("invoke_simd", "-O2"), *DRIVER)

    def test_optimizer_rules(self) -> None:
        self.assert_same_images(SOURCES / "optimizer.ll", *DRIVER)

    def test_mixed_image(self) -> None:
        for flags in (DRIVER, JOINED, ["-lower-esimd"], []):
            with self.subTest(flags):
                self.assert_same_images(SOURCES / "mixed.ll", *flags)

    def test_a_mixed_image_cannot_be_one_ir_file(self) -> None:
        code = esimd_code("kernels", "-O2")
        self.assertEqual(self.assert_parity("-lower-esimd", "-ir-output-only", code).returncode, 1)


class Commands(EsimdCase):
    def compiled(self, *arguments: Argument) -> dict[str, list[str]]:
        self.postlink("compile", *arguments, "--lto=off", "-o", "images")
        return self.definitions_under(self.folder / "images")

    def definitions_under(self, folder: Path) -> dict[str, list[str]]:
        images = sorted(folder.glob("*_esimd_*.bc"))
        return definitions_in("\n".join(tools.disassemble(image) for image in images))

    def test_linking_several_inputs_gives_the_references_kernels(self) -> None:
        for level in ("-O0", "-O2"):
            with self.subTest(level):
                inputs = [esimd_code(name, level) for name in ("kernels", "lsc", "intrinsics")]
                linked = self.folder / "linked.bc"
                self.sh(tools.DPCPP_TOOLS / "llvm-link", *inputs, "-o", linked)
                theirs, _ = self.run_in("reference", REFERENCE, [*DRIVER, *OUTPUT, linked])
                expected = self.definitions_under(theirs)
                self.assertEqual(len(expected), 6)
                self.assertEqual(self.compiled(*inputs), expected)

    def test_dead_arguments_go_before_the_kernel_is_lowered(self) -> None:
        source = self.write("dead.cpp", """#include <sycl/ext/intel/esimd.hpp>
            #include <sycl/sycl.hpp>
            [[gnu::noinline]] inline int first(int used, int unused) { return used; }
            void submit(sycl::queue &q, int *out, int a, int b) {
              q.single_task([=]() SYCL_ESIMD_KERNEL {
                sycl::ext::intel::esimd::simd<int, 8>(first(a, b)).copy_to(out);
              });
            }""")  # fmt: skip
        code = device_code(source, "-O2")
        for lto, count in (("off", 3), ("dae", 2)):
            self.postlink("compile", code, f"--lto={lto}", "-o", lto)
            [image] = (self.folder / lto).glob("*.bc")
            [parameters] = re.findall(r"spir_kernel void @\w+\((.*)\) ", tools.disassemble(image))
            self.assertEqual(parameters.count("%"), count)
            self.assertTrue(translate(image))

    def test_debugging_keeps_the_users_functions(self) -> None:
        code = esimd_code("kernels", "-O0")
        self.assertFalse([name for name in self.compiled(code) if "twice" in name])
        kept = self.compiled(code, "-O0")
        for function in ("twice", "shared_noinline"):
            self.assertTrue([name for name in kept if function in name], function)

        image = self.folder / "images" / "images_esimd_0.bc"
        self.sh(tools.LLVM_BIN / "opt", "-passes=verify", "-disable-output", image)
        text = tools.disassemble(image)
        self.assertNotIn("__esimd_", text)
        self.assertIn('"VCSLMSize"="224"', text)
        self.assertRegex(text, r'noinline .*optnone "VCFunction"')
        translate(image)

    def test_the_environment_asks_the_drop_in_for_debugging(self) -> None:
        code = esimd_code("kernels", "-O0")
        self.shim(*DRIVER, *OUTPUT, code, env={"POSTLINK_DEBUG_ESIMD": "1"})
        self.assertTrue([name for name in self.definitions_under(self.folder) if "twice" in name])

    def test_an_unknown_intrinsic_is_named(self) -> None:
        text = (SOURCES / "mixed.ll").read_text().replace("__esimd_barrier", "__esimd_terrier")
        result = self.shim(*DRIVER, *OUTPUT, self.write("bad.ll", text), check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("calls __esimd_terrier, which has no mapping", result.stderr)
        self.assert_counts(fallbacks=0, worker_crashes=0)

    def test_the_gpu_compiler_builds_the_images(self) -> None:
        code = esimd_code("kernels", "-O0")
        self.postlink("compile", code, "--emit=spv", "-o", ".")
        self.sh(
            "ocloc", "compile", "-spirv_input", "-file", "images_esimd_0.spv", "-device", "pvc",
            "-options", "-vc-codegen", "-output", "image.out", "-output_no_suffix", timeout=60,
        )  # fmt: skip
        binary = (self.folder / "image.out").read_bytes()
        self.assertIn(b"_ZTS3Slm", binary)
        # The compiler also accepts code that was not lowered, and lists its calls.
        self.assertNotIn(b"__esimd_", binary)
