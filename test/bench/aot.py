"""The launcher beside the stock driver on an AOT link with the default split."""

from bench.measure import Run, compare, in_rounds, measure
from bench.program import Program
from bench.whole_link import three_links
from support import tools

HEADER = (
    "| AOT link | Stock | Host link | Cold | One kernel edited | Unchanged "
    "| Images: stock's, ours | Program size |\n" + "|---" * 8 + "|"
)


def measure_row(program: Program, repeats: int) -> str:
    """Fails unless the output has the stock link's kernels. Its images differ by design."""
    # Of each side's last link: the kernels, the image count and the program's size.
    outputs: dict[str, tuple[list[str], int, int]] = {}

    def record_output(side: str, runs: list[Run]) -> list[Run]:
        images = program.images()
        kernels = sorted(name for image in images for name in image.entries)
        outputs[side] = kernels, len(images), (program.work / "app").stat().st_size
        return runs

    host_command = program.host_link()
    serial, parallel, *ours, host = in_rounds(
        repeats,
        lambda: record_output("stock", program.stock_links()),
        lambda: record_output(
            "ours", three_links(program, lambda is_edited: program.link(edited=is_edited))
        ),
        lambda: [measure(*host_command, env=tools.environment(), cwd=program.work)],
    )
    stock_kernels, stock_image_count, stock_size = outputs["stock"]
    kernels, image_count, size = outputs["ours"]
    program.expect(kernels, stock_kernels, "the launcher's kernels")

    best = min(serial, parallel)
    columns = " | ".join(compare(run, best) for run in ours)
    return (
        f"| {program.name} | {best.seconds:.3f} s | {host.seconds:.3f} s | {columns} "
        f"| {stock_image_count}, {image_count} | {size / stock_size - 1:+.1%} |"
    )
