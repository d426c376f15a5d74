"""Whatever the driver or a wrapper does without postlink, it does through the launcher."""

import itertools
import re
import shutil

from support import tools
from support.images import images_in
from support.linking import CPU_AOT, NEW_DRIVER, LinkCase
from support.tools import Argument, Result

SITE_WRAPPER = f"""#!/bin/sh
export LD_RUN_PATH=/opt/site/lib CL_CONFIG_CPU_TARGET_ARCH=corei7
'{tools.ICPX}' "$@" || exit
while [ $# -gt 1 ]; do [ "$1" = -o ] && strip "$2"; shift; done
exit 0
"""


def remove_random_names(text: str) -> str:
    return re.sub(r"-[0-9a-f]{6,}", "", text)


class DriverCase(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        self.objects = [self.compile_main("first"), self.compile_kernel("first")]

    def run_both(self, *arguments: Argument, **variables: str) -> tuple[Result, Result]:
        """The results of the launcher and of the stock driver."""
        command = ["icpx", "-fsycl", *arguments, "-o", "app"]
        stock = self.sh(*command, env=variables, check=False)
        return self.postlink(*command, env=variables, check=False), stock


class Detection(DriverCase):
    def assert_cached(self, *command: Argument, **variables: str) -> None:
        self.postlink(*command, *self.objects, "-o", "app", env=variables)
        self.assertEqual(self.get_kernel_names("app"), {"first"})
        (self.folder / "app").unlink()
        counts = self.stats()
        self.assertGreater(counts["images_built"] + counts["images_reused"], 0, command)
        self.assertEqual(counts["fallbacks"], 0, command)

    def test_however_the_flag_arrives(self) -> None:
        configuration = self.write("sycl.cfg", "-fsycl")
        self.assert_cached("icpx", f"--config={configuration}")
        self.assert_cached("icpx", ICPXCFG=str(configuration))
        self.assert_cached("icpx", __INTEL_PRE_CFLAGS="-fsycl")
        self.assert_cached("icpx", CCC_OVERRIDE_OPTIONS="#+-fsycl")
        self.assert_cached("dpcpp")
        self.assert_cached(self.write_script("sycl-c++", '#!/bin/sh\nexec icpx -fsycl "$@"\n'))
        self.assert_cached("sh", "-c", 'icpx -fsycl "$@"', "sh")

    def test_a_value_that_looks_like_a_compile_flag(self) -> None:
        for value in ("-E", "-S"):
            self.assert_cached("icpx", "-fsycl", "-Xlinker", value)

    def test_a_link_without_device_code_starts_no_daemon(self) -> None:
        self.postlink("icpx", self.compile_main(), "-o", "app")
        self.sh("./app")
        self.assertFalse((self.daemon_dir / "daemon.log").exists())

    def test_a_wrapper_that_hides_the_shims_is_counted(self) -> None:
        wrapper = self.write_script("wrapper", '#!/bin/sh\nCOMPILER_PATH= icpx -fsycl "$@"\n')
        self.postlink(wrapper, *self.objects, "-o", "app", env={"POSTLINK_FALLBACK": "auto"})
        self.assert_counts(jobs=0, fallbacks_unknown_job=1)

    def test_a_users_own_tool_is_run_and_counted(self) -> None:
        self.write_script(
            "own/sycl-post-link",
            f'#!/bin/sh\ntouch was-run\nexec {tools.DPCPP_TOOLS}/sycl-post-link "$@"\n',
        )
        self.env["POSTLINK_FALLBACK"] = "auto"
        self.launch("-B", "own", *self.objects)
        self.assertTrue((self.folder / "was-run").exists())
        self.assert_counts(fallbacks_unknown_job=1)


class Wrappers(DriverCase):
    def test_its_variables_and_later_steps_take_effect_and_the_link_is_cached(self) -> None:
        self.use_translator()
        wrapper = self.write_script("bin/icpx", SITE_WRAPPER)
        for driver in ([], [NEW_DRIVER]):
            arguments = ["-fsycl", CPU_AOT, *driver, "main.o"]
            arguments.append(self.compile_kernel("first", CPU_AOT, *driver))
            self.sh(wrapper, *arguments, "-o", "stock")
            expected = (self.folder / "stock").read_bytes()
            self.assertIn(b"/opt/site/lib", expected)
            self.assertNotIn(".symtab", self.sh("readelf", "-S", "stock").stdout)
            for _ in ("cold", "cached"):
                self.stats()
                self.postlink(wrapper, *arguments, "-o", "ours")
                self.assertTrue((self.folder / "ours").read_bytes() == expected, driver)
            self.assert_counts(tool_runs=0, tool_hits=2, fallbacks=0)

    def test_the_users_own_linker_is_still_found(self) -> None:
        wrapper = self.write_script("wrapper", '#!/bin/sh\nexec icpx -fsycl "$@"\n')
        self.write_script("own/ld", '#!/bin/sh\necho own linker\nexec /usr/bin/ld "$@"\n')
        for flags, variables in ((["-B", "own"], {}), ([], {"COMPILER_PATH": "own"})):
            result = self.postlink(wrapper, *flags, *self.objects, env=variables)
            self.assertEqual(result.stdout, "own linker\n")
            self.assertEqual(len(images_in(self.folder / "a.out")), 1)

    def test_its_exit_code_and_signal_are_passed_on(self) -> None:
        for script, expected in (("exit 9", 9), ("kill -USR1 $$", -10)):
            wrapper = self.write_script("wrapper", f"#!/bin/sh\n{script}\n")
            result = self.postlink(wrapper, *self.objects, "-o", "app", check=False)
            self.assertEqual(result.returncode, expected)


class DriverOutput(DriverCase):
    def test_dry_runs_print_the_same_and_write_nothing(self) -> None:
        self.write("app", "previous")
        configuration = self.write("dry.cfg", "-dryrun")
        for flags, variables in (
            (["-dryrun"], {}),
            (["-#"], {}),
            (["-fdriver-only"], {}),
            (["-print-search-dirs"], {}),
            ([], {"ICPXCFG": str(configuration)}),
            ([], {"__INTEL_POST_CFLAGS": "-#"}),
        ):
            actual, expected = (
                (result.returncode, remove_random_names(result.stdout + result.stderr))
                for result in self.run_both(*self.objects, *flags, **variables)
            )
            self.assertEqual(actual, expected, (flags, variables))
            self.assertEqual((self.folder / "app").read_bytes(), b"previous")

    def test_reports_of_the_driver(self) -> None:
        for flags, variables in (
            (["-V"], {}),
            (["-fproc-stat-report"], {}),
            ([], {"CC_PRINT_PROC_STAT": "1"}),
        ):
            actual, expected = (
                re.sub(r"[\d.]+", "", remove_random_names(result.stdout + result.stderr))
                for result in self.run_both(*self.objects, *flags, **variables)
            )
            self.assertTrue(expected)
            self.assertEqual(actual, expected)
            self.assertGreater(self.stats()["jobs"], 0)

    def test_a_compilation_database(self) -> None:
        self.launch("main.o", "first.cpp", "-MJ", "entry.json")
        self.assertIn('"file": "first.cpp"', (self.folder / "entry.json").read_text())


class ExitCodes(DriverCase):
    def test_a_failing_linker(self) -> None:
        scripts = ("exit 3", "exit 70", "exit 74", "exit 200", "kill -KILL $$")
        for driver, script in itertools.product(([], [NEW_DRIVER]), scripts):
            linker = self.write_script("linker", f"#!/bin/sh\n{script}\n")
            self.compile_kernel("first", *driver)
            actual, expected = self.run_both(*driver, *self.objects, f"--ld-path={linker}")
            with self.subTest((driver, script)):
                self.assertEqual(actual.returncode, expected.returncode)
                # After a crash, the driver goes on to describe itself.
                self.assertTrue(expected.stderr.startswith(actual.stderr), actual.stderr)
                self.assertEqual(actual.stderr.count("error:"), expected.stderr.count("error:"))

    def test_a_failing_first_host_link_removes_the_output(self) -> None:
        self.sh("ar", "rcs", "libfirst.a", "first.o")
        output = self.write("ours", "previous")
        self.launch("main.o", "libfirst.a", "-Wl,--no-such-flag", check=False)
        self.assertFalse(output.exists())

    def test_a_failing_back_end(self) -> None:
        self.assertTrue(shutil.which("ocloc"))
        for driver, policy in itertools.product(([], [NEW_DRIVER]), ("never", "auto")):
            flags = ["-fsycl-targets=spir64_gen", *driver]
            self.compile_kernel("first", *flags)
            actual, expected = self.run_both(
                *flags, *self.objects, "-Xs", "-device unknown", POSTLINK_FALLBACK=policy
            )
            self.assertEqual(actual.returncode, expected.returncode)
            self.assertEqual((actual.stdout + actual.stderr).count("Cannot get HW Info"), 1)
            (message,) = re.findall("icpx: error: .*", expected.stderr)
            self.assertIn(message, actual.stderr)
            self.assert_counts(fallbacks=0)
