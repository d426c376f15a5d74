"""What an edit redoes, and that no hit is stale."""

import random
import shutil
from pathlib import Path

from bench.workload import source_of
from parity.random_program import Program
from support import tools
from support.case import Case, files_in
from support.images import images_in
from support.linking import CPU_AOT, PER_KERNEL, LinkCase, objects_of
from support.modules import call, declare, function, kernel, module


class RealEdits(LinkCase):
    def part(self, number: int, kernels: int, edited: bool = False) -> Path:
        source = self.write(f"part{number}.cpp", source_of(number, kernels, edited))
        return tools.compile_object(source, ["-fsycl", "-O2", CPU_AOT])

    def test_only_what_changed_is_translated_and_compiled(self) -> None:
        self.use_translator()

        def link(*objects: Path) -> None:
            self.launch(CPU_AOT, PER_KERNEL, *objects)

        main = self.part(0, 2)
        link(main, self.part(1, 3))
        # SYCL adds two kernels for fill. Each of the seven is translated, then compiled.
        self.assert_counts(tool_runs=14, tool_hits=0)
        link(main, self.part(1, 3, edited=True))
        self.assert_counts(tool_runs=2, tool_hits=12, images_built=3, images_reused=4)
        link(main, self.part(1, 4))
        self.assert_counts(tool_runs=2, tool_hits=14)
        link(self.part(2, 1), main, self.part(1, 4))
        self.assert_counts(tool_runs=2, tool_hits=16)
        self.sh("./ours")

    def test_a_second_program_reuses_the_images_of_a_static_library(self) -> None:
        self.use_translator()
        main, square, total = objects_of("demo")
        self.sh("ar", "rcs", "libsteps.a", square, total)
        self.launch(main, "libsteps.a")
        self.stats()
        other = objects_of("devglobal-static-two-tu")
        self.launch(*other, "-Wl,--whole-archive", "libsteps.a", "-Wl,--no-whole-archive")
        self.assert_counts(tool_hits=1, tool_runs=2)

    def test_another_checkout_hits(self) -> None:
        self.use_translator()
        for checkout in ("one", "two"):
            source = self.write(f"{checkout}/a.cpp", source_of(0, 1))
            self.sh("icpx", "-fsycl", "-c", source, "-o", f"{checkout}/a.o")
            self.stats()
            self.launch(f"{checkout}/a.o", output=f"{checkout}/app")
        self.assert_counts(tool_runs=0, tool_hits=1)

    def test_the_cpu_runtimes_variables_and_flags_are_in_the_key(self) -> None:
        self.use_translator()
        arguments = [CPU_AOT, *objects_of("specconst-padded-aot")]
        self.launch(*arguments)
        count = len(images_in(self.folder / "ours"))
        self.stats()
        self.env["UNRELATED"] = "1"
        self.launch(*arguments)
        self.assert_counts(tool_runs=0)
        self.env["CL_CONFIG_USE_VECTORIZER"] = "false"
        self.launch(*arguments)
        self.assert_counts(tool_runs=count, tool_hits=count)
        self.launch(*arguments, "-Xs", "-march=avx2")
        self.assert_counts(tool_runs=count, tool_hits=count)


