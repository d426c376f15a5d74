"""With --offload-new-driver, the launcher must link the device code that the real wrapper links."""

import os
import shutil

from support import tools
from support.linking import CPU_AOT, NEW_DRIVER, LinkCase, objects_of


class Inputs(LinkCase):
    def setUp(self) -> None:
        super().setUp()
        self.compile_main("first", "second")
        for name in ("first", "second"):
            self.compile_kernel(name, NEW_DRIVER)
        (self.folder / "libraries").mkdir()
        self.sh("ar", "rcs", "libraries/libuser.a", "second.o")

    def assert_all_kernels(self, *arguments: str) -> None:
        self.assert_links_like_stock(NEW_DRIVER, "main.o", "first.o", *arguments, run=False)
        self.assertLessEqual({"first", "second"}, self.get_kernel_names("ours"))

    def test_each_spelling_of_an_input(self) -> None:
        self.write("objects.rsp", "second.o")
        self.write("nested.rsp", "@objects.rsp")
        self.write("libraries.rsp", "-L libraries\n-l user")
        shutil.copy(self.folder / "second.o", self.folder / "with space.obj")
        for arguments in (
            ["-Wl,@nested.rsp"],
            ["-Wl,@libraries.rsp"],
            ["-Wl,-L,libraries", "-luser"],
            ["-Wl,--library-path=libraries", "-Wl,-l,user"],
            ["-Wl,--library-path,libraries,-l,:libuser.a"],
            ["-Xlinker", "with space.obj", "-Wl,--warn-common"],
        ):
            with self.subTest(arguments):
                self.assert_all_kernels(*arguments)

    def test_a_library_in_the_directory_of_the_toolchain(self) -> None:
        # The driver derives that directory from its own real path.
        prefix = self.folder / "prefix"
        for directory in ("lib", "bin/compiler"):
            (prefix / directory).mkdir(parents=True)
            for path in (tools.DPCPP / directory).iterdir():
                (prefix / directory / path.name).symlink_to(path)
        for name in ("bin/icpx", "bin/icpx.cfg", "bin/compiler/clang", "bin/compiler/clang++"):
            (prefix / name).unlink(missing_ok=True)
            shutil.copy(tools.DPCPP / name, prefix / name, follow_symlinks=False)
        shutil.copy(self.folder / "libraries/libuser.a", prefix / "lib")
        self.env["PATH"] = f"{prefix}/bin{os.pathsep}{self.env['PATH']}"
        self.assert_all_kernels("-luser")

    def test_objects_and_archives_of_the_old_driver(self) -> None:
        members = [self.compile_kernel("second"), self.compile_kernel("unused")]
        self.sh("ar", "rcs", "libold.a", *members)
        for arguments in (
            ["second.o"],
            ["-L.", "-lold"],
            ["-Wl,--whole-archive", "libold.a", "-Wl,--no-whole-archive"],
        ):
            with self.subTest(arguments):
                self.assert_all_kernels(*arguments)

    def test_an_archive_with_members_of_both_drivers(self) -> None:
        self.sh("ar", "rcs", "libmixed.a", "second.o", self.compile_kernel("old"))
        self.assert_all_kernels("libmixed.a")

    def test_an_argument_that_the_wrapper_consumes_is_a_counted_fallback(self) -> None:
        self.env["POSTLINK_FALLBACK"] = "auto"
        result = self.launch(NEW_DRIVER, "main.o", "first.o", "second.o", "-Wl,--wrapper-verbose")
        self.assertIn("sycl-post-link", result.stderr)
        self.assertEqual(self.get_kernel_names("ours"), {"first", "second"})
        self.assert_counts(fallbacks_unknown_job=1)

    def test_a_device_link_writes_only_its_output(self) -> None:
        self.write("out", "user data")
        before = set(self.folder.iterdir()) | {self.daemon_dir, self.folder / "device.o"}
        for inputs in (["second.o"], ["libraries/libuser.a"]):
            self.launch(NEW_DRIVER, "-fsycl-link", "first.o", *inputs, output="device.o")
            self.assertEqual(set(self.folder.iterdir()), before)
            self.assertEqual((self.folder / "out").read_text(), "user data")
            self.assertIn(b"second_kernel", (self.folder / "device.o").read_bytes())


class DropIn(LinkCase):
    def test_the_program_is_that_of_a_stock_link_and_is_cached(self) -> None:
        arguments = [NEW_DRIVER, CPU_AOT, *objects_of("demo", NEW_DRIVER, CPU_AOT)]
        self.stock(*arguments)
        for runs, hits in ((4, 0), (0, 4)):
            self.stock(*arguments, "-B", tools.SHIMS, output="shimmed")
            self.assertTrue(
                (self.folder / "shimmed").read_bytes() == (self.folder / "stock").read_bytes()
            )
            self.assert_counts(tool_runs=runs, tool_hits=hits, fallbacks=0)
        self.sh("./shimmed")
