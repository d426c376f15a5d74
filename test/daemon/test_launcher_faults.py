"""Faults in mid-link, with the real driver and the real back ends."""

import os
import random
import shutil
import signal
import subprocess
import time

from daemon.case import DaemonCase, Process, children_of, is_running, kill
from support import tools
from support.linking import PER_KERNEL, objects_of

# Does what icpx does when it is interrupted in the moment before it starts clang.
STARTING_DRIVER = """#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void terminate_group(int number) { kill(0, SIGTERM); }
int main(void) {
  signal(SIGINT, terminate_group);
  FILE *file = fopen("driver.pid", "w");
  fprintf(file, "%d", getpid());
  fclose(file);
  for (;;) pause();
}
"""


class LauncherFaults(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.objects = objects_of("demo")
        started = time.monotonic()
        self.finish(self.start("expected"))
        self.span = time.monotonic() - started
        self.program = (self.folder / "expected").read_bytes()

    def start(self, output: str, **settings: str) -> Process:
        command = [tools.POSTLINK, "icpx", "-fsycl", PER_KERNEL, *self.objects, "-o", output]
        return self.spawn(*command, env=settings, start_new_session=True)

    def assert_links(self, **settings: str) -> None:
        self.finish(self.start("app", **settings))
        self.assertEqual((self.folder / "app").read_bytes(), self.program)

    def test_every_surviving_link_is_right(self) -> None:
        chance = random.Random(int(os.environ.get("TEST_SEED", "1")))
        for number in range(int(os.environ.get("TEST_KILL_ROUNDS", "20"))):
            # A killed translator is the one fault that only the toolchain's own run makes up for.
            settings = {"POSTLINK_SALT": str(number), "POSTLINK_FALLBACK": "auto"}
            (self.folder / "app").unlink(missing_ok=True)
            client = self.start("app", **settings)
            victim, delay, choice = chance.choice("cdl"), chance.random(), chance.randrange(12)
            time.sleep(delay * self.span)
            for daemon in self.daemons():
                if victim == "d":
                    kill(daemon)
                elif victim == "c" and (children := children_of(daemon)):
                    kill(children[choice % len(children)])
            if victim == "l":
                kill(-client.pid)
                client.communicate()
                self.assert_links(POSTLINK_SALT=str(number))
            else:
                self.finish(client)
                self.sh("./app")

        self.assertIn("Removed 0 damaged", self.postlink("cache", "verify").stdout)
        self.postlink("stop")
        self.assert_links(POSTLINK_RECOMPUTE="1")
        self.wait_until(lambda: not list(self.temporaries.iterdir()))

    def test_an_interrupt_leaves_no_file(self) -> None:
        client = self.start("app", POSTLINK_RECOMPUTE="1")
        self.wait_until(lambda: list(self.temporaries.glob("*/*")))
        kill(-client.pid, signal.SIGINT)
        self.assertEqual(client.wait(30), -signal.SIGINT)
        self.wait_until(lambda: not list(self.temporaries.iterdir()))
        self.assert_links()

    def test_an_interrupt_spares_the_rest_of_the_build(self) -> None:
        driver = self.write("starting/llvm-foreach", "").with_name("icpx")
        self.sh("cc", self.write("driver.c", STARTING_DRIVER), "-o", driver)
        noted = self.write("driver.pid", "")
        other_job = self.spawn("cat", stdin=subprocess.PIPE, process_group=0)
        client = self.spawn(
            tools.POSTLINK, driver, "-fsycl", *self.objects, process_group=other_job.pid
        )
        self.wait_until(noted.read_text)
        client.send_signal(signal.SIGINT)
        self.assertEqual(client.wait(30), -signal.SIGINT)
        self.wait_until(lambda: not is_running(int(noted.read_text())))
        self.finish(other_job)

    def test_a_damaged_and_a_deleted_cache(self) -> None:
        self.postlink("stop")
        for path in self.cache.rglob("*"):
            if path.is_file():
                os.truncate(path, path.stat().st_size // 2)
        self.assert_links()
        shutil.rmtree(self.daemon_dir, ignore_errors=True)
        self.assert_links()

    def test_a_cache_that_holds_less_than_the_link(self) -> None:
        self.use_daemon("tiny")
        for _ in range(2):
            self.assert_links(POSTLINK_MAX_SIZE="4K")
            self.postlink("cache", "trim")
