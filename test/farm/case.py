"""A test case that plays any number of machines, each with its own daemon and empty cache."""

import fcntl
import glob
import itertools
import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from support import tools
from support.case import images_written_to
from support.linking import LinkCase
from support.modules import many_kernels
from support.nodes import Farm
from support.servers import Server, plain_environment, program
from support.tools import Argument, Result

KERNELS = 12
VALUES = itertools.count(1000, 1000)
OUTPUT, INPUT = {"file": "FILE_OUTPUT"}, {"file": "FILE_INPUT"}
TRANSLATE = {"arguments": [{"text": "-o"}, OUTPUT, INPUT]}
# Waits for a lock on its own file, which unlike another file is no dependency of its result.
HELD_TRANSLATOR = """#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
int main(int count, char **arguments) {
  int self = open(arguments[0], O_RDONLY);
  if (flock(self, LOCK_SH | LOCK_NB) != 0 && creat("held", 0600) >= 0)
    flock(self, LOCK_SH);
  close(self);
  return execv(TRANSLATOR, arguments);
}"""


class HeldToolchain:
    """A DPC++ prefix whose translator can be made to wait, so that a link stays in flight."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        # A node's tools can read only what it lists.
        self.flags: list[Argument] = ["--toolchain", prefix, "--toolchain", tools.DPCPP]
        self.translator = prefix / "bin" / "compiler" / "llvm-spirv"
        self.translator.parent.mkdir(parents=True)
        definition = f'-DTRANSLATOR="{tools.DPCPP_TOOLS}/llvm-spirv"'
        tools.run("gcc", "-xc", "-", definition, "-o", self.translator, input=HELD_TRANSLATOR)

    @contextmanager
    def hold_translations(self) -> Iterator[None]:
        with self.translator.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def holds(self, node: Server) -> bool:
        # Unlike Path.glob, this bears folders that vanish.
        return bool(glob.glob("postlink-tmp-*/*/held", root_dir=node.folder))


class FarmCase(LinkCase):
    # Lasts as long as the class's servers.
    shared: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.shared = Path(tempfile.mkdtemp(prefix="postlink-farm-"))
        cls.addClassCleanup(shutil.rmtree, cls.shared)

    def setUp(self) -> None:
        super().setUp()
        self.machines = itertools.count()
        self.new_program()

    def new_program(self, kernels: int = KERNELS) -> None:
        """No cache has seen any of its images."""
        self.write("program.ll", many_kernels(kernels, next(VALUES)))

    def new_machine(self, farm: Farm | Server | None, **settings: Argument) -> None:
        """Later commands run there. `settings` are named without POSTLINK_."""
        self.env = {name: value for name, value in self.env.items() if "_REMOTE" not in name}
        self.env |= {f"POSTLINK_{name.upper()}": str(value) for name, value in settings.items()}
        self.env["POSTLINK_REMOTE"] = farm.address if farm else ""
        self.daemon_dir = self.use_daemon(f"machine{next(self.machines)}")

    def compile(self, **options: Any) -> Result:
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        flags = ["--split=kernel", "--emit=spv", "-o", "out"]
        return self.postlink("compile", "program.ll", *flags, timeout=120, **options)

    def assert_output_is_right(self, folder: str = "out") -> None:
        """That is, the same as with no farm."""
        alone = {"POSTLINK_DIR": str(self.daemon_alone()), "POSTLINK_REMOTE": ""}
        flags = ["--split=kernel", "--emit=spv", "-o", "expected"]
        shutil.rmtree(self.folder / "expected", ignore_errors=True)
        self.postlink("compile", "program.ll", *flags, env=tools.environment() | alone)
        actual, expected = (images_written_to(self.folder / name) for name in (folder, "expected"))
        self.assertEqual(actual, expected)

    def daemon_alone(self) -> Path:
        current = self.env["POSTLINK_DIR"]
        directory = self.use_daemon("alone")
        self.env["POSTLINK_DIR"] = current
        return directory

    def assert_done_by_farm(self) -> None:
        self.assert_counts(images_built=0, tool_runs=0, remote_failures=0)

    def assert_farm_counts(self, farm: Farm, **expected: int) -> Counter[str]:
        values = farm.stats()
        self.assertEqual({name: values[name] for name in expected}, expected)
        return values

    @contextmanager
    def held_link(self, toolchain: HeldToolchain, node: Server) -> Iterator[Future[Result]]:
        """A link that is under way on this node until the block ends."""
        with ThreadPoolExecutor(1) as pool:
            with toolchain.hold_translations():
                link = pool.submit(self.compile)
                self.wait_until(lambda: toolchain.holds(node) or link.done())
                self.assertFalse(link.done())
                yield link
            link.result()

    def call(
        self, server: Farm | Server, method: str, *messages: object, flags: list[Argument]
    ) -> Result:
        """As a client other than ours would."""
        schema = ["-import-path", tools.TEST_DIR.parent, "-proto", "proto/postlink.proto"]
        return tools.run(
            program("grpcurl"), "-max-time", "60", *schema, *flags, "-d", "@",
            server.address, f"postlink.v1.Postlink/{method}",
            input="\n".join(map(json.dumps, messages)), env=plain_environment(), check=False,
        )  # fmt: skip

    def assert_refused(self, result: Result, code: str, reason: str) -> None:
        self.assertIn(f"Code: {code}", result.stderr)
        self.assertIn(reason, result.stderr)
