"""Which lists of named metadata reach an image, against the real sycl-post-link."""

import itertools
import re

from support import tools
from support.images import images_in
from support.modules import SPIR
from support.parity import REFERENCE, ParityCase

# Those that DPC++ and its back ends write, apart from the ones that have probes of their own.
NAMES = """
    sycl_aspects sycl_types_that_use_aspects sycl.kernels spirv.Source spirv.Generator
    spirv.MemoryModel opencl.spir.version opencl.ocl.version opencl.compiler.options
    opencl.used.extensions opencl.used.optional.core.features opencl.enable.FP_CONTRACT
    nvvmir.version genx.kernels llvm.linker.options llvm.dependent-libraries unknown
""".split()
SCALAR = 'define spir_kernel void @{}() "sycl-module-id"="a.cpp" {{ ret void }}\n'
ESIMD = SCALAR.replace(" {{", " !sycl_explicit_simd !{{}} {{")
MODULES = {
    "scalar": SCALAR.format("a") + SCALAR.format("b"),
    "esimd": ESIMD.format("a") + ESIMD.format("b"),
    "mixed": SCALAR.format("a") + ESIMD.format("b"),
    "no entry point": "define spir_func void @f() { ret void }\n",
}


class NamedMetadata(ParityCase):
    def list_names(self, program: str, arguments: list[tools.Argument]) -> dict[str, list[str]]:
        path = REFERENCE if program == "reference" else tools.SHIMS / "sycl-post-link"
        directory, result = self.run_in(program, path, arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return {
            image.name: sorted(re.findall(r"^!([a-z]\S*) =", tools.disassemble(image), re.M))
            for image in directory.glob("*.bc")
        }

    def test_each_image_has_the_lists_of_the_reference(self) -> None:
        lists = "".join(f"!{name} = !{{!0}}\n" for name in NAMES) + '!0 = !{!"x", i32 1}\n'
        for kind, split, esimd in itertools.product(
            MODULES, ("", "-split=kernel"), ("", "-lower-esimd", "-lower-esimd -split-esimd")
        ):
            with self.subTest(kind=kind, split=split, esimd=esimd):
                source = self.write("input.ll", SPIR + MODULES[kind] + lists)
                arguments = [*split.split(), *esimd.split(), "-symbols", "-o", "x.table", source]
                expected = self.list_names("reference", arguments)
                self.assertTrue(expected)
                self.assertEqual(self.list_names("ours", arguments), expected)

    def test_an_optimization_report_is_left_to_the_toolchain(self) -> None:
        source = self.write("loop.cpp", """
            template <class Name, class Body> [[clang::sycl_kernel]] void run(const Body &body) {
              body();
            }
            void submit(float *data) {
              run<class Loop>([=] { for (int i = 0; i < data[7]; ++i) data[i % 8] += 1; });
            }
            int main() {}""")  # fmt: skip
        self.sh("icpx", "-fsycl", "-O2", "-qopt-report=3", "-c", source)
        self.sh("icpx", "-fsycl", "loop.o", "-o", "stock")
        self.env["POSTLINK_FALLBACK"] = "auto"
        self.postlink("icpx", "-fsycl", "loop.o", "-o", "launcher")
        self.sh("icpx", "-fsycl", "-B", tools.SHIMS, "loop.o", "-o", "drop-in")
        for program in ("launcher", "drop-in"):
            self.assertEqual(images_in(self.folder / program), images_in(self.folder / "stock"))
        self.assert_counts(fallbacks=2, worker_crashes=0)
