"""Compares the SPIR-V writer with DPC++'s llvm-spirv."""

import functools
import os
import shlex
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import tools
from support.case import Case

WRITER = tools.BUILD_DIR / "test" / "write_spirv"
TRANSLATOR = tools.DPCPP_TOOLS / "llvm-spirv"
TARGETS = ("spir64", "spir64_x86_64", "spir64_gen")
DATA_LAYOUT = (
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    "-n8:16:32:64-G1"
)


def make_module(body: str, target: str = "spir64") -> str:
    return (
        f'target datalayout = "{DATA_LAYOUT}"\ntarget triple = "{target}-unknown-unknown"\n'
        f"{body}\n!spirv.Source = !{{!0}}\n!0 = !{{i32 4, i32 100000}}\n"
    )


@functools.cache
def get_driver_flags(target: str) -> tuple[str, ...]:
    """What the driver passes to the translator, without the input and the output."""
    plan = tools.run(tools.ICPX, "-fsycl", f"-fsycl-targets={target}", "-xc++", os.devnull, "-###")
    job = next(line for line in plan.stderr.splitlines() if '/llvm-spirv"' in line)
    return tuple(word for word in shlex.split(job) if word.startswith("-spirv-"))


@functools.cache
def get_writer_tables() -> dict[str, list[str]]:
    tables = defaultdict(list)
    for line in tools.run(WRITER, "--list").stdout.splitlines():
        table, name = line.split(maxsplit=1)
        tables[table].append(name)
    return dict(tables)


class WriterCase(Case):
    def assemble(self, name: str, text: str) -> Path:
        """Without the order of use lists, which the worker's bitcode does not keep either."""
        path = self.folder / name
        flags = ["-preserve-bc-uselistorder=false", "-o", path]
        self.sh(tools.LLVM_BIN / "llvm-as", *flags, input=text)
        return path

    def compare_files(self, paths: list[Path], target: str = "spir64") -> dict[str, str]:
        """Checks each accepted file, and returns the construct for the stem of each other."""
        flags = get_driver_flags(target)
        verdicts = self.sh(WRITER, *flags, *paths).stdout.splitlines()
        declined = {
            path.stem: verdict.removeprefix("declined ")
            for path, verdict in zip(paths, verdicts, strict=True)
            if not verdict.startswith("written")
        }

        def is_equal(path: Path) -> bool:
            result = self.sh(TRANSLATOR, *flags, path, "-o", f"{path}.expected", check=False)
            return (result.returncode, result.stdout, result.stderr) == (0, "", "") and (
                Path(f"{path}.spv").read_bytes() == Path(f"{path}.expected").read_bytes()
            )

        accepted = [path for path in paths if path.stem not in declined]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = zip(accepted, pool.map(is_equal, accepted), strict=True)
            differing = [path for path, equal in results if not equal]
        if differing:
            actual, expected = (
                self.sh(TRANSLATOR, "-to-text", f"{differing[0]}{suffix}", "-o", "-", check=False)
                for suffix in (".spv", ".expected")
            )
            names = ", ".join(path.stem for path in differing)
            self.assert_same_text(actual.stdout, expected.stdout, f"the first of {names}")
            self.fail(f"llvm-spirv prints a message or writes other bytes for {names}")
        return declined

    def compare_modules(self, bodies: Mapping[str, str], target: str = "spir64") -> dict[str, str]:
        paths = [
            self.assemble(f"{name}.bc", make_module(body, target)) for name, body in bodies.items()
        ]
        return self.compare_files(paths, target)
