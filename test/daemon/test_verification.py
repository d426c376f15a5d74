"""POSTLINK_VERIFY."""

from daemon.case import DaemonCase
from support import tools
from support.case import files_in
from support.modules import kernel, module


class Verification(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.env["POSTLINK_VERIFY"] = "1"
        self.input = self.assemble("a.bc", module(kernel("k")))

    def test_an_equal_result_leaves_no_report(self) -> None:
        self.assertEqual(self.link(self.input)["x_0.sym"], b"k\n")
        self.assertEqual(list(self.daemon_dir.glob("report-*")), [])

    def test_a_difference_fails_the_link_and_keeps_the_input(self) -> None:
        other = self.assemble("b.bc", module(kernel("k", value=2)))
        # The stock tool, on another module than the one that it is given.
        self.stand_in(
            "sycl-post-link",
            f'#!/bin/bash\nexec {tools.DPCPP_TOOLS}/sycl-post-link "${{@:1:$#-1}}" {other}\n',
        )
        message = self.failed_link(self.input).stderr
        (report,) = self.daemon_dir.glob("report-*")
        self.assertIn("image 0 has other code", message)
        self.assertIn(str(report), message)
        self.assertIn(self.input.read_bytes(), files_in(report).values())
