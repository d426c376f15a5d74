"""Linking without merging, against llvm-link followed by the real sycl-post-link."""

import os
import shutil

from parity.random_program import Program
from parity.sources import PROBES
from support import tools
from support.ir_text import without_numbering
from support.modules import call, declare, function, kernel, module
from support.parity import REFERENCE, ParityCase, names_in

FIRST, END = map(int, os.environ.get("TEST_SEEDS", "0:120").split(":"))
COMPILE_FLAGS = (
    "-spec-const=native -emit-only-kernels-as-entry-points -device-globals -emit-param-info "
    "-emit-exported-symbols -emit-imported-symbols -properties -symbols -o stock/images.table"
).split()


class Resolution(ParityCase):
    def check(self, objects: list[str], libraries: list[str], split: str) -> bool:
        """Returns whether the program links."""
        ours, stock = self.folder / "ours", self.folder / "stock"
        for folder in (ours, stock):
            shutil.rmtree(folder, ignore_errors=True)
        link = tools.DPCPP_TOOLS / "llvm-link"
        expected = self.sh(link, *objects, "-o", "linked.bc", check=False)
        actual = self.postlink(
            "compile", *objects, *[f"--device-lib={name}" for name in libraries],
            f"--split={split}", "--lto=off", "-o", "ours", check=False,
        )  # fmt: skip
        self.assertEqual(actual.returncode, expected.returncode, actual.stderr)
        if expected.returncode != 0:
            self.assertIn(expected.stderr.strip(), actual.stderr)
            return False

        if libraries:
            self.sh(link, "-only-needed", "linked.bc", *libraries, "-o", "linked.bc")
        stock.mkdir()
        self.sh(
            REFERENCE, *COMPILE_FLAGS, *[f"-split={split}"] * (split != "none"),
            f"--device-lib-dir={tools.DPCPP}/lib", "linked.bc",
        )  # fmt: skip
        self.assertEqual(names_in(ours), names_in(stock))
        for name in names_in(ours):
            if name.endswith(".bc"):
                texts = [
                    "\n".join(without_numbering(tools.disassemble(side / name)))
                    for side in (ours, stock)
                ]
            else:
                texts = [(side / name).read_text().replace(side.name, "") for side in (ours, stock)]
            self.assert_same_text(texts[0], texts[1], name)
        return True

    def test_bfloat16_libraries_come_from_beside_the_device_libraries(self) -> None:
        program = str(PROBES / "bfloat16-images.ll")
        self.write("own.ll", module(function("unused")))
        self.assertTrue(
            self.check([program], ["own.ll", f"{tools.DPCPP}/lib/libsycl-crt.bc"], "source")
        )
        self.assertIn("images_2.bc", names_in(self.folder / "ours"))

        warning = self.postlink("compile", program, "--device-lib=own.ll", "-o", "bare").stderr
        self.assertIn("bfloat16 conversions stay undefined", warning)

    def test_random_programs(self) -> None:
        linked = 0
        for seed in range(FIRST, END):
            with self.subTest(seed=seed):
                program = Program(seed)
                names = [f"m{number}.ll" for number in range(2 + seed % 4)]
                for number, name in enumerate(names):
                    self.write(name, program.module(number))
                count = max(1, len(names) - seed % 3)
                split = ("source", "kernel", "source", "kernel", "none")[seed % 5]
                linked += self.check(names[:count], names[count:], split)
        self.assertGreater(linked, (END - FIRST) * 0.7)

    def test_a_large_library_is_read_in_full_only_for_a_link_that_needs_it(self) -> None:
        table = f'@table = internal addrspace(1) constant [{1 << 19} x i8] c"{"é" * (1 << 18)}"'
        outer = f"define spir_func void @outer(ptr addrspace(1) %p) {{ {call('inner')} ret void }}"
        self.assemble("large.bc", module(table, outer, declare("inner")))
        self.write("small.ll", module(function("inner")))
        self.write("alone.ll", module(kernel("k")))
        for name in ("one", "two"):
            self.write(f"{name}.ll", module(kernel(name, call("outer")), declare("outer")))

        for source, summaries in (("alone.ll", 3), ("one.ll", 2), ("two.ll", 1)):
            self.assertTrue(self.check([source], ["large.bc", "small.ll"], "source"))
            self.assert_counts(summaries_made=summaries)

    def test_conflicting_module_flags_are_an_error(self) -> None:
        for size in (2, 4):
            self.write(
                f"{size}.ll", f'!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !"w", i32 {size}}}'
            )
        result = self.postlink("compile", "2.ll", "4.ll", "-o", "out", check=False)
        self.assertIn("linking module flags 'w': IDs have conflicting values", result.stderr)
