"""A test case with a folder and a daemon of its own."""

import difflib
import itertools
import json
import shutil
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import tools
from support.tools import Argument, Result


class Case(unittest.TestCase):
    maxDiff = 6000

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="postlink-test-"))
        # A daemon that a test has stopped may still be writing.
        self.addCleanup(shutil.rmtree, self.folder, ignore_errors=True)
        self.temporaries = self.folder / "tmp"
        self.temporaries.mkdir()
        self.env = tools.environment() | {"TMPDIR": str(self.temporaries)}
        self.daemon_dir = self.use_daemon("daemon")

    def use_daemon(self, name: str) -> Path:
        """Makes later commands use the daemon of another folder."""
        directory = self.folder / name
        self.env["POSTLINK_DIR"] = str(directory)
        self.addCleanup(tools.run, tools.POSTLINK, "stop", env=dict(self.env), check=False)
        return directory

    def use_translator(self) -> None:
        """Makes later links run llvm-spirv on every image, and not the built-in writer."""
        self.env["POSTLINK_SPIRV_WRITER"] = "toolchain"

    def sh(self, *command: Argument, env: dict[str, str] | None = None, **options: Any) -> Result:
        options.setdefault("cwd", self.folder)
        return tools.run(*command, env=self.env | (env or {}), **options)

    def postlink(self, *arguments: Argument, **options: Any) -> Result:
        return self.sh(tools.POSTLINK, *arguments, **options)

    def shim(self, *arguments: Argument, **options: Any) -> Result:
        return self.sh(tools.SHIMS / "sycl-post-link", *arguments, **options)

    def stats(self) -> dict[str, int]:
        """The counters since the last call."""
        values: dict[str, int] = json.loads(self.postlink("stats", "--json", "--zero").stdout)
        return values

    def assert_counts(self, **expected: int) -> None:
        values = self.stats()
        self.assertEqual({name: values.get(name, 0) for name in expected}, expected)

    def assert_same_text(self, actual: str, expected: str, label: str = "") -> None:
        if actual != expected:
            lines = difflib.unified_diff(
                expected.splitlines(), actual.splitlines(), n=1, lineterm=""
            )
            self.fail(f"{label} differs:\n" + "\n".join(itertools.islice(lines, 2, 30)))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_script(self, name: str, text: str) -> Path:
        path = self.write(name, text)
        path.chmod(0o755)
        return path

    def stand_in(self, tool: str, source: str, *flags: Argument) -> None:
        """Makes postlink take a script, or a C program, for one of the toolchain's tools."""
        self.env["POSTLINK_TOOLCHAIN"] = str(self.folder / "toolchain")
        # The last one may still be running.
        (self.folder / "toolchain" / "bin" / tool).unlink(missing_ok=True)
        path = self.write_script(f"toolchain/bin/{tool}", source)
        if not source.startswith("#!"):
            self.sh("gcc", self.write("tool.c", source), *flags, "-o", path)

    def install(self) -> Path:
        """Copies the programs, and returns their directory."""
        shutil.copytree(tools.SHIMS, self.folder / "libexec/postlink", symlinks=True)
        return shutil.copytree(tools.POSTLINK.parent, self.folder / "installed")

    def install_other_build(self) -> Path:
        """The same, with another build ID."""
        build_id = (tools.BUILD_DIR / "proto" / "build_id.cpp").read_bytes().split(b'"')[-2]
        programs = self.install()
        for program in programs.glob("postlink*"):
            content = program.read_bytes()
            self.assertIn(build_id, content)
            program.write_bytes(content.replace(build_id, build_id[::-1]))
        return programs

    def assemble(self, name: str, text: str) -> Path:
        path = self.folder / name
        self.sh(tools.LLVM_BIN / "llvm-as", "-o", path, input=text)
        return path

    def wait_until(self, condition: Callable[[], object], seconds: float = 30) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            self.assertLess(time.monotonic(), deadline, "the condition never held")
            time.sleep(0.01)


def files_in(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


def images_written_to(folder: Path) -> dict[str, bytes]:
    """What `compile` wrote, but for the table, which names its own folder."""
    files = files_in(folder)
    del files["images.table"]
    return files
