"""A relink runs on predictions, and must end as if it had waited for the real answers."""

import os
import re
import signal
import subprocess
import tempfile
from pathlib import Path

from support import tools
from support.images import images_in
from support.linking import NO_SPLIT, PER_KERNEL, LinkCase, objects_of
from support.tools import Result

NOISY = "-Wl,--trace-symbol=main,-z,no-such-keyword"


class Plans(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        self.objects = objects_of("demo")
        self.env["ICPXCFG"] = str(self.write("icpx.cfg", ""))

    def configure(self, flags: str) -> None:
        """Changes the plan without changing the command."""
        self.write("icpx.cfg", flags)

    def test_the_linkers_messages_come_once_and_on_their_streams(self) -> None:
        stock = self.stock(NOISY, *self.objects)
        self.assertIn("no-such-keyword", stock.stderr)
        first = self.launch(NOISY, *self.objects)
        self.assertIn("definition of main", first.stdout + first.stderr)
        for flags in ("", PER_KERNEL):
            self.configure(flags)
            again = self.launch(NOISY, *self.objects)
            self.assertEqual((again.stdout, again.stderr), (first.stdout, first.stderr))

    def test_a_changed_plan_is_followed(self) -> None:
        self.launch(*self.objects)
        for flags in (NO_SPLIT, "", "", "-Wl,-rpath,own-run-path"):
            self.configure(flags)
            self.assert_links_like_stock(*self.objects)
        self.assertIn(b"own-run-path", (self.folder / "ours").read_bytes())

    def test_a_link_that_the_driver_now_rejects_leaves_no_new_program(self) -> None:
        self.launch(*self.objects)
        (self.folder / "ours").unlink()
        self.configure("--no-such-flag")
        result = self.launch(*self.objects, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(result.stderr.count("--no-such-flag"), 1)
        self.assertFalse((self.folder / "ours").exists())

    def test_a_failing_relink_reports_once(self) -> None:
        for _ in ("asked", "remembered"):
            result = self.launch(*self.objects[1:], check=False)
            self.assertEqual(result.returncode, 1)
            self.assertEqual(result.stderr.count("undefined reference to `main'"), 1)

    def test_a_damaged_plan_is_not_run(self) -> None:
        self.launch(*self.objects)
        expected = images_in(self.folder / "ours")
        (path,) = (self.daemon_dir / "hints").iterdir()
        stored = path.read_bytes()
        for damaged in (b"", stored[:-9], stored[:-9] + bytes(9)):
            path.write_bytes(damaged)
            self.launch(*self.objects)
            self.assertEqual(images_in(self.folder / "ours"), expected)


class UsedMembers(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        sources = [
            self.write(f"{name}.cpp", f"""#include <sycl/sycl.hpp>
                SYCL_EXTERNAL int nowhere();
                void {name}() {{ sycl::queue().single_task<class {name}K>([] {{ {body} }}); }}""")
            for name, body in (("first", ""), ("second", ""), ("broken", "nowhere();"))
        ]  # fmt: skip
        self.sh("ar", "rcs", "libparts.a", *tools.compile_objects(sources, ["-fsycl", "-O2"]))
        self.arguments = ["main.o", "libparts.a"]

    def link_calling(self, *names: str, check: bool = True) -> tuple[Result, int]:
        """Also gives the number of host links."""
        calls = "".join(f"void {name}(); {name}();" for name in names)
        self.sh(
            "c++",
            "-c",
            self.write("main.cpp", f"int nowhere() {{ return 0; }} int main() {{ {calls} }}"),
        )
        # The dynamic loader writes one file for each process.
        logs = Path(tempfile.mkdtemp(dir=self.folder))
        result = self.postlink(
            "icpx", "-fsycl", *self.arguments, "-o", "ours", check=check,
            env={"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(logs / "log")},
        )  # fmt: skip
        pattern = re.compile(r"transferring control: \S*\bld$", re.MULTILINE)
        return result, sum(len(pattern.findall(log.read_text())) for log in logs.iterdir())

    def test_the_host_is_linked_once_while_the_members_stay_the_same(self) -> None:
        for names, host_links in [
            (["first"], 2),
            (["first", "first"], 1),
            (["first", "second"], 2),
            (["second", "first"], 1),
            (["second"], 2),
        ]:
            self.assertEqual(self.link_calling(*names)[1], host_links, names)
            self.stock(*self.arguments)
            images = self.assert_same_images("ours", "stock")
            self.assertEqual(sum(len(image.entries) for image in images), len(set(names)))
            self.sh("./ours")

    def test_only_the_members_that_are_used_now_give_warnings(self) -> None:
        for name, warnings in (("broken", 1), ("broken", 1), ("first", 0), ("broken", 1)):
            result, _ = self.link_calling(name)
            self.assertEqual(result.stderr.count("Undefined function"), warnings, name)

    def test_a_failing_host_link_reports_once(self) -> None:
        self.link_calling("first")
        result, _ = self.link_calling("second", "absent", check=False)
        self.assertEqual(result.stderr.count("undefined reference to `absent()'"), 1)
        self.assertFalse((self.folder / "ours").exists())


# Blocks after a host link, so that a signal arrives before the validation.
PAUSE_AFTER_LINK = """#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
__attribute__((destructor)) static void pause_after_link(void) {
  if (strcmp(program_invocation_short_name, "ld") == 0) {
    close(creat("linked", 0600));
    pause();
  }
}
"""


class Staging(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        self.sh("ar", "rcs", "libparts.a", *map(self.compile_kernel, ("first", "second")))
        self.arguments = [self.compile_main("first"), "libparts.a"]

    def test_a_signal_before_the_validation_leaves_the_previous_output(self) -> None:
        source = self.write("pause.c", PAUSE_AFTER_LINK)
        self.sh("cc", "-shared", "-fPIC", source, "-o", "pause.so")
        self.launch(*self.arguments)
        previous = (self.folder / "ours").read_bytes()
        self.compile_main("second")
        for number in (signal.SIGTERM, signal.SIGKILL):
            with subprocess.Popen(
                [tools.POSTLINK, "icpx", "-fsycl", *self.arguments, "-o", "ours"],
                env=self.env | {"LD_PRELOAD": str(self.folder / "pause.so")},
                cwd=self.folder,
                start_new_session=True,
            ) as client:
                try:
                    self.wait_until((self.folder / "linked").exists)
                finally:
                    os.killpg(client.pid, number)
            (self.folder / "linked").unlink()
            self.assertTrue((self.folder / "ours").read_bytes() == previous, number)
        self.launch(*self.arguments)
        self.assertEqual(self.get_kernel_names("ours"), {"second"})

    def test_a_linker_script_gets_the_real_output_and_the_right_kernels(self) -> None:
        self.write_script(
            "linker",
            '#!/bin/sh\nld "$@" || exit\ncase " $* " in *" -o ours "*) cp ours copy ;; esac\n',
        )
        for name in ("first", "first", "second"):
            self.compile_main(name)
            self.launch(*self.arguments, f"--ld-path={self.folder}/linker")
            self.assertEqual(self.get_kernel_names("copy"), {name})
            (self.folder / "copy").unlink()

    def test_a_staged_output_equals_a_direct_one(self) -> None:
        self.write("versions", "V1 { global: *; };")
        for flags in ([], ["-fuse-ld=lld", "-shared", "-Wl,--version-script=versions"]):
            outputs = []
            for _ in ("direct", "predicted"):
                self.launch("-Wl,--build-id", "first.o", *(flags or ["main.o"]))
                output = self.folder / "ours"
                outputs.append((output.read_bytes(), output.stat().st_mode))
            self.assertTrue(outputs[0] == outputs[1], flags)

    def test_a_link_map_names_the_real_output(self) -> None:
        for _ in ("direct", "predicted"):
            self.launch(*self.arguments, "-Wl,-Map=map")
            self.assertIn("OUTPUT(ours ", (self.folder / "map").read_text())
