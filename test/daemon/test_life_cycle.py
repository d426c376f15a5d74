"""How the daemon starts, what it holds and when it ends."""

import fcntl
import os
import shutil
import signal
import stat
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from daemon.case import LINK_FLAGS, DaemonCase, children_of, is_running, kill
from support import tools
from support.case import files_in

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


class Starting(DaemonCase):
    def test_64_racing_clients_get_one_daemon(self) -> None:
        module = self.module()
        expected = self.expected(module)
        for process, out in [self.start_link(module) for _ in range(64)]:
            self.finish(process)
            self.assertEqual(files_in(out), expected)
        self.assertEqual(len(self.daemons()), 1)
        self.assertEqual((self.daemon_dir / "daemon.log").read_text().count(" serves "), 1)
        self.assert_counts(jobs=64, images_built=3)

    def test_a_stale_socket(self) -> None:
        module = self.module()
        expected = self.link(module)
        first = self.daemon()
        workers = children_of(first)
        self.assertTrue(workers)
        kill(first)
        self.wait_until(lambda: not any(map(is_running, [first, *workers])))
        self.assertTrue((self.daemon_dir / "socket").is_socket())
        self.assertEqual(self.link(module), expected)

    def test_a_file_in_the_place_of_the_socket(self) -> None:
        self.write("daemon/socket", "left by a copy of the folder")
        module = self.module()
        self.assertEqual(self.link(module), self.expected(module))

    def test_a_client_of_another_build_replaces_the_daemon(self) -> None:
        module = self.module()
        expected = self.link(module)
        self.install_other_build()
        for shims in (self.shims, tools.SHIMS):
            self.shims, before = shims, self.daemon()
            self.assertEqual(self.link(module), expected)
            self.wait_until(lambda before=before: not is_running(before))
        self.assert_counts(images_built=6, job_hits=1)

    def test_a_very_long_folder_name(self) -> None:
        self.daemon_dir = self.use_daemon("/".join(["long name " * 20] * 10))
        module = self.module()
        self.assert_hits(module, self.link(module))

    def test_a_home_that_cannot_be_written(self) -> None:
        module, out = self.module(), self.new_folder()
        expected = self.expected(module)
        programs = self.install()
        (self.folder / "home").mkdir(0o555)
        for folder, mode in ((self.folder, 0o755), (self.temporaries, 0o1777), (out, 0o777)):
            folder.chmod(mode)
        user = NOBODY if os.geteuid() == 0 else {}
        env = {"HOME": str(self.folder / "home"), "POSTLINK_DIR": ""}
        self.env.pop("XDG_CACHE_HOME", None)
        self.addCleanup(self.sh, programs / "postlink", "stop", env=env, **user)
        self.sh(programs / "sycl-post-link", *LINK_FLAGS, module, cwd=out, env=env, **user)
        self.assertEqual(files_in(out), expected)
        self.assertEqual(len(list(self.temporaries.glob("postlink-*/socket"))), 1)

    def test_a_failed_start_is_reported_even_if_children_are_ignored(self) -> None:
        self.install()
        self.write_script(
            "installed/postlinkd", "#!/bin/sh\necho 'a library is missing' >&2\nexit 1"
        )
        result = self.failed_link(
            self.module(),
            preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
            timeout=15,
        )
        self.assertIn("the daemon did not start: a library is missing", result.stderr)

    def test_a_daemon_that_is_killed_as_it_starts(self) -> None:
        module = self.module()
        expected = self.expected(module)
        daemon = self.install() / "postlinkd"
        daemon.rename(self.folder / "real")
        self.write_script(
            "installed/postlinkd", f'#!/bin/sh\nmv "{self.folder}/real" "$0"\nkill -9 $$'
        )
        self.assertEqual(self.link(module), expected)


