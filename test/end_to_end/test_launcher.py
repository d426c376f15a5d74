"""The kinds of command that the launcher takes over, each beside the stock driver."""

import shutil
from pathlib import Path

from support import tools
from support.images import images_in
from support.linking import CPU_AOT, NEW_DRIVER, PER_KERNEL, PROGRAMS, LinkCase, objects_of

PADDED_CONSTANT = """#include <sycl/sycl.hpp>
struct Padded { char tag; long value; };
constexpr sycl::specialization_id<Padded> id(Padded{1, 2});
int main() {
  sycl::queue queue;
  long *out = sycl::malloc_shared<long>(1, queue);
  queue.submit([&](sycl::handler &group) {
    group.set_specialization_constant<id>({5, 60});
    group.single_task([=](sycl::kernel_handler kernel) {
      *out = kernel.get_specialization_constant<id>().value;
    });
  }).wait();
  return *out != 60;
}"""


class OldDriver(LinkCase):
    driver: tuple[str, ...] = ()

    def objects(self, *flags: str) -> list[Path]:
        return objects_of("demo", *self.driver, *flags)

    def check(self, *arguments: str | Path, run: bool = True) -> None:
        self.assert_links_like_stock(*self.driver, *arguments, run=run)
        self.assertGreater(self.stats()["jobs"], 0)

    def test_objects_with_and_without_device_code(self) -> None:
        plain = []
        for name in ("one", "two", "three"):
            self.write(f"{name}.cpp", f"int {name}() {{ return 1; }}")
            self.sh("g++", "-c", f"{name}.cpp")
            plain.append(f"{name}.o")
        main, square, total = self.objects()
        self.check(plain[0], main, plain[1], square, plain[2], total)

    def test_static_libraries_give_only_the_members_that_are_used(self) -> None:
        main, square, total = self.objects()
        unused = objects_of("devglobal-static-two-tu", *self.driver)[1]
        self.sh("ar", "rcs", "libsteps.a", square, total, unused)
        self.check(main, "libsteps.a")
        self.check(main, "-L.", "-Wl,--whole-archive", "-lsteps", "-Wl,--no-whole-archive")

    def test_shared_library(self) -> None:
        main, square, total = self.objects("-fPIC")
        self.check("-shared", total, run=False)
        shutil.move(self.folder / "ours", self.folder / "libsum.so")
        self.check(main, square, self.folder / "libsum.so")

    def test_device_object_for_another_linker(self) -> None:
        objects = self.objects()
        self.launch(*self.driver, "-fsycl-link", *objects, output="device.o")
        self.sh("icpx", *objects, "device.o", "-lsycl", "-o", "ours")
        self.sh("./ours")
        self.assertEqual(len(images_in(self.folder / "ours")), 2)

    def test_several_targets_at_once(self) -> None:
        flags = ["-fsycl-targets=spir64_x86_64,spir64"]
        self.check(*flags, *self.objects(*flags))

    def test_options_for_the_jit_compiler(self) -> None:
        flags = ["-Xs", "-cl-mad-enable -cl-no-signed-zeros"]
        self.check(
            *flags, "-Xsycl-target-linker", "-cl-denorms-are-zero", *self.objects(*flags), run=False
        )

    def test_huge_device_code(self) -> None:
        self.check("-flink-huge-device-code", *self.objects())
        self.assertIn("OFFLOAD_DEVICE_CODE", self.sh("readelf", "-SW", "ours").stdout)

    def test_compiling_and_linking_in_one_step(self) -> None:
        main, _, total = self.objects()
        self.launch(*self.driver, main, PROGRAMS / "demo" / "square.cpp", total)
        self.sh("./ours")
        self.assertEqual(self.stats()["images_built"], 2)

    def test_a_relink_is_one_lookup(self) -> None:
        self.launch(*self.driver, *self.objects())
        first = (self.folder / "ours").read_bytes()
        self.stats()
        self.launch(*self.driver, *self.objects())
        self.assert_counts(jobs=1, job_hits=1, images_built=0, images_reused=2, tool_runs=0)
        self.assertTrue((self.folder / "ours").read_bytes() == first)

    def test_verification_uses_the_tools_of_the_driver_and_not_those_on_the_path(self) -> None:
        for tool in ("llvm-link", "sycl-post-link"):
            self.write_script(f"other/{tool}", "#!/bin/sh\nexit 1\n")
        self.env |= {"PATH": f"{self.folder}/other:/usr/bin:/bin", "POSTLINK_VERIFY": "1"}
        self.postlink(tools.ICPX, "-fsycl", *self.driver, *self.objects(), "-o", "ours")
        self.assert_counts(job_failures=0, fallbacks=0)
        self.sh("./ours")


