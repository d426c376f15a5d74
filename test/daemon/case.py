"""A test case that can look at its daemon's processes and hold their work at a chosen point."""

import contextlib
import itertools
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

from support import tools
from support.case import Case, files_in
from support.modules import kernel, many_kernels, module
from support.tools import Argument, Result

LINK_FLAGS = ["-split=kernel", "-symbols", "-properties", "-o", "x.table"]

# Copies its input, once the file `hold` is gone or `go-PID` is there. It reaches those through
# /proc, which is not observed, so that they are no dependencies of its result.
TRANSLATOR = """#!/bin/sh
echo $$ >> "{folder}/runs"
echo "${{2%/*}}" > "{folder}/workplace"
while [ -e "{folder}/hold" ] && [ ! -e "{folder}/go-$$" ]; do sleep 0.02; done
for input; do :; done
cp "$input" "$2"
"""

Files = dict[str, bytes]
Process = subprocess.Popen[str]


def status_of(process: int) -> dict[str, str]:
    """Empty for a process that is gone."""
    try:
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
    except OSError:
        return {}
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_running(process: int) -> bool:
    return status_of(process).get("State", "Z")[0] not in "ZX"


def all_processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def children_of(parent: int) -> list[int]:
    return [child for child in all_processes() if status_of(child).get("PPid") == str(parent)]


def kill(process: int, number: int = signal.SIGKILL) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(process, number)


class DaemonCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.env["POSTLINK_JOBS"] = "2"
        self.shims = tools.SHIMS
        self.numbers = itertools.count()

    @property
    def cache(self) -> Path:
        return self.daemon_dir / "cache" / "v1"

    def daemons(self) -> list[int]:
        """Those that a client started for this test's folder."""
        found = []
        for process in all_processes():
            with contextlib.suppress(OSError):
                words = Path(f"/proc/{process}/cmdline").read_bytes().split(b"\0")
                if words[1:3] == [b"--dir", bytes(self.daemon_dir)]:
                    found.append(process)
        # A child shows its parent's command line until it has loaded its own program.
        return [one for one in found if int(status_of(one).get("PPid", one)) not in found]

    def daemon(self) -> int:
        # One that was stopped gives up its lock a moment before it is gone.
        self.wait_until(lambda: len(self.daemons()) < 2)
        (only,) = self.daemons()
        return only

    def spawn(
        self, *command: Argument, env: dict[str, str] | None = None, **options: Any
    ) -> Process:
        options.setdefault("cwd", self.folder)
        options.setdefault("stdin", subprocess.DEVNULL)
        process = subprocess.Popen(
            command, env=self.env | (env or {}), text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options,
        )  # fmt: skip
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: Process) -> None:
        _, errors = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 0, errors)

    def module(self, kernels: int = 3, value: int = 1) -> Path:
        return self.assemble(f"module{next(self.numbers)}.bc", many_kernels(kernels, value))

    def bulky_module(self, seed: int = 0, size: int = 100_000) -> Path:
        """One whose entries do not compress, so that the cache keeps them as files."""
        data = "\\" + random.Random(seed).randbytes(size).hex("\\")
        table = f'@table = internal addrspace(1) constant [{size} x i8] c"{data}"\n'
        use = "store ptr addrspace(1) @table, ptr addrspace(1) %p"
        return self.assemble(f"bulky{seed}.bc", module(table, kernel("k", use)))

    def new_folder(self) -> Path:
        folder = self.folder / f"out{next(self.numbers)}"
        folder.mkdir()
        return folder

    def start_link(self, source: Path, **options: Any) -> tuple[Process, Path]:
        out = self.new_folder()
        return self.spawn(
            self.shims / "sycl-post-link", *LINK_FLAGS, source, cwd=out, **options
        ), out

    def link(self, source: Path, **options: Any) -> Files:
        process, out = self.start_link(source, **options)
        self.finish(process)
        files = files_in(out)
        self.assertIn("x.table", files)
        shutil.rmtree(out)
        return files

    def failed_link(self, source: Path, **options: Any) -> Result:
        out = self.new_folder()
        result = self.sh(
            self.shims / "sycl-post-link", *LINK_FLAGS, source, cwd=out, check=False, **options
        )
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(files_in(out), {})
        return result

    def expected(self, source: Path) -> Files:
        """What another daemon, to which nothing is done, makes of the module."""
        folder = str(self.folder / "reference")
        return self.link(source, env={"POSTLINK_DIR": folder, "POSTLINK_LASTING_DAEMON": "0"})

    def assert_hits(self, source: Path, expected: Files) -> None:
        """Also after a restart, and so from the disk."""
        self.stats()
        self.postlink("stop")
        self.assertEqual(self.link(source), expected)
        self.assert_counts(job_hits=1, images_built=0)

    def install(self) -> Path:
        """Makes links use a copy of the programs, and returns its folder."""
        programs = super().install()
        (programs / "sycl-post-link").symlink_to("postlink")
        self.shims = programs
        return programs

    def hold_translations(self, name: str = "llvm-spirv") -> None:
        self.stand_in(name, TRANSLATOR.format(folder=f"/proc/{os.getpid()}/root{self.folder}"))
        self.write("runs", "")
        self.write("hold", "")
        self.addCleanup(self.release)

    def release(self) -> None:
        (self.folder / "hold").unlink(missing_ok=True)

    def tool_runs(self) -> list[int]:
        return [int(line) for line in (self.folder / "runs").read_text().split()]

    def start_translation(self, content: str, output: str, name: str = "llvm-spirv") -> Process:
        source = self.write(f"image{next(self.numbers)}", content)
        return self.spawn(tools.SHIMS / name, "-o", output, source)

    def wait_for_jobs(self, count: int) -> None:
        seen: list[int] = []
        self.wait_until(lambda: seen.append(self.stats()["jobs"]) or sum(seen) >= count)
