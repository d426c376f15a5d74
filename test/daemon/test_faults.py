"""Processes that crash, hang or are killed."""

import os
import random
import shutil
import signal
import time
import unittest

from daemon.case import DaemonCase, children_of, is_running, kill
from support.case import files_in

# Misbehaves once for each line of `faults`, and is the real worker after that.
WORKER = """#!/bin/sh
echo $$ >> "{folder}/starts"
fault=$(sed -n "$(wc -l < "{folder}/starts")p" "{folder}/faults")
eval "$fault"
exec "{folder}/installed/real-worker"
"""
CRASH = "kill -SEGV $$"
HANG = "exec sleep 600"
BABBLE = "echo this is no message of the protocol >&0; exec sleep 600"


class Workers(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.input = self.module()
        self.files = self.expected(self.input)
        programs = self.install()
        (programs / "postlink-worker").rename(programs / "real-worker")
        self.write_script("installed/postlink-worker", WORKER.format(folder=self.folder))
        self.write("starts", "")
        self.env["POSTLINK_JOBS"] = "1"

    def plan(self, *faults: str) -> None:
        self.write("faults", "".join(f"{fault}\n" for fault in faults))

    def started(self) -> list[int]:
        return [int(line) for line in (self.folder / "starts").read_text().split()]

    def test_a_crash_costs_one_retry(self) -> None:
        self.plan(CRASH)
        self.assertEqual(self.link(self.input), self.files)
        self.assert_counts(worker_crashes=1, fallbacks=0)

    def test_a_worker_that_died_while_idle_costs_no_retry(self) -> None:
        self.plan("", CRASH)
        self.link(self.module(value=100))
        kill(self.started()[0])
        self.wait_until(lambda: not is_running(self.started()[0]))
        self.assertEqual(self.link(self.input), self.files)
        self.assert_counts(worker_crashes=1)

    def test_a_garbled_answer_costs_one_retry(self) -> None:
        self.plan(BABBLE)
        self.assertEqual(self.link(self.input), self.files)
        self.assert_counts(worker_crashes=1)

    def test_a_second_crash_fails_only_that_link(self) -> None:
        self.plan(CRASH, CRASH)
        message = self.failed_link(self.input).stderr
        self.assertIn("Segmentation fault", message)
        self.assertIn(str(self.input), message)
        daemon = self.daemon()
        self.assertEqual(self.link(self.input), self.files)
        self.assertEqual(self.daemon(), daemon)
        self.assert_counts(worker_crashes=2)

    def check_fallback(self, fault: str) -> None:
        self.plan(fault, fault)
        files = self.link(self.input, env={"POSTLINK_FALLBACK": "auto"})
        self.assertEqual(files.keys(), self.files.keys())
        self.assertEqual(files["x_0.sym"], self.files["x_0.sym"])
        self.assert_counts(worker_crashes=2, fallbacks_worker_crash=1)
        self.assertEqual([is_running(worker) for worker in self.started()], [False, False])

    def test_a_second_crash_falls_back(self) -> None:
        self.check_fallback(CRASH)

    def test_a_second_hang_falls_back(self) -> None:
        self.env["POSTLINK_WORKER_TIMEOUT"] = "1"
        self.check_fallback(HANG)

    def test_an_interrupt_kills_the_busy_worker(self) -> None:
        self.plan(HANG)
        client, _ = self.start_link(self.input)
        self.wait_until(self.started)
        client.send_signal(signal.SIGINT)
        self.wait_until(lambda: not is_running(self.started()[0]))
        self.assertEqual(self.link(self.input), self.files)
        self.assert_counts(worker_crashes=0)


class Daemons(DaemonCase):
    def test_a_job_moves_to_the_next_daemon(self) -> None:
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        kill(self.daemon())
        self.wait_until(lambda: len(self.tool_runs()) == 2)
        self.release()
        self.finish(client)
        self.assertEqual((self.folder / "a.spv").read_text(), "image")

    def test_a_killed_daemons_tools_end_and_the_next_removes_their_folders(self) -> None:
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        (abandoned,) = self.temporaries.iterdir()
        kill(self.daemon())
        self.wait_until(lambda: not is_running(self.tool_runs()[0]) and not abandoned.exists())
        self.release()
        self.finish(client)
        self.assertEqual(list(self.temporaries.iterdir()), [])

    def test_a_new_daemon_leaves_the_folders_of_a_running_one(self) -> None:
        self.hold_translations()
        first = self.start_translation("first", "a.spv")
        self.wait_until(self.tool_runs)
        (in_use,) = self.temporaries.iterdir()
        abandoned = in_use.with_name(in_use.name + "-abandoned")
        abandoned.mkdir()
        self.use_daemon("second")
        second = self.start_translation("second", "b.spv")
        self.wait_until(lambda: len(self.tool_runs()) == 2 and not abandoned.exists())
        self.release()
        self.finish(first)
        self.finish(second)
        self.assertEqual(len(self.tool_runs()), 2)


@unittest.skipUnless(os.environ.get("TEST_SLOW"), "waits for real time limits; set TEST_SLOW=1")
class Frozen(DaemonCase):
    def freeze(self, process: int) -> None:
        kill(process, signal.SIGSTOP)
        self.addCleanup(kill, process, signal.SIGCONT)

    def test_a_frozen_daemon_does_not_hang_a_link(self) -> None:
        self.postlink("start")
        self.freeze(self.daemon())
        self.assertIn("x_2.bc", self.link(self.module(), env={"POSTLINK_FALLBACK": "auto"}))
        kill(self.daemon(), signal.SIGCONT)
        self.assert_counts(fallbacks_daemon_unavailable=1)

    def test_a_suspended_client_is_dropped_and_finishes_when_resumed(self) -> None:
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        self.freeze(client.pid)
        self.wait_until(lambda: not is_running(self.tool_runs()[0]), seconds=200)
        self.release()
        client.send_signal(signal.SIGCONT)
        self.finish(client)
        self.assertEqual((self.folder / "a.spv").read_text(), "image")


class RandomKills(DaemonCase):
    def test_every_surviving_link_is_right(self) -> None:
        rounds = int(os.environ.get("TEST_KILL_ROUNDS", "20"))
        chance = random.Random(int(os.environ.get("TEST_SEED", "1")))
        modules = [self.module(60, value) for value in (1, 1000)]
        modules.append(self.bulky_module())
        expected = {module: self.expected(module) for module in modules}
        started = time.monotonic()
        for module in modules:
            self.link(module)
        span = time.monotonic() - started

        for number in range(rounds):
            # Most rounds have new work to do, and the others read what a killed daemon wrote.
            env = {"POSTLINK_SALT": str(number - chance.choice([0, 0, 1]))}
            links = [(module, *self.start_link(module, env=env)) for module in modules]
            victim, delay, choice = chance.choice("wdc"), chance.random(), chance.randrange(6)
            time.sleep(delay * span)
            doomed = links[choice % len(links)][1] if victim == "c" else None
            if doomed:
                doomed.kill()
            for daemon in self.daemons():
                if victim == "d":
                    kill(daemon)
                elif victim == "w" and (workers := children_of(daemon)):
                    kill(workers[choice % len(workers)])

            for module, client, out in links:
                if client is doomed:
                    client.communicate()
                else:
                    self.finish(client)
                files = files_in(out)
                shutil.rmtree(out)
                if client is doomed and "x.table" not in files:
                    self.assertLessEqual(files.items(), expected[module].items(), number)
                else:
                    self.assertEqual(files, expected[module], f"round {number}")

        self.assertIn("Removed 0 damaged", self.postlink("cache", "verify").stdout)
        self.assert_counts(damaged_entries=0)
        self.postlink("cache", "clear")
        self.assertEqual(list((self.cache / "files").iterdir()), [])
