"""A terminal shows that a long link is alive. A log gets nothing."""

import os
import pty
import select
import subprocess
import time

from daemon.case import DaemonCase
from support import tools
from support.modules import kernel, module

ERASE = b"\r\x1b[K"
# Long enough for a progress line to appear, if one is going to.
WHILE = 1.5


class Progress(DaemonCase):
    def watch(self, ends: tuple[int, int], term: str, seconds: float) -> bytes:
        """What a link prints, if its translator waits for the first progress line or `seconds`."""
        reader, writer = ends
        self.addCleanup(os.close, reader)
        self.hold_translations()
        self.write("k.ll", module(kernel("one"), kernel("two")))
        link = subprocess.Popen(
            [tools.POSTLINK, "compile", "k.ll", "--split=kernel", "--emit=spv", "-o", "out"],
            env=self.env | {"POSTLINK_TOOLCHAIN": "toolchain", "TERM": term}, cwd=self.folder,
            stdin=subprocess.DEVNULL, stdout=writer, stderr=writer,
        )  # fmt: skip
        printed, deadline = b"", time.monotonic() + seconds
        while (running := link.poll() is None) or select.select([reader], [], [], 0.1)[0]:
            if select.select([reader], [], [], 0.05)[0]:
                printed += os.read(reader, 4096)
            if running and (b"images" in printed or time.monotonic() > deadline):
                self.release()
        os.close(writer)
        self.assertEqual(link.returncode, 0, printed)
        self.assertFalse((self.folder / "hold").exists())
        return printed

    def test_a_terminal_gets_one_line_which_is_then_erased(self) -> None:
        printed = self.watch(pty.openpty(), "xterm", seconds=30)
        self.assertIn(ERASE + b"postlink: 0 of 2 images, ", printed)
        self.assertTrue(printed.endswith(ERASE), printed)
        self.assertNotIn(b"\n", printed)

    def test_a_log_gets_nothing(self) -> None:
        self.assertEqual(self.watch(os.pipe(), "xterm", WHILE), b"")

    def test_a_dumb_terminal_gets_nothing(self) -> None:
        self.assertEqual(self.watch(pty.openpty(), "dumb", WHILE), b"")
