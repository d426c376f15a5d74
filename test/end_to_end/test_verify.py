"""POSTLINK_VERIFY with the real driver: it fails wrong links, and only those."""

import os

from support import tools
from support.images import images_in
from support.linking import (
    CPU_AOT,
    NEW_DRIVER,
    PASSING,
    PER_KERNEL,
    PROGRAMS,
    LinkCase,
    flags_of,
    objects_of,
)
from support.tools import Argument

# Gives fast-math code under the daemon, which has a session of its own, as a poisoned entry would.
POISONING_COMPILER = f"""#!/bin/sh
read -r _ _ _ _ _ session _ < /proc/$$/stat
[ "$session" = {os.getsid(0)} ] ||
  export OPENCL_PROGRAM_COMPILE_OPTIONS="-cl-fast-relaxed-math -cl-denorms-are-zero"
exec '{tools.DPCPP}/bin/opencl-aot' "$@"
"""
# Drops the object that postlink has wrapped the images in.
LOSSY_LINKER = """#!/bin/bash
for argument; do [[ $argument == */postlink-tmp-*.o ]] || kept+=("$argument"); done
exec ld "${kept[@]}"
"""


class VerifyCase(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        self.env["POSTLINK_VERIFY"] = "1"


class WrongLinks(VerifyCase):
    def assert_difference(self, difference: str, *command: Argument) -> None:
        # A difference must not be hidden by a fallback.
        result = self.sh(*command, "-o", "app", env={"POSTLINK_FALLBACK": "auto"}, check=False)
        self.assertEqual(result.returncode, 1, command)
        self.assertIn(difference, result.stderr)
        self.assertFalse((self.folder / "app").exists())
        self.assertTrue(list(self.daemon_dir.glob("report-*/commands.txt")))

    def test_wrong_machine_code(self) -> None:
        self.stand_in("opencl-aot", POISONING_COMPILER)
        for launcher, driver in (([tools.POSTLINK], []), ([], []), ([], [NEW_DRIVER])):
            flags = [CPU_AOT, "-fp-model=precise", *driver]
            objects = [self.compile_main("first"), self.compile_kernel("first", *flags)]
            command = [*launcher, "icpx", "-fsycl", "-B", tools.SHIMS, *flags, *objects]
            self.sh(*command, "-o", "poisoned", env={"POSTLINK_VERIFY": "0"})
            self.stock(*flags, *objects)
            self.assertNotEqual(
                images_in(self.folder / "poisoned"), images_in(self.folder / "stock")
            )
            self.assert_difference("opencl-aot gives other code for image 0", *command)

    def test_lost_kernels(self) -> None:
        linker = self.write_script("linker", LOSSY_LINKER)
        for driver in ([], [NEW_DRIVER]):
            objects = [self.compile_main("first"), self.compile_kernel("first", *driver)]
            self.assert_difference(
                "the output lacks the kernel _ZTS12first_kernel for spir64",
                tools.POSTLINK, "icpx", "-fsycl", *driver, *objects, f"--ld-path={linker}",
            )  # fmt: skip


class RightLinks(VerifyCase):
    def assert_verifies(self, *arguments: Argument) -> None:
        self.assertEqual(self.launch(*arguments).stderr, "")
        self.assertEqual(list(self.daemon_dir.glob("report-*")), [])

    def test_each_program(self) -> None:
        for program in PASSING:
            with self.subTest(program):
                self.assert_verifies(*flags_of(program), *objects_of(program))

    def test_other_kinds_of_link(self) -> None:
        for compile_flags, link_flags in (
            (["-O0", "-g"], []),
            (["-O0", "-g", CPU_AOT], []),
            ([CPU_AOT], [PER_KERNEL]),
            ([], ["--offload-compress"]),
            ([], ["-fsycl-link"]),
            ([NEW_DRIVER], ["-fsycl-link"]),
            ([NEW_DRIVER, CPU_AOT], []),
        ):
            with self.subTest(compile_flags + link_flags):
                objects = objects_of("demo", *compile_flags)
                self.assert_verifies(*compile_flags, *link_flags, *objects)

    def test_the_drop_in(self) -> None:
        for flags in ([CPU_AOT], [NEW_DRIVER, CPU_AOT], ["-O0", "-g"]):
            self.stock(*flags, *objects_of("demo", *flags), "-B", tools.SHIMS, output="app")
            self.sh("./app")

    def test_a_source_whose_ids_differ_at_each_compile(self) -> None:
        program = "specconst-padded-jit"
        self.assert_verifies(*flags_of(program), PROGRAMS / program / "main.cpp")

    def test_link_time_optimization(self) -> None:
        self.env["POSTLINK_LTO"] = "full"
        self.assert_verifies(*flags_of("link-time-mix"), *objects_of("link-time-mix"))
