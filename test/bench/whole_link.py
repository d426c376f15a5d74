"""The launcher and the drop-in beside the stock driver, on a whole link."""

from collections.abc import Callable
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
from bench.program import Program
from support import tools
from support.images import Image
from support.linking import NO_SPLIT, PARALLEL, PER_KERNEL
from support.tools import Argument

HEADER = (
    "| Whole link | Stock | Host link | Cold | One object edited | Unchanged | Drop-in, cold "
    "| Drop-in, unchanged | Memory: stock's largest, ours together |\n" + "|---" * 9 + "|"
)
SPLITS = {PER_KERNEL: "--split=kernel", NO_SPLIT: "--split=none"}
COMPILE_HEADER = (
    "| Device link | Stock, `-fsycl-link` | `compile`, cold | One object edited | Unchanged |\n"
    + "|---" * 5
    + "|"
)


def three_links(program: Program, command: Callable[[bool], list[Argument]]) -> list[Run]:
    """A cold link, one after an edit and an unchanged one."""
    runs = []
    with empty_cache(program.work / "cache", **program.settings) as env:
        for is_edited in (False, True, True):
            runs.append(measure(tools.POSTLINK, *command(is_edited), env=env, cwd=program.work))
            settle(env)
    return runs


def row(program: Program, repeats: int, verifies: bool) -> str:
    """Fails if an output is not the stock link's."""
    app, work = program.work / "app", program.work
    host_command = program.host_link()
    stock_images: list[Image] = []

    def stock_and_drop_in() -> list[Run]:
        runs = program.stock_links()
        stock_program, stock_images[:] = app.read_bytes(), program.descriptions()
        with empty_cache(work / "cache", **program.settings) as env:
            for _ in ("cold", "unchanged"):
                runs.append(measure(*program.link("-B", tools.SHIMS, PARALLEL), env=env, cwd=work))
                settle(env)
                program.expect(program.descriptions(), stock_images, "the drop-in's images")
                program.expect_same_code(app.read_bytes(), stock_program, "the drop-in's bytes")
        return runs

    serial, parallel, shimmed, shimmed_again, cold, edited, unchanged, host = in_rounds(
        repeats,
        stock_and_drop_in,
        lambda: three_links(program, lambda is_edited: program.link(edited=is_edited)),
        lambda: [measure(*host_command, env=tools.environment(), cwd=work)],
    )
    stock_largest = largest_process(*program.link(PARALLEL), cwd=work)
    with empty_cache(work / "cache", **program.settings) as env:
        _, together = peak_memory(tools.POSTLINK, *program.link(), env=env, cwd=work)
        program.expect(program.descriptions(), stock_images, "the launcher's images")
        if verifies:
            tools.run(tools.POSTLINK, *program.link(), env=env | {"POSTLINK_VERIFY": "1"}, cwd=work)
    best = min(serial, parallel)

    def over_host(run: Run) -> str:
        share = (run.seconds - host.seconds) / (best.seconds - host.seconds)
        return f"{compare(run, best)}, host {share:+.1%}"

    return (
        f"| {program.name} | {best.seconds:.3f} s | {host.seconds:.3f} s | {compare(cold, best)} "
        f"| {over_host(edited)} | {over_host(unchanged)} | {compare(shimmed, best)} "
        f"| {compare(shimmed_again, best)} | {stock_largest:.0f} MB, {together:.0f} MB |"
    )


def compile_row(program: Program, repeats: int) -> str:
    """Both go from the objects and the driver's device libraries to SPIR-V.

    Fails unless the kernels are the stock link's, and the code is the launcher's.
    """
    (last_link,) = [job for job in program.plan(*program.link()) if "-only-needed" in job]
    flags = [
        f"--device-lib={path}"
        for path in last_link
        if path.startswith(str(tools.DPCPP / "bin")) and path.endswith(".bc")
    ]
    flags += [SPLITS[flag] for flag in program.flags if flag in SPLITS]
    out = program.work / "out"

    def command(edited: bool) -> list[Argument]:
        return ["compile", *program.inputs(edited), *flags, "--lto=off", "--emit=spv", "-o", out]

    serial, parallel, *runs = in_rounds(
        repeats,
        lambda: program.stock_links(device_only=True),
        lambda: three_links(program, command),
    )
    stock = program.images(device_only=True)
    with empty_cache(program.work / "cache") as env:
        tools.run(tools.POSTLINK, *command(False), env=env)
        tools.run(tools.POSTLINK, *program.device_link(), env=env, cwd=program.work)
    rows = [line.split("|") for line in (out / "images.table").read_text().splitlines()[1:]]
    kernels = [tuple(Path(symbols).read_text().split()) for _, _, symbols in rows]
    program.expect(kernels, [image.entries for image in stock], "compile's kernels")
    program.expect_same_code(
        [Path(code).read_bytes() for code, _, _ in rows],
        [image.code for image in program.images(device_only=True)],
        "compile's and the launcher's code",
    )

    best = min(serial, parallel)
    columns = " | ".join(compare(run, best) for run in runs)
    return f"| {program.name} | {best.seconds:.3f} s | {columns} |"
