"""The cache keeps to its limit, and damage to it costs only a miss."""

import contextlib
import random
import resource
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from daemon.case import LINK_FLAGS, DaemonCase


def flip(content: bytes, place: int) -> bytes:
    return content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :]


class CacheCase(DaemonCase):
    def index(self) -> contextlib.closing[sqlite3.Connection]:
        path = self.cache / "index.sqlite"
        return contextlib.closing(sqlite3.connect(path, isolation_level=None, timeout=30))

    def stored_files(self) -> list[Path]:
        return list((self.cache / "files").iterdir())

    def bytes_on_disk(self) -> int:
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())


class Size(CacheCase):
    def test_the_least_recently_used_goes_first(self) -> None:
        self.env["POSTLINK_MAX_SIZE"] = "1M"
        favourite, *others = [self.bulky_module(seed) for seed in range(9)]
        expected = self.link(favourite)
        evictions = 0
        for other in others:
            self.link(other)
            evictions += self.stats()["evictions"]
            self.assertEqual(self.link(favourite), expected)
            self.assert_counts(job_hits=1)
            self.assertLessEqual(self.bytes_on_disk(), 1 << 20)
        self.assertGreater(evictions, 0)
        self.link(others[0])
        self.assert_counts(job_hits=0, images_built=1)

    def test_a_cache_too_small_for_one_link(self) -> None:
        self.env["POSTLINK_MAX_SIZE"] = "1K"
        for source in (self.bulky_module(), self.module(300)):
            expected = self.expected(source)
            for _ in range(2):
                self.assertEqual(self.link(source), expected)
        self.assertEqual(self.stats()["cache_entries"], 0)

    def test_a_cache_over_its_limit_serves_and_is_trimmed(self) -> None:
        source = self.module()
        expected = self.link(source)
        self.postlink("stop")
        with self.index() as index:
            index.execute(
                "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)"
                " INSERT INTO entries (key, file_bytes, used)"
                " SELECT CAST(printf('b%032d', i) AS BLOB), 1 << 20, i FROM n"
            )
        self.env["POSTLINK_MAX_SIZE"] = "10M"
        self.assertEqual(self.link(source), expected)
        values = self.stats()
        self.assertEqual(values["job_hits"], 1)
        self.assertLessEqual(values["cache_bytes"], 10 << 20)