class Privacy(DaemonCase):
    def test_nothing_is_open_to_others_whatever_the_umask(self) -> None:
        self.daemon_dir.mkdir(0o755)
        self.link(self.module(), umask=0)
        self.stats()
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in self.daemon_dir.iterdir()}
        self.assertLessEqual({"socket", "cache"}, modes.keys())
        self.assertEqual({name: oct(mode) for name, mode in modes.items() if mode & 0o077}, {})

    def test_a_new_folder_is_private(self) -> None:
        self.postlink("start", umask=0)
        self.assertEqual(stat.S_IMODE(self.daemon_dir.stat().st_mode), 0o700)

    def test_a_folder_that_everyone_may_write_is_refused(self) -> None:
        self.daemon_dir.mkdir()
        self.daemon_dir.chmod(0o777)
        self.assertIn("every user may write", self.failed_link(self.module()).stderr)
        self.assertEqual(list(self.daemon_dir.iterdir()), [])

    @unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
    def test_another_user_is_not_served(self) -> None:
        programs = self.install()
        self.folder.chmod(0o755)
        self.daemon_dir.mkdir(0o755)
        self.postlink("start")
        result = self.sh(programs / "postlink", "stats", check=False, **NOBODY)
        self.assertEqual(result.returncode, 1)
        self.assertIn("belongs to another user", result.stderr)


