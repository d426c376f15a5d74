"""Times commands, and watches the memory of postlink's processes."""

import os
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from support import tools
from support.tools import Argument

# No further round starts after this long, since long runs vary little.
ROUNDS_SECONDS = 45
LIMIT_SECONDS = 3600


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    finished: bool = True


def measure(
    *command: Argument, env: dict[str, str], cwd: Path, limit: float = LIMIT_SECONDS
) -> Run:
    os.sync()
    with (cwd / "messages.txt").open("w+") as messages:
        started = time.perf_counter()
        child = subprocess.Popen(command, env=env, cwd=cwd, stdout=messages, stderr=messages)
        timer = threading.Timer(limit, child.kill)
        timer.start()
        status = child.wait()
        seconds = time.perf_counter() - started
        timer.cancel()
        if status != 0 and seconds < limit:
            messages.seek(0)
            raise RuntimeError(f"{command[0]} failed:\n{messages.read()}")
    return Run(seconds, status == 0)


def in_rounds(repeats: int, *trials: Callable[[], list[Run]]) -> list[Run]:
    """The median of each run of each trial. They take turns, so that a machine's drift hits all."""
    rounds: list[list[Run]] = []
    deadline = time.monotonic() + ROUNDS_SECONDS
    while len(rounds) < repeats and time.monotonic() < deadline:
        rounds.append([run for trial in trials for run in trial()])
    return [median_low(runs) for runs in zip(*rounds, strict=True)]


def compare(ours: Run, theirs: Run) -> str:
    at_least = "" if theirs.finished else "over "
    return f"{ours.seconds:.3f} s ({at_least}{theirs.seconds / ours.seconds:.1f}x)"


@contextmanager
def empty_cache(folder: Path, **settings: str) -> Iterator[dict[str, str]]:
    """An environment in which no daemon runs yet."""
    shutil.rmtree(folder, ignore_errors=True)
    env = tools.environment() | {"POSTLINK_DIR": str(folder)} | settings
    try:
        yield env
    finally:
        tools.run(tools.POSTLINK, "stop", env=env)
        shutil.rmtree(folder, ignore_errors=True)


def settle(env: dict[str, str]) -> None:
    """Waits until the daemon has written its cache, so that the next timing is its own."""
    tools.run(tools.POSTLINK, "stats", env=env)


def largest_process(*command: Argument, cwd: Path, limit: float = LIMIT_SECONDS) -> float:
    """In megabytes. Asks GNU time, because a child of this script starts with the script's peak."""
    report = cwd / "memory.txt"
    watcher: list[Argument] = ["time", "--quiet", "--format=%M", "--output", report]
    tools.run(*watcher, "timeout", str(limit), *command, cwd=cwd, check=False, timeout=2 * limit)
    return int(report.read_text()) / 1024


def own_processes() -> list[float]:
    """The megabytes of each process that runs one of our programs. Shared pages count once."""
    sizes = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if (process / "exe").readlink().parent == tools.POSTLINK.resolve().parent:
                rollup = (process / "smaps_rollup").read_text()
                sizes.append(int(rollup.split("Pss:")[1].split()[0]) / 1024)
    return sizes


def peak_memory(*command: Argument, env: dict[str, str], cwd: Path) -> tuple[float, float]:
    """The largest of our processes, and their largest sum. Sampling slows the run down."""
    largest = together = 0.0
    with subprocess.Popen(command, env=env, cwd=cwd, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None:
            sizes = own_processes()
            largest, together = max([largest, *sizes]), max(together, sum(sizes))
            time.sleep(0.005)
    return largest, together