class Damage(CacheCase):
    def setUp(self) -> None:
        super().setUp()
        self.input = self.bulky_module()
        self.files = self.link(self.input)
        self.stats()

    def assert_heals(self) -> None:
        self.assertEqual(self.link(self.input), self.files)
        self.assert_hits(self.input, self.files)
        self.postlink("cache", "verify", check=False)
        self.postlink("cache", "verify")

    def test_writing_to_an_output_leaves_the_store_alone(self) -> None:
        client, out = self.start_link(self.input)
        self.finish(client)
        for path in out.iterdir():
            with path.open("r+b") as file:
                file.write(b"overwritten in place")
        self.assert_hits(self.input, self.files)
        self.postlink("cache", "verify")

    def test_damaged_files(self) -> None:
        changes: list[Callable[[bytes], bytes]] = [
            lambda content: content[: len(content) // 2],
            lambda content: flip(content, len(content) // 2),
            lambda content: flip(content, 6),
            lambda content: b"",
        ]
        for change in changes:
            for path in self.stored_files():
                path.write_bytes(change(path.read_bytes()))
            self.assertEqual(self.link(self.input), self.files)
            self.assertGreater(self.stats()["damaged_entries"], 0)
            self.assert_hits(self.input, self.files)

    def test_files_under_each_others_names(self) -> None:
        first, second = self.stored_files()
        content = first.read_bytes()
        first.write_bytes(second.read_bytes())
        second.write_bytes(content)
        self.assert_heals()

    def test_verify_reports_damage_once(self) -> None:
        self.stored_files()[0].write_bytes(b"damaged")
        result = self.postlink("cache", "verify", check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("Removed 1 damaged", result.stdout)
        self.postlink("cache", "verify")

    def test_damaged_small_entries(self) -> None:
        with self.index() as index:
            index.execute("UPDATE small SET stored = substr(stored, 1, length(stored) - 1)")
        self.assert_heals()

    def test_a_damaged_index(self) -> None:
        chance = random.Random(1)
        changes: list[Callable[[bytes], bytes]] = [
            lambda content: b"",
            lambda content: content[:5000],
            lambda content: chance.randbytes(len(content)),
            lambda content: content[:4096] + chance.randbytes(len(content) - 4096),
            # The header's version for writing.
            lambda content: flip(content, 18),
        ]
        path = self.cache / "index.sqlite"
        for number, change in enumerate(changes):
            self.postlink("stop")
            path.write_bytes(change(path.read_bytes()))
            with self.subTest(number):
                self.postlink("stats", "--zero")
                self.assert_heals()
                self.link(other := self.module(value=number * 10))
                self.assert_hits(other, self.expected(other))

    def test_a_missing_index_still_counts_the_files(self) -> None:
        self.postlink("stop")
        (self.cache / "index.sqlite").unlink()
        self.assertEqual(self.stats()["cache_entries"], len(self.stored_files()))
        self.assert_heals()

    def test_altered_totals(self) -> None:
        with self.index() as index:
            index.execute("UPDATE totals SET file_bytes = 1 << 50")
        self.link(self.module())
        self.stats()
        self.assert_heals()

    def test_parts_deleted_while_in_use(self) -> None:
        for seed, part in enumerate(["cache", "cache/v1/files", "cache/v1/index.sqlite"], 1):
            path = self.daemon_dir / part
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            with self.subTest(part):
                source = self.bulky_module(seed)
                self.assert_hits(source, self.link(source))
                self.assert_heals()

    def test_an_index_that_someone_else_has_locked(self) -> None:
        self.postlink("stop")
        other = self.module()
        with self.index() as index:
            index.execute("BEGIN IMMEDIATE")
            self.assertEqual(self.link(self.input), self.files)
            self.assertIn(" 0 actions run", (self.daemon_dir / "daemon.log").read_text())
            expected = self.link(other)
        self.assertEqual(self.link(other), expected)
        self.assert_hits(self.input, self.files)

    def test_a_disk_that_takes_no_more(self) -> None:
        source = self.bulky_module(1)
        expected = self.expected(source)
        daemon = self.daemon()
        before = resource.prlimit(daemon, resource.RLIMIT_FSIZE)
        for room in (0, 50_000):
            resource.prlimit(daemon, resource.RLIMIT_FSIZE, (room, before[1]))
            for _ in range(2):
                self.assertEqual(self.link(source), expected)
                self.stats()
            self.assertEqual(self.link(self.input), self.files)
            self.assertEqual(list((self.cache / "incoming").iterdir()), [])
        resource.prlimit(daemon, resource.RLIMIT_FSIZE, before)
        self.assertEqual(self.link(source), expected)
        self.assertEqual(self.daemon(), daemon)
        self.assert_hits(source, expected)
        self.postlink("cache", "verify")


class FullDisk(CacheCase):
    def setUp(self) -> None:
        super().setUp()
        # A file system of 2 MiB, in a namespace that ends with this process.
        mount = (
            f"mount -t tmpfs -o size=2M,mode=700 none {self.new_folder()} && cd $_ && echo && read"
        )
        holder = self.spawn("unshare", "-rm", "bash", "-c", mount, stdin=subprocess.PIPE)
        assert holder.stdout
        if not holder.stdout.readline():
            self.skipTest("this system allows no private mounts")
        self.disk = Path(f"/proc/{holder.pid}/cwd")

    def fill(self) -> None:
        with self.assertRaisesRegex(OSError, "No space left"):
            (self.disk / "filler").write_bytes(bytes(4 << 20))

    def test_under_the_cache(self) -> None:
        self.daemon_dir = self.use_daemon(str(self.disk / "daemon"))
        sources = [self.bulky_module(), self.bulky_module(1), self.module()]
        expected = [self.expected(source) for source in sources]
        self.link(sources[0])
        self.stats()
        for _ in ("in use", "from the start"):
            self.fill()
            self.assertEqual([self.link(source) for source in sources], expected)
            self.postlink("stop")
        self.postlink("start")
        (self.disk / "filler").unlink()
        for source, files in zip(sources, expected, strict=True):
            self.assertEqual(self.link(source), files)
        for source, files in zip(sources, expected, strict=True):
            self.assert_hits(source, files)
        self.postlink("cache", "verify")

    def test_under_the_output(self) -> None:
        self.fill()
        result = self.shim(*LINK_FLAGS, self.module(), cwd=self.disk, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("No space left on device", result.stderr)
        self.assertEqual([path.name for path in self.disk.iterdir()], ["filler"])


class Commands(CacheCase):
    def test_verify_trim_and_clear_while_links_run(self) -> None:
        sources = [self.module(40), *(self.bulky_module(seed) for seed in range(4))]
        expected = [self.expected(source) for source in sources]
        with ThreadPoolExecutor(3) as links, ThreadPoolExecutor(1) as verifier:
            results = [links.submit(self.link, source) for source in sources * 25]

            def verify() -> None:
                while not results[-1].done():
                    self.postlink("cache", "verify")

            verifying = verifier.submit(verify)
            while not results[-1].done():
                self.postlink("cache", "trim", "--size", "300K")
                self.postlink("cache", "clear")
                time.sleep(0.01)
        verifying.result()
        self.assertEqual([result.result() for result in results], expected * 25)
        self.assert_counts(damaged_entries=0)
        self.assertIn("holds 0 entries", self.postlink("cache", "clear").stdout)
        self.assertEqual(self.stored_files(), [])

    def test_trim_keeps_the_newest(self) -> None:
        for seed in range(4):
            expected = self.link(source := self.bulky_module(seed))
            self.stats()
        self.postlink("cache", "trim", "--size", "400K")
        self.assertLessEqual(self.bytes_on_disk(), 400 << 10)
        self.assert_hits(source, expected)

    def test_counters_survive_a_restart_and_a_clear(self) -> None:
        source = self.module()
        for _ in range(2):
            self.link(source)
            self.postlink("stop")
        self.postlink("cache", "clear")
        self.assert_counts(jobs=2, job_hits=1, images_built=3)
        self.assert_counts(jobs=0)

    def test_recompute_and_salt(self) -> None:
        source = self.module()
        expected = self.link(source)
        self.stats()
        for env, built in [
            ({"POSTLINK_RECOMPUTE": "1"}, 3),
            ({}, 0),
            ({"POSTLINK_SALT": "a"}, 3),
            ({"POSTLINK_SALT": "a"}, 0),
            ({"POSTLINK_SALT": "b"}, 3),
        ]:
            self.assertEqual(self.link(source, env=env), expected)
            self.assert_counts(images_built=built)
