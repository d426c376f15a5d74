"""The shim beside the real sycl-post-link, on one linked module."""

import shutil
from pathlib import Path

from bench.measure import (
    Run,
    compare,
    empty_cache,
    in_rounds,
    largest_process,
    measure,
    peak_memory,
    settle,
)
from support import tools
from support.tools import Argument

FLAGS = (
    "-O2 -device-globals -properties -spec-const=native -emit-only-kernels-as-entry-points "
    "-emit-param-info -symbols -emit-exported-symbols -emit-imported-symbols -split-esimd "
    "-lower-esimd -o out.table"
).split()
HEADER = (
    "| Post-link | Split | Reference | Cold | Warm | Memory: reference, our largest |\n"
    "|---|---|---|---|---|---|"
)


def row(name: str, module: Path, split: str, work: Path, repeats: int, limit: float) -> str:
    arguments: list[Argument] = [*FLAGS, f"-split={split}", module]
    real, shim = tools.DPCPP_TOOLS / "sycl-post-link", tools.SHIMS / "sycl-post-link"

    def fresh_folder() -> Path:
        shutil.rmtree(work / "out", ignore_errors=True)
        (work / "out").mkdir()
        return work / "out"

    def reference() -> list[Run]:
        return [measure(real, *arguments, env=tools.environment(), cwd=fresh_folder(), limit=limit)]

    def ours() -> list[Run]:
        with empty_cache(work / "cache") as env:
            first = measure(shim, *arguments, env=env, cwd=fresh_folder())
            settle(env)
            return [first, measure(shim, *arguments, env=env, cwd=fresh_folder())]

    theirs, cold, warm = in_rounds(repeats, reference, ours)
    their_largest = largest_process(real, *arguments, cwd=fresh_folder(), limit=limit)
    with empty_cache(work / "cache") as env:
        largest, _ = peak_memory(shim, *arguments, env=env, cwd=fresh_folder())

    return (
        f"| {name} | {split} | {'' if theirs.finished else 'stopped at '}{theirs.seconds:.3f} s "
        f"| {compare(cold, theirs)} | {compare(warm, theirs)} "
        f"| {their_largest:.0f} MB, {largest:.0f} MB |"
    )