class Builds(DaemonCase):
    def test_the_daemon_holds_no_pipe_or_lock_of_its_first_client(self) -> None:
        reader, writer = os.pipe2(os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.link(self.module(), pass_fds=[writer, lock.fileno()])
        os.close(writer)
        self.assertEqual(os.read(reader, 1), b"")
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self.assertEqual(os.getsid(self.daemon()), self.daemon())

    def test_make_and_ninja_return(self) -> None:
        module = self.module()
        command = f"{self.shims}/sycl-post-link -split=kernel -symbols {module} -o"
        self.write("Makefile", f"all: a.table b.table\n%.table:\n\t+{command} $@\n")
        self.write(
            "build.ninja",
            f"rule link\n command = {command} $out\nbuild c.table: link\nbuild d.table: link\n",
        )
        for tool in ("make", "ninja"):
            self.sh(tool, "-j2", timeout=60)
            self.assertTrue(is_running(self.daemon()))
            self.postlink("stop")
        self.assertEqual(len(list(self.folder.glob("*.table"))), 4)

    def test_a_client_with_closed_standard_streams(self) -> None:
        module = self.module()
        self.assertEqual(
            self.link(module, preexec_fn=lambda: os.closerange(0, 3)), self.expected(module)
        )
        with (self.daemon_dir / "daemon.lock").open() as lock, self.assertRaises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Sharing(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.hold_translations()

    def test_identical_requests_run_once(self) -> None:
        clients = [self.start_translation("same", f"{n}.spv") for n in range(4)]
        self.wait_for_jobs(4)
        self.release()
        for number, client in enumerate(clients):
            self.finish(client)
            self.assertEqual((self.folder / f"{number}.spv").read_text(), "same")
        self.assertEqual(len(self.tool_runs()), 1)

    def test_an_interrupt_stops_the_work_and_removes_its_files(self) -> None:
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        self.assertEqual(len(list(self.temporaries.iterdir())), 1)
        client.send_signal(signal.SIGINT)
        self.assertEqual(client.wait(30), -signal.SIGINT)
        self.wait_until(lambda: not is_running(self.tool_runs()[0]))
        self.wait_until(lambda: not list(self.temporaries.iterdir()))
        self.assertFalse((self.folder / "a.spv").exists())

    def test_an_interrupt_spares_work_that_another_client_waits_for(self) -> None:
        first = self.start_translation("same", "a.spv")
        self.wait_until(self.tool_runs)
        second = self.start_translation("same", "b.spv")
        log = self.daemon_dir / "daemon.log"
        self.wait_for_jobs(2)
        # A job is counted a moment before it joins the work.
        time.sleep(0.5)
        first.send_signal(signal.SIGINT)
        self.wait_until(lambda: "the client has disconnected" in log.read_text())
        self.release()
        self.finish(second)
        self.assertEqual((self.folder / "b.spv").read_text(), "same")
        self.assertEqual(len(self.tool_runs()), 1)


class Ending(DaemonCase):
    def test_it_exits_when_idle_but_not_while_it_works(self) -> None:
        self.env["POSTLINK_IDLE_TIMEOUT"] = "1"
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        daemon = self.daemon()
        time.sleep(2.5)
        self.assertNotIn("stopping", (self.daemon_dir / "daemon.log").read_text())
        self.release()
        self.finish(client)
        self.wait_until(lambda: not is_running(daemon))
        self.assertFalse((self.daemon_dir / "socket").exists())

    def test_stop_lets_running_jobs_finish(self) -> None:
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        stopper = self.spawn(tools.POSTLINK, "stop")
        self.wait_until(lambda: "stopping" in (self.daemon_dir / "daemon.log").read_text())
        time.sleep(1.5)
        self.release()
        self.finish(client)
        self.finish(stopper)
        self.assertEqual(len(self.tool_runs()), 1)

    def test_links_that_meet_a_stopping_daemon(self) -> None:
        module = self.module()
        expected = self.expected(module)
        with ThreadPoolExecutor(3) as pool:
            links = [pool.submit(self.link, module) for _ in range(150)]
            while not links[-1].done():
                self.postlink("stop")
                time.sleep(0.15)
        for link in links:
            self.assertEqual(link.result(), expected)

    def test_a_link_straight_after_a_busy_daemon_has_stopped(self) -> None:
        self.env["POSTLINK_RECOMPUTE"] = "1"
        module = self.bulky_module(size=2_000_000)
        expected = self.link(module)
        for _ in range(3):
            kill(self.daemon(), signal.SIGTERM)
            self.wait_until(lambda: not (self.daemon_dir / "socket").exists())
            self.assertEqual(self.link(module), expected)
            self.wait_until(lambda: len(self.daemons()) == 1)

    def test_a_daemon_that_is_not_to_last(self) -> None:
        self.env["POSTLINK_LASTING_DAEMON"] = "false"
        module = self.module()
        self.assertEqual(self.link(module), self.link(module))
        self.wait_until(lambda: not self.daemons())
        self.assert_counts(jobs=2, job_hits=1)

    def test_such_a_daemon_ends_with_a_client_that_is_killed(self) -> None:
        self.env["POSTLINK_LASTING_DAEMON"] = "false"
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        processes = [self.daemon(), *self.tool_runs()]
        client.kill()
        self.wait_until(lambda: not any(map(is_running, processes)))

    def test_such_a_daemon_serves_other_links_after_its_own(self) -> None:
        self.env["POSTLINK_LASTING_DAEMON"] = "false"
        self.hold_translations()
        owner = self.start_translation("first", "a.spv")
        self.wait_until(self.tool_runs)
        guest = self.start_translation("second", "b.spv")
        self.wait_until(lambda: len(self.tool_runs()) == 2)
        daemon = self.daemon()
        self.write(f"go-{self.tool_runs()[0]}", "")
        self.finish(owner)
        self.link(self.module())
        self.assertEqual(self.daemon(), daemon)
        self.release()
        self.finish(guest)
        self.wait_until(lambda: not self.daemons())

    def test_the_folder_is_deleted_in_mid_job(self) -> None:
        self.hold_translations()
        client = self.start_translation("image", "a.spv")
        self.wait_until(self.tool_runs)
        first = self.daemon()
        self.stats()
        shutil.rmtree(self.daemon_dir)
        module = self.module()
        expected = self.link(module)
        self.release()
        self.finish(client)
        self.assertEqual((self.folder / "a.spv").read_text(), "image")
        self.wait_until(lambda: not is_running(first))
        self.assert_hits(module, expected)
        self.assertEqual(Path((self.folder / "workplace").read_text()).parent, self.temporaries)
