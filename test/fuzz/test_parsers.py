"""Runs each fuzz target from real files. TEST_FUZZ_RUNS and TEST_SEED change the run."""

import contextlib
import os
import re
import sqlite3
import struct
import unittest

from support import tools
from support.case import Case
from support.linking import objects_of
from support.modules import many_kernels

TARGETS = tools.BUILD_DIR / "test" / "fuzz"
TRIPLE = "spir64-unknown-unknown"


def offload_binary(image: bytes) -> bytes:
    """What the new offload driver puts in .llvm.offloading: header, entry, strings, image."""
    strings = b"triple\0" + TRIPLE.encode() + b"\0\0\0"
    start = 88 + len(strings)
    header = struct.pack("<4sIQQQ", b"\x10\xff\x10\xad", 1, start + len(image), 32, 40)
    entry = struct.pack("<HHIQQQQ", 2, 8, 0, 72, 1, start, len(image))
    return header + entry + struct.pack("<QQ", 88, 95) + strings + image


@unittest.skipUnless(any(TARGETS.glob("fuzz_*")), "this build has no libFuzzer")
class Parsers(Case):
    def fuzz(self, target: str, *seeds: bytes) -> None:
        self.assertTrue(seeds)
        for number, seed in enumerate(seeds):
            self.write(f"corpus/{number}", seed)
        runs = int(os.environ.get("TEST_FUZZ_RUNS", "50000"))
        result = self.sh(
            TARGETS / f"fuzz_{target}", "corpus", f"-runs={runs}", "-timeout=60",
            f"-seed={os.environ.get('TEST_SEED', '1')}", f"-artifact_prefix={TARGETS}/{target}-",
            # The leak checker needs ptrace, which containers often deny.
            env={"ASAN_OPTIONS": "detect_leaks=0"}, check=False, timeout=3600,
        )  # fmt: skip
        self.assertEqual(result.returncode, 0, result.stderr[-9000:])
        features = [int(count) for count in re.findall(r" ft: (\d+)", result.stderr)]
        self.assertGreater(features[-1], features[0], "coverage did not guide the run")

    def link(self) -> None:
        self.shim(
            "-split=kernel", "-symbols", "-properties", "-emit-exported-symbols",
            "-o", "intel_gpu_pvc,x.table", self.write("a.ll", many_kernels(2)),
        )  # fmt: skip

    def contents(self, pattern: str) -> list[bytes]:
        return [path.read_bytes() for path in sorted(self.folder.glob(pattern))]

    def test_property_files(self) -> None:
        self.link()
        self.fuzz("property_file", *self.contents("*.prop"))

    def test_tables(self) -> None:
        self.link()
        self.fuzz("table_file", *self.contents("*.table"))

    def test_cache_entries(self) -> None:
        self.link()
        self.postlink("stop")
        with contextlib.closing(
            sqlite3.connect(self.daemon_dir / "cache/v1/index.sqlite")
        ) as index:
            rows = index.execute("SELECT key, stored FROM entries JOIN small USING (id)").fetchall()
        self.fuzz("cache_entry", *(key + stored for key, stored in rows))

    def make_objects(self) -> None:
        self.write("empty.c", "")
        self.sh("cc", "-c", "empty.c", "-o", "host.o")
        for name, section, content in [
            ("old.o", f"__CLANG_OFFLOAD_BUNDLE__sycl-{TRIPLE}", b"the code"),
            ("new.o", ".llvm.offloading", offload_binary(b"the code") * 2),
        ]:
            self.write("section", content)
            self.sh("objcopy", "--add-section", f"{section}=section", "host.o", name)
            self.sh("objcopy", "--set-section-alignment", f"{section}=8", name)

    def test_fat_objects_and_archives(self) -> None:
        self.make_objects()
        self.sh("ar", "rcD", "both.a", "old.o", "new.o")
        self.fuzz("fat_object", *self.contents("*.[oa]"))

    def test_linked_programs(self) -> None:
        self.postlink("icpx", "-fsycl", "-fsycl-link", *objects_of("demo"), "-o", "device.o")
        # With no padding, few mutations miss the tables.
        self.sh("ld", "-shared", "-s", "--omagic", "device.o", "-o", "small.so")
        self.assertIn("kernel ", self.postlink("inspect", "small.so").stdout)
        self.fuzz("linked_program", *self.contents("small.so"))

    def test_driver_output(self) -> None:
        self.make_objects()
        plans = [
            self.sh("icpx", "-fsycl", *flags, "host.o", "-###").stderr
            for flags in ([], ["--offload-new-driver"])
        ]
        # Line by line, since short inputs are mutated to more effect.
        self.fuzz("driver_plan", *(f"{line}\n".encode() for line in "".join(plans).splitlines()))
