"""The shims under the driver: the bundler's, and the back ends', whose last does all the work."""

from pathlib import Path

from support import tools
from support.images import images_in
from support.linking import CPU_AOT, PARALLEL, PER_KERNEL, PROGRAMS, LinkCase, objects_of

TALKATIVE = f"""#!/bin/sh
echo said; echo warned >&2
exec '{tools.DPCPP_TOOLS}/llvm-spirv' "$@"
"""
COUNTING = f"""#!/bin/sh
echo >> real-runs
exec '{tools.DPCPP_TOOLS}/clang-offload-bundler' "$@"
"""


class Backends(LinkCase):
    def test_each_list_is_one_job_and_each_images_messages_come_once(self) -> None:
        self.stand_in("llvm-spirv", TALKATIVE)
        arguments = [CPU_AOT, PER_KERNEL, *objects_of("demo", CPU_AOT)]
        self.stock(*arguments)
        for flags in ([], [PARALLEL]):
            shimmed = self.stock(*arguments, *flags, "-B", tools.SHIMS, output="shimmed")
            count = len(self.assert_same_images("shimmed", "stock"))
            self.assertEqual(
                (shimmed.stdout, shimmed.stderr), ("said\n" * count, "warned\n" * count)
            )
            self.sh("./shimmed")
            self.assert_counts(jobs=3)
            self.assertEqual(list(self.temporaries.iterdir()), [])

    def test_without_a_daemon_the_real_tools_do_the_whole_batch(self) -> None:
        arguments = [CPU_AOT, PER_KERNEL, *objects_of("demo", CPU_AOT)]
        self.stock(*arguments)
        self.env |= {"POSTLINK_DIR": str(self.write("no folder", "")), "POSTLINK_FALLBACK": "auto"}
        self.stock(*arguments, "-B", tools.SHIMS, output="shimmed")
        self.assertEqual(images_in(self.folder / "shimmed"), images_in(self.folder / "stock"))

    def test_runs_that_cannot_be_cached_are_not_batched(self) -> None:
        arguments = [PER_KERNEL, *objects_of("demo"), "-Xspirv-translator", "--time-passes"]
        self.stock(*arguments)
        self.stock(*arguments, "-B", tools.SHIMS, output="shimmed")
        self.assertEqual(images_in(self.folder / "shimmed"), images_in(self.folder / "stock"))
        self.assert_counts(jobs=1, tool_runs=0, fallbacks=0)

    def test_one_failing_image_is_reported_once(self) -> None:
        source = self.write("bad.cpp", """#include <sycl/sycl.hpp>
            SYCL_EXTERNAL int nowhere();
            int main() {
              sycl::queue queue;
              int *out = sycl::malloc_shared<int>(1, queue);
              queue.single_task([=] { *out = 0; });
              queue.single_task([=] { *out = nowhere(); });
            }""")  # fmt: skip
        bad = tools.compile_object(source, ["-fsycl", CPU_AOT])
        result = self.sh("icpx", "-fsycl", CPU_AOT, PER_KERNEL, bad, "-B", tools.SHIMS, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("error: opencl-aot exited"), 1)
        self.assertFalse((self.folder / "a.out").exists())


class Bundler(LinkCase):
    HOST = "host-x86_64-unknown-linux-gnu"
    JIT = "sycl-spir64-unknown-unknown"
    AOT = "sycl-spir64_x86_64-unknown-unknown"

    def setUp(self) -> None:
        super().setUp()
        self.drivers_folder = self.folder / "icpx-0123456789"
        self.drivers_folder.mkdir()
        self.stand_in("clang-offload-bundler", COUNTING)

    def unbundle(self, folder: Path, source: Path, *targets: str) -> tuple[int, str, list[bytes]]:
        outputs = [self.drivers_folder / target for target in targets]
        result = self.sh(
            folder / "clang-offload-bundler", "-type=o", f"-targets={','.join(targets)}",
            f"-input={source}", *(f"-output={path}" for path in outputs),
            "-unbundle", "-allow-missing-bundles", check=False,
        )  # fmt: skip
        written = [path.read_bytes() for path in outputs if path.exists()]
        for path in outputs:
            path.unlink(missing_ok=True)
        return result.returncode, result.stderr, written

    def assert_as_real(self, source: Path, *targets: str, runs_real: bool) -> None:
        runs = self.write("real-runs", "")
        expected = self.unbundle(tools.DPCPP_TOOLS, source, *targets)
        self.assertTrue(self.unbundle(tools.SHIMS, source, *targets) == expected, source)
        self.assertEqual(bool(runs.read_text()), runs_real, source)

    def test_the_usual_objects_come_apart_into_the_same_bytes(self) -> None:
        self.sh("c++", "-c", self.write("plain.cpp", "int plain;"))
        for source in (
            *objects_of("demo"),
            objects_of("demo", "-g")[0],
            objects_of("demo", "-fsycl-targets=spir64,spir64_x86_64")[0],
            self.folder / "plain.o",
        ):
            self.assert_as_real(source, self.HOST, self.JIT, self.AOT, runs_real=False)
            self.assert_as_real(source, self.HOST, self.JIT, runs_real=False)

    def test_other_files_are_left_to_the_real_tool(self) -> None:
        fat = objects_of("demo")[0]
        self.sh("icpx", "-fsycl", "-fsycl-link", *objects_of("demo"), "-o", "wrapped.o")
        for source in (
            self.folder / "wrapped.o",
            self.folder / "absent.o",
            self.write("short.o", fat.read_bytes()[:999]),
            self.write("script.o", "INPUT(other.o)"),
        ):
            self.assert_as_real(source, self.HOST, self.JIT, runs_real=True)
        self.assert_as_real(fat, "host-aarch64-unknown-linux-gnu", self.JIT, runs_real=True)

    def test_it_starts_a_daemon_only_if_that_is_to_last(self) -> None:
        fat = objects_of("demo")[0]
        self.env["POSTLINK_LASTING_DAEMON"] = "false"
        self.unbundle(tools.SHIMS, fat, self.HOST, self.JIT)
        self.assertFalse(self.daemon_dir.exists())
        del self.env["POSTLINK_LASTING_DAEMON"]
        self.unbundle(tools.SHIMS, fat, self.HOST, self.JIT)
        self.wait_until((self.daemon_dir / "socket").exists)

    def test_compiles_work_with_the_compiler_off_the_path(self) -> None:
        del self.env["POSTLINK_TOOLCHAIN"]
        self.env["PATH"] = "/usr/bin:/bin"
        rest = objects_of("demo")[1:]
        command = [tools.ICPX, "-fsycl", "-B", tools.SHIMS]
        self.sh(*command, "-c", PROGRAMS / "demo" / "main.cpp", "-o", "main.o")
        # The launcher leaves an archive with members of other kinds to the bundler.
        self.sh("ar", "rcs", "librest.a", *rest, self.write("notes.txt", "no object"))
        self.postlink(*command, "main.o", "librest.a", "-o", "app")
        self.sh("./app")
