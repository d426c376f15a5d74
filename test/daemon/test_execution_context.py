"""A tool inherits its own client's limits and namespaces, whoever started a daemon first."""

import os
import re
import unittest

from daemon.case import DaemonCase
from support import tools
from support.tools import Argument

REPORTER = """#!/bin/sh
{ ulimit -v; ulimit -n; umask; nice; nproc; cat "$MARKER"; } > "$2"
"""


class ExecutionContext(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.stand_in("llvm-spirv", REPORTER)
        self.env["MARKER"] = str(self.write("host/marker", "host"))

    def assert_inherits(self, *prefix: Argument) -> None:
        """Under the command `prefix` and without it, in both orders."""
        for current in (prefix, (), prefix):
            source = self.write("in.bc", str(next(self.numbers)))
            self.sh(*current, self.folder / "toolchain/bin/llvm-spirv", "-o", "expected", source)
            self.sh(*current, tools.SHIMS / "llvm-spirv", "-o", "actual", source)
            actual, expected = ((self.folder / name).read_text() for name in ("actual", "expected"))
            self.assertEqual(actual, expected)
        self.assertEqual(len(self.daemons()), 2)
        self.assert_counts(tool_runs=3)
        self.postlink("stop")
        self.wait_until(lambda: not self.daemons())

    def test_resource_limits(self) -> None:
        self.assert_inherits("prlimit", "--nofile=500")

    def test_priority(self) -> None:
        self.assert_inherits("nice", "-n", "3")

    def test_umask(self) -> None:
        self.assert_inherits("sh", "-c", 'umask 057 && exec "$@"', "sh")

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "one core has only one affinity")
    def test_cpu_affinity(self) -> None:
        self.assert_inherits("taskset", "-c", str(min(os.sched_getaffinity(0))))

    def test_mount_namespace(self) -> None:
        self.write("container/marker", "container")
        container = self.spawn(
            "unshare", "--map-root-user", "--mount",
            "sh", "-c", "mount --bind container host && echo ready && exec sleep 600",
        )  # fmt: skip
        self.assertEqual(container.stdout.readline(), "ready\n")
        namespaces = ["--user", "--mount", "--preserve-credentials", "--wd"]
        self.assert_inherits("nsenter", "--target", str(container.pid), *namespaces)

    def test_contexts_share_the_cache_while_both_write(self) -> None:
        modules = [self.bulky_module(seed) for seed in range(4)]
        expected = [self.expected(module) for module in modules]
        for priority in range(3):
            for module in modules:
                self.start_link(module, preexec_fn=lambda priority=priority: os.nice(priority))
        self.wait_until(lambda: len(list(self.folder.glob("out*/x.table"))) == 12)
        self.postlink("cache", "verify")
        self.assert_counts(jobs=12, damaged_entries=0)
        for module, files in zip(modules, expected, strict=True):
            self.assertEqual(self.link(module, preexec_fn=lambda: os.nice(4)), files)
        self.assert_counts(job_hits=4)

    def test_stats_starts_no_second_daemon(self) -> None:
        self.sh("nice", tools.POSTLINK, "start")
        self.stats()
        self.assertEqual(len(self.daemons()), 1)

    def test_config_shows_the_running_daemons_values(self) -> None:
        self.postlink("start", env={"POSTLINK_JOBS": "5"})
        expected = re.compile(r"^jobs = 5 +# the running daemon; .* 2 from POSTLINK_JOBS$", re.M)
        self.assertRegex(self.postlink("config").stdout, expected)
        self.postlink("stop")
        self.assertRegex(self.postlink("config").stdout, r"jobs = 2 +# POSTLINK_JOBS")
