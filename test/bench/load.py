"""One daemon under load: many links at once, and a cache of many entries."""

import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median_low

from bench.measure import empty_cache, measure
from bench.post_link import FLAGS
from support import tools
from support.tools import Argument

HEADER = "| Load | Baseline | Under load |\n|---|---|---|"


def many_links(objects: list[Path], work: Path, repeats: int) -> str:
    """Sixteen cold links, each of the first object and two of its own."""

    def seconds(at_once: int) -> float:
        with empty_cache(work / "cache") as env, ThreadPoolExecutor(at_once) as pool:

            def link(number: int) -> None:
                own = objects[1 + 2 * number : 3 + 2 * number]
                command: list[Argument] = [
                    tools.ICPX,
                    "-fsycl",
                    objects[0],
                    *own,
                    "-o",
                    f"app{number}",
                ]
                tools.run(tools.POSTLINK, *command, env=env, cwd=work)

            started = time.perf_counter()
            list(pool.map(link, range(16)))
            return time.perf_counter() - started

    in_turn, together = (median_low(seconds(n) for _ in range(repeats)) for n in (1, 16))
    return f"| 16 cold links | in turn: {in_turn:.2f} s | at once: {together:.2f} s |"


def pad_index(cache: Path, entries: int) -> None:
    """Adds entries that nothing asks for. Making them by linking would take hours."""
    chance = random.Random(0)
    with closing(sqlite3.connect(cache / "cache" / "v1" / "index.sqlite")) as index, index:
        last, key_size = index.execute("SELECT max(id), length(key) FROM entries").fetchone()
        ids = range(last + 1, entries + 1)
        rows = ((n, chance.randbytes(key_size), n) for n in ids)
        index.executemany("INSERT INTO entries VALUES (?, ?, 0, ?)", rows)
        index.executemany("INSERT INTO small VALUES (?, ?)", ((n, bytes(200)) for n in ids))


def large_cache(module: Path, work: Path) -> str:
    """A warm call that looks up 100 images."""
    command: list[Argument] = [tools.SHIMS / "sycl-post-link", *FLAGS, "-split=kernel", module]

    def milliseconds(entries: int) -> float:
        with empty_cache(work / "cache") as env:
            tools.run(*command, env=env, cwd=work)
            tools.run(tools.POSTLINK, "stop", env=env)
            pad_index(work / "cache", entries)
            return (
                1000 * median_low(measure(*command, env=env, cwd=work) for _ in range(41)).seconds
            )

    small, large = milliseconds(1000), milliseconds(1_000_000)
    return f"| A warm call | 1,000 entries: {small:.1f} ms | 1,000,000: {large:.1f} ms |"