class NoStaleHit(Case):
    def build(self, *arguments: str) -> dict[str, bytes]:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.postlink("compile", *arguments, "--emit=spv", "-o", "out")
        return files_in(self.folder / "out")

    def assert_changes(self, before: dict[str, bytes], *arguments: str) -> None:
        """The next build differs from the last, and equals one from an empty cache."""
        after = self.build(*arguments)
        self.assertNotEqual(after, before)
        self.use_daemon("cold")
        self.assertEqual(after, self.build(*arguments))

    def setUp(self) -> None:
        super().setUp()
        self.write("a.ll", module(kernel("k", call("f")), declare("f")))
        self.write("b.ll", module(function("f", 1, "weak")))

    def test_a_callee_in_another_object(self) -> None:
        before = self.build("a.ll", "b.ll")
        self.write("b.ll", module(function("f", 2, "weak")))
        self.assert_changes(before, "a.ll", "b.ll")

    def test_a_device_library(self) -> None:
        before = self.build("a.ll", "--device-lib=b.ll")
        self.write("b.ll", module(function("f", 2, "weak")))
        self.assert_changes(before, "a.ll", "--device-lib=b.ll")

    def test_a_flag(self) -> None:
        self.write("c.ll", module(kernel("other")))
        self.assert_changes(
            self.build("a.ll", "b.ll", "c.ll"), "a.ll", "b.ll", "c.ll", "--split=kernel"
        )

    def test_the_order_of_inputs(self) -> None:
        self.write("c.ll", module(function("f", 3, "weak")))
        self.assert_changes(self.build("a.ll", "b.ll", "c.ll"), "a.ll", "c.ll", "b.ll")

    def test_an_external_variable_that_no_kernel_uses(self) -> None:
        self.write("c.ll", module("@v = addrspace(1) global i32 1"))
        before = self.build("a.ll", "b.ll", "c.ll")
        self.write("c.ll", module("@v = addrspace(1) global i32 2"))
        self.assert_changes(before, "a.ll", "b.ll", "c.ll")

    def test_the_tool_itself(self) -> None:
        def install(flag: str) -> None:
            script = f'#!/bin/sh\nexec {tools.DPCPP_TOOLS}/llvm-spirv "$@" {flag}\n'
            self.stand_in("llvm-spirv", script)

        install("--spirv-mem2reg=false     ")
        before = self.build("a.ll", "b.ll")
        install("--spirv-preserve-auxdata=1")
        self.assert_changes(before, "a.ll", "b.ll")

    def test_a_library_that_the_tool_loads(self) -> None:
        def install(word: str) -> None:
            self.write("word.c", f'const char *word = "{word}";')
            self.sh("gcc", "-shared", "-fPIC", "word.c", "-o", "libword.so")

        install("one")
        self.stand_in("llvm-spirv", """#include <stdio.h>
            extern const char *word;
            int main(int count, char **arguments) {
              return count < 3 || fputs(word, fopen(arguments[2], "w")) < 0;
            }""", self.folder / "libword.so")  # fmt: skip
        self.assertEqual(self.build("a.ll", "b.ll")["images_0.spv"], b"one")
        install("two")
        self.assertEqual(self.build("a.ll", "b.ll")["images_0.spv"], b"two")


class Toolchains(Case):
    def test_a_copy_of_the_tool_shares_its_results(self) -> None:
        self.write("k.ll", module(kernel("k")))
        script = f'#!/bin/sh\nexec {tools.DPCPP_TOOLS}/llvm-spirv "$@"\n'
        places = [self.write_script(f"{name}/bin/llvm-spirv", script) for name in "abc"]

        def translate_with(place: Path) -> None:
            self.env["POSTLINK_TOOLCHAIN"] = str(place.parents[1])
            self.postlink("compile", "k.ll", "--emit=spv", "-o", "out")

        self.postlink("start")
        translate_with(places[0])
        translate_with(places[1])
        self.assert_counts(tool_runs=1, tool_hits=1)

        # The first tool is gone, and the daemon that ran it had to read it as it stopped.
        self.use_daemon("second")
        translate_with(places[0])
        self.postlink("stop")
        places[0].unlink()
        translate_with(places[2])
        self.assert_counts(tool_runs=1, tool_hits=1)


class RandomEdits(Case):
    def test_each_step_equals_a_cold_link_whatever_the_job_count(self) -> None:
        chance = random.Random(1)
        names: list[str] = []
        for step in range(30):
            name = f"m{chance.randrange(5)}.ll"
            self.write(name, Program(step, always_weak=True).module(step))
            names += [name] * (name not in names)
            if chance.random() < 0.3:
                chance.shuffle(names)
            arguments = [*names, f"--split={chance.choice(['kernel', 'source', 'none'])}"]

            self.env |= {"POSTLINK_DIR": str(self.daemon_dir), "POSTLINK_JOBS": "3"}
            self.postlink("compile", *arguments, "-o", "out")
            incremental = files_in(self.folder / "out")
            shutil.rmtree(self.folder / "out")

            self.env["POSTLINK_JOBS"] = "1"
            self.use_daemon(f"cold{step}")
            self.postlink("compile", *arguments, "-o", "out")
            self.postlink("stop")
            self.assertEqual(incremental, files_in(self.folder / "out"), f"step {step}")
            shutil.rmtree(self.folder / "out")
