"""A test case that links real SYCL objects, with and without postlink."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from support import tools
from support.case import Case
from support.images import Image, images_in
from support.ir_text import without_numbering
from support.tools import Argument, Result

PROGRAMS = tools.TEST_DIR / "programs"
# The other one fails with a stock link too.
PASSING = sorted(path.name for path in PROGRAMS.iterdir() if path.name != "duplicate-kernel-name")
PER_KERNEL = "-fsycl-device-code-split=per_kernel"
NO_SPLIT = "-fsycl-device-code-split=off"
PARALLEL = f"-fsycl-max-parallel-link-jobs={os.cpu_count()}"
CPU_AOT = "-fsycl-targets=spir64_x86_64"
NEW_DRIVER = "--offload-new-driver"
GPU_AOT = "-fsycl-targets=spir64_gen"
SPIRV_MAGIC = b"\x03\x02\x23\x07"

# A kernel without the SYCL headers, which compiles in a fraction of a second.
MINIMAL_KERNEL = """
template <class Name, class Body> [[clang::sycl_kernel]] void submit(const Body &body) {{ body(); }}
class {name}_kernel;
extern "C" void {name}(float *values) {{
  submit<{name}_kernel>([=] {{ values[0] = (values[2] + values[1]) - values[1]; }});
}}
"""


def flags_of(program: str) -> list[str]:
    return (PROGRAMS / program / "flags").read_text().split()


def objects_of(program: str, *flags: str, dpcpp: Path = tools.DPCPP) -> list[Path]:
    sources = sorted((PROGRAMS / program).glob("*.cpp"))
    return tools.compile_objects(sources, [*flags_of(program), *flags], dpcpp)


def description(image: Image) -> Image:
    """All but the code. Local names lose their numbers, which also steer the order of masks."""
    sets = []
    for name, entries in image.properties:
        if name == "SYCL/kernel param opt":
            entries = tuple(sorted((re.sub(r"(\.\d+)+$", "", key), v) for key, v in entries))
        sets.append((name, entries))
    return replace(image, properties=tuple(sets), code=b"")


class LinkCase(Case):
    def launch(self, *arguments: Argument, output: str = "ours", check: bool = True) -> Result:
        return self.postlink("icpx", "-fsycl", *arguments, "-o", output, check=check)

    def stock(self, *arguments: Argument, output: str = "stock") -> Result:
        return self.sh("icpx", "-fsycl", *arguments, "-o", output)

    def compile_kernel(self, name: str, *flags: str) -> str:
        """Writes NAME.o, which defines the function NAME and the kernel NAME_kernel."""
        source = self.write(f"{name}.cpp", MINIMAL_KERNEL.format(name=name))
        shutil.copy(tools.compile_object(source, ["-fsycl", "-O1", *flags]), self.folder)
        return f"{name}.o"

    def compile_main(self, *functions: str) -> str:
        """Writes main.o, which has no device code and calls `functions`."""
        calls = "".join(f"void {name}(float *); {name}(values);" for name in functions)
        self.sh("cc", "-c", self.write("main.c", f"int main() {{ float values[4]; {calls} }}"))
        return "main.o"

    def get_kernel_names(self, program: str) -> set[str]:
        """Those of `compile_kernel`, as they were given to it."""
        entries = [entry for image in images_in(self.folder / program) for entry in image.entries]
        return {re.sub(r"^_ZTS\d+|_kernel$", "", entry) for entry in entries}

    def code_of(self, image: Image) -> str:
        self.write("image.spv", image.code)
        self.sh(tools.DPCPP_TOOLS / "llvm-spirv", "-r", "image.spv", "-o", "image.bc")
        return "\n".join(without_numbering(tools.disassemble(self.folder / "image.bc")))

    def assert_same_images(self, ours: str, stock: str, with_code: bool = True) -> list[Image]:
        actual, expected = images_in(self.folder / ours), images_in(self.folder / stock)
        self.assertTrue(expected)
        self.assertEqual(list(map(description, actual)), list(map(description, expected)))
        for mine, theirs in zip(actual, expected, strict=True):
            if with_code and mine.code != theirs.code and theirs.code.startswith(SPIRV_MAGIC):
                self.assert_same_text(self.code_of(mine), self.code_of(theirs), "the code")
        return actual

    def assert_links_like_stock(
        self, *arguments: Argument, run: bool = True, with_code: bool = True
    ) -> list[Image]:
        self.stock(*arguments)
        self.launch(*arguments)
        images = self.assert_same_images("ours", "stock", with_code)
        if run:
            self.sh("./ours")
        self.assertEqual(list(self.temporaries.glob("postlink*")), [])
        return images
