"""Times postlink beside stock DPC++ in one run, and prints Markdown tables."""

import argparse
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from bench import aot, farm, load, post_link, whole_link, workload
from bench.program import Program
from support import tools
from support.linking import CPU_AOT, GPU_AOT, NO_SPLIT, PER_KERNEL
from support.nodes import Farm


class Bench:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.work = work

    def generated(self, kernels: int, label: str, *flags: str, **settings: str) -> Program:
        compile_flags = [flag for flag in flags if flag not in (PER_KERNEL, NO_SPLIT)]
        objects, before, after = workload.objects_of(self.work / "src", kernels, compile_flags)
        name = f"{kernels:,} kernel{'s' * (kernels != 1)}{label}"
        return Program(name, self.work, objects, (before, after), [*flags], settings)

    def own_program(self, label: str, *flags: str) -> Program:
        objects = [path.resolve() for path in self.options.objects]
        before, after = (path.resolve() for path in self.options.edit or objects[:1] * 2)
        name = f"{len(objects)} objects{label}"
        return Program(
            name, self.work, objects, (before, after), [*self.options.flags.split(), *flags]
        )

    def modules(self) -> Iterator[tuple[str, Path]]:
        folder = self.work / "module"
        if self.options.objects:
            program = self.own_program("")
            yield program.name, workload.linked_module(program.objects, folder)
            return
        for kernels in (1, 100, 2000):
            program = self.generated(kernels, "")
            yield program.name, workload.linked_module(program.objects, folder)
        yield "20,000 kernels", workload.multiplied(program.objects, 10, folder)
        esimd = workload.esimd_object(self.work / "src", 100)
        yield "100 ESIMD kernels", workload.linked_module([esimd], folder)

    def post_link(self) -> None:
        print(post_link.HEADER)
        for name, module in self.modules():
            for split in ("source", "kernel") if re.search(self.options.only, name) else ():
                repeats, limit = self.options.repeats, self.options.limit
                print(post_link.row(name, module, split, self.work, repeats, limit), flush=True)

    def under_load(self) -> None:
        print(load.HEADER)
        print(load.many_links(self.generated(2000, "").objects, self.work, self.options.repeats))
        module = workload.linked_module(self.generated(100, "").objects, self.work / "module")
        print(load.large_cache(module, self.work))

    def programs(self) -> Iterator[Program]:
        if self.options.objects:
            yield self.own_program("")
            yield self.own_program(", per kernel", PER_KERNEL)
            yield self.own_program(", no split", NO_SPLIT)
            return
        for kernels in (1, 100, 2000):
            yield self.generated(kernels, "")
        yield self.generated(2000, ", `lto=dae`", POSTLINK_LTO="dae")
        yield self.generated(2000, ", per kernel", PER_KERNEL)
        yield self.generated(2000, ", no split", NO_SPLIT)
        yield self.generated(100, ", `-O0 -g`, per kernel", "-O0", "-g", PER_KERNEL)
        yield self.generated(64, ", AOT, per kernel", CPU_AOT, PER_KERNEL)

    def chosen(self, programs: Iterable[Program]) -> Iterator[Program]:
        return (program for program in programs if re.search(self.options.only, program.name))

    def link(self) -> None:
        print(whole_link.HEADER)
        for program in self.chosen(self.programs()):
            print(whole_link.row(program, self.options.repeats, self.options.verify), flush=True)

    def aot_programs(self) -> Iterator[Program]:
        if self.options.objects:
            yield self.own_program("")
            return
        for device, flags in (("CPU", [CPU_AOT]), ("GPU", [GPU_AOT, "-Xs", "-device pvc"])):
            name = f"64 kernels in one file, {device}"
            if re.search(self.options.only, name):
                objects, before, after = workload.objects_of(self.work / "src", 64, flags[:1], 64)
                yield Program(name, self.work, objects, (before, after), flags)

    def aot_link(self) -> None:
        print(aot.HEADER)
        for program in self.aot_programs():
            print(aot.measure_row(program, self.options.repeats), flush=True)

    def compile(self) -> None:
        print(whole_link.COMPILE_HEADER)
        for program in self.chosen(self.programs()):
            if CPU_AOT not in program.flags and not program.settings:
                print(whole_link.compile_row(program, self.options.repeats), flush=True)

    def on_farm(self) -> None:
        print(farm.LINK_HEADER)
        with Farm(self.work / "farm", "--toolchain", tools.DPCPP) as nodes:
            for program in self.chosen(self.programs()):
                if not program.settings:
                    row = farm.link_row(program, nodes, self.work, self.options.repeats)
                    print(row, flush=True)
        if not self.options.objects:
            print(f"\n{farm.LOAD_HEADER}\n{farm.load_row(self.work)}")


def main() -> None:
    sections: dict[str, Callable[[Bench], None]] = {
        "load": Bench.under_load,
        "post-link": Bench.post_link,
        "link": Bench.link,
        "aot": Bench.aot_link,
        "compile": Bench.compile,
        "farm": Bench.on_farm,
    }
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--section", choices=sections, action="append", help="default: all")
    parser.add_argument("--only", default="", help="only the rows whose name matches this")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is a median")
    parser.add_argument("--limit", type=float, default=300, help="seconds for one reference run")
    parser.add_argument("--objects", type=Path, nargs="+", help="your own fat objects instead")
    parser.add_argument("--flags", default="", help="to link them with: --flags=-shared")
    parser.add_argument("--edit", type=Path, nargs=2, metavar=("OBJECT", "EDITED"))
    parser.add_argument("--verify", action="store_true", help="also compare the launcher's code")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="postlink-bench-") as work:
        print(tools.run(tools.ICPX, "--version").stdout.splitlines()[0])
        for name in options.section or sections:
            print()
            sections[name](Bench(options, Path(work)))


main()