class NewDriver(OldDriver):
    driver = (NEW_DRIVER,)


class Commands(LinkCase):
    def test_no_relocatable_device_code(self) -> None:
        main, other = objects_of("devglobal-static-two-tu", "-fno-sycl-rdc")
        (third,) = tools.compile_objects(
            [PROGRAMS / "demo" / "sum.cpp"], ["-fsycl", "-fno-sycl-rdc", "-DSYCL_EXTERNAL="]
        )
        self.sh("ar", "rcs", "libboth.a", other, third)
        self.assert_links_like_stock("-fno-sycl-rdc", main, other, third)
        self.assert_links_like_stock("-fno-sycl-rdc", main, "libboth.a")

    def test_a_program_with_all_device_code_in_a_library_keeps_its_data_layout(self) -> None:
        self.sh("icpx", "-fsycl", "-c", self.write("constant.cpp", PADDED_CONSTANT))
        self.sh("ar", "rcs", "libconstant.a", "constant.o")
        self.launch("libconstant.a")
        self.sh("./ours")

    def test_gpu_targets_beside_others(self) -> None:
        targets = "-fsycl-targets=spir64_gen,spir64"
        device = ["-Xsycl-target-backend=spir64_gen", "-device pvc"]
        self.assert_links_like_stock(targets, *device, *objects_of("specconst-padded-jit", targets))

    def test_an_old_gpu_compiler(self) -> None:
        self.env["PATH"] = f"{tools.DPCPP}/bin:{tools.SYSTEM_OCLOC.parent}:{self.env['PATH']}"
        source = self.write("gpu.cpp", """#include <sycl/sycl.hpp>
            int main() {
              sycl::queue queue;
              int *out = sycl::malloc_shared<int>(1, queue);
              queue.single_task([=] { *out = 0; }).wait();
              return *out;
            }""")  # fmt: skip
        flags = [
            "-fsycl-targets=spir64_gen,spir64",
            "-Xsycl-target-backend=spir64_gen",
            "-device tgllp",
        ]
        self.assert_links_like_stock(*flags, tools.compile_object(source, ["-fsycl", flags[0]]))

    def test_a_plan_that_misplaces_the_nvidia_library_is_left_to_the_driver(self) -> None:
        # Without CUDA both links fail, but only once the images are made.
        flags = ["-fsycl-targets=nvptx64-nvidia-cuda", "-nocudalib", "-Xsycl-target-backend"]
        flags += ["--offload-arch=sm_80"]
        arguments = [*flags, *objects_of("specconst-padded-jit", *flags)]
        stock = self.sh("icpx", "-fsycl", *arguments, "-o", "stock", check=False)
        self.assertEqual(self.launch(*arguments, check=False).returncode, stock.returncode)
        self.assert_counts(images_built=1, job_failures=0)

    def test_for_an_amd_gpu_the_daemon_links_and_splits_and_the_toolchain_does_the_rest(
        self,
    ) -> None:
        flags = ["-fsycl-targets=amdgcn-amd-amdhsa", "-nogpulib", "-fno-sycl-libspirv", "-w"]
        flags += ["-Xsycl-target-backend", "--offload-arch=gfx906"]
        self.assert_links_like_stock(*flags, *objects_of("specconst-padded-jit", *flags), run=False)
        self.assert_counts(images_built=1, fallbacks=0)
        self.assertNotIn("llvm-link", self.postlink("explain").stdout)

    def test_compressed_images(self) -> None:
        arguments = ["--offload-compress", *objects_of("demo")]
        images = self.assert_links_like_stock(*arguments)
        self.assertTrue(any(image.compressed for image in images))

    def test_default_value_images(self) -> None:
        objects = objects_of("specconst-padded-aot")
        flags = [CPU_AOT, "-fsycl-add-default-spec-consts-image", PER_KERNEL]
        self.assert_links_like_stock(*flags, *objects)

    def test_response_files_and_awkward_paths(self) -> None:
        folder = self.folder / 'a b, "c" $é'
        folder.mkdir()
        paths = [shutil.copy(path, folder) for path in objects_of("demo")]
        quoted = "\r\n".join("'" + str(path) + "'" for path in paths)
        self.write("objects.rsp", f"\ufeff{quoted}\r\n")
        self.launch("@objects.rsp", output=str(folder / "app"))
        self.sh(folder / "app")
        self.assert_counts(images_built=2)

    def test_a_command_too_long_for_the_system(self) -> None:
        symbols = " ".join(f"-Wl,--defsym=symbol_{'x' * 100}_{n}=0" for n in range(3000))
        self.write("long.rsp", symbols)
        self.launch(*objects_of("demo"), "@long.rsp")
        self.sh("./ours")

    def test_other_commands_pass_straight_through(self) -> None:
        self.write("plain.cpp", "int main() { return 0; }")
        self.postlink("g++", "plain.cpp", "-o", "plain")
        self.sh("./plain")
        self.assertIn("DPC++", self.postlink("icpx", "-fsycl", "--version").stdout)
        self.assertEqual(self.postlink("sh", "-c", "exit 7", check=False).returncode, 7)
        self.assertFalse(self.daemon_dir.exists())

    def test_it_chains_with_ccache(self) -> None:
        self.env["CCACHE_DIR"] = str(self.folder / "ccache")
        self.postlink("ccache", "icpx", "-fsycl", *objects_of("demo"), "-o", "ours")
        self.sh("./ours")
        self.assert_counts(images_built=2)

    def test_errors_are_the_drivers_and_come_once(self) -> None:
        main, square, total = objects_of("demo")
        result = self.launch(main, square, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertEqual(result.stderr.count("undefined reference to `sum("), 1)
        self.assertFalse((self.folder / "ours").exists())

        result = self.launch(main, "absent.o", check=False)
        self.assertEqual(result.stderr.count("no such file or directory: 'absent.o'"), 1)

        again = shutil.copy(square, self.folder / "again.o")
        result = self.launch(main, square, again, total, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"symbol multiply defined! It is in {square} and {again}", result.stderr)

    def test_a_failing_back_end_names_the_image_and_is_not_cached(self) -> None:
        arguments = [CPU_AOT, "-Xs", "-march=nonsense", *objects_of("demo", CPU_AOT)]
        for _ in range(2):
            result = self.launch(*arguments, check=False)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(
                result.stderr, r"opencl-aot exited .* on image \d\n  source: .*\.cpp\n  kernel: .*"
            )
            self.assertRegex(result.stderr, r"command: .*opencl-aot .*-march=nonsense")
            self.assertGreater(self.stats()["tool_runs"], 0)

    def test_a_cmake_project_with_static_and_shared_libraries(self) -> None:
        self.write("project/CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.21)
            project(demo CXX)
            add_compile_options(-fsycl)
            add_link_options(-fsycl)
            add_library(square STATIC {PROGRAMS}/demo/square.cpp)
            add_library(sum SHARED {PROGRAMS}/demo/sum.cpp)
            add_executable(app {PROGRAMS}/demo/main.cpp)
            target_link_libraries(app square sum)
            """)  # fmt: skip
        self.sh(
            "cmake",
            "-G",
            "Ninja",
            "-S",
            "project",
            "-B",
            "build",
            "-DCMAKE_CXX_COMPILER=icpx",
            "-DCMAKE_BUILD_TYPE=Release",
            f"-DCMAKE_CXX_LINKER_LAUNCHER={tools.POSTLINK}",
        )
        self.sh("ninja", "-C", "build")
        self.sh("build/app")
        self.assert_counts(jobs=2, images_built=2, spirv_written=2)


class OlderReleases(LinkCase):
    def test_their_own_tools_link_and_split_and_the_back_ends_are_cached(self) -> None:
        for release in tools.OLDER_DPCPP:
            with self.subTest(release.name):
                self.env |= tools.environment(release) | {"POSTLINK_FALLBACK": "auto"}
                self.env |= {"TMPDIR": str(self.temporaries), "POSTLINK_DIR": str(self.daemon_dir)}
                objects = objects_of("demo", dpcpp=release)
                self.stock(*objects)
                self.launch(*objects)
                self.assert_counts(fallbacks=1, images_built=0, tool_runs=2)
                self.assertEqual(images_in(self.folder / "ours"), images_in(self.folder / "stock"))
                self.launch(*objects)
                self.assert_counts(tool_runs=0, tool_hits=2)
                self.sh("./ours")
