"""AOT images are divided into kernel groups, except where a program could observe that."""

import re
import shutil
from pathlib import Path

from support import tools
from support.images import images_in
from support.linking import CPU_AOT, GPU_AOT, NO_SPLIT, LinkCase
from support.tools import Argument

SOURCES = Path(__file__).parent / "kernel_groups"
MAX_GROUP_SIZE = 6
# Of independent.cpp.
KERNEL_COUNT = 14
EXPECTED_SUM = "sum 330\n"
WHOLE_BUNDLE = f"the bundle has {KERNEL_COUNT} of {KERNEL_COUNT} kernels\n"


def compile_source(name: str, *flags: str, target: str = CPU_AOT) -> Path:
    return tools.compile_object(
        SOURCES / f"{name}.cpp", ["-fsycl", "-std=c++20", "-O2", "-fPIC", target, *flags]
    )


class GroupCase(LinkCase):
    def get_image_sizes(self, program: str = "ours") -> list[int]:
        return [len(image.entries) for image in images_in(self.folder / program)]

    def get_obstacles(self) -> str:
        text = self.postlink("explain").stdout
        return text.partition("Not divided into kernel groups\n")[2].partition("\n\n")[0]

    def assert_grouped(self, program: str = "ours") -> None:
        sizes = self.get_image_sizes(program)
        self.assertEqual(sum(sizes), KERNEL_COUNT)
        self.assertLessEqual(max(sizes), MAX_GROUP_SIZE)
        self.assertEqual(self.get_obstacles(), "")


class Groups(GroupCase):
    def test_output_and_messages_are_those_of_stock(self) -> None:
        expected = self.stock(CPU_AOT, compile_source("independent"))
        actual = self.launch(CPU_AOT, compile_source("independent"))
        self.assert_grouped()
        self.assertEqual(self.sh("./ours").stdout, self.sh("./stock").stdout)
        without_paths = [re.sub(r"/\S+", "", run.stdout + run.stderr) for run in (actual, expected)]
        self.assertEqual(*without_paths)

    def test_an_edit_recompiles_one_group(self) -> None:
        outputs = []
        for flags in ([], ["-DEDITED_INDEX=3"]):
            shutil.copy(compile_source("independent", *flags), self.folder)
            self.launch(CPU_AOT, "independent.o")
            outputs.append(self.sh("./ours").stdout)
        self.assertNotEqual(*outputs)
        self.assertIn("given to a back end: 1\n", self.postlink("explain").stdout)

    def test_verification_accepts_groups(self) -> None:
        self.env["POSTLINK_VERIFY"] = "1"
        self.launch(CPU_AOT, compile_source("independent"))
        self.assert_grouped()

    def test_the_new_offload_driver(self) -> None:
        self.launch("--offload-new-driver", CPU_AOT, compile_source("independent"))
        self.assert_grouped()
        self.assertEqual(self.sh("./ours").stdout, EXPECTED_SUM)

    def test_a_failed_compile_names_the_source_file_and_the_kernels(self) -> None:
        arguments = [CPU_AOT, "-Xs", "-march=nonsense", compile_source("independent")]
        result = self.launch(*arguments, check=False)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"\n  source: \S*independent\.cpp\n  kernel: .*Step<\d+>")
        self.assertLessEqual(result.stderr.count("  kernel: "), MAX_GROUP_SIZE)

    def test_an_explicit_split_keeps_its_images(self) -> None:
        for split in ("-fsycl-device-code-split=per_source", NO_SPLIT):
            self.launch(CPU_AOT, split, compile_source("independent"))
            self.assertEqual(self.get_image_sizes(), [KERNEL_COUNT])

    def test_the_setting_never_keeps_the_images(self) -> None:
        self.env["POSTLINK_AOT_SPLIT"] = "never"
        self.launch(CPU_AOT, compile_source("independent"))
        self.assertEqual(self.get_image_sizes(), [KERNEL_COUNT])

    def test_the_drop_in_keeps_the_images(self) -> None:
        self.stock(CPU_AOT, "-B", tools.SHIMS, compile_source("independent"))
        self.assertEqual(self.get_image_sizes("stock"), [KERNEL_COUNT])

    def test_only_the_aot_target_of_a_source_on_the_command_line_is_grouped(self) -> None:
        targets = ["-fsycl-targets=spir64_gen,spir64", "-Xsycl-target-backend=spir64_gen"]
        self.launch(*targets, "-device pvc", "-std=c++20", SOURCES / "independent.cpp")
        sizes: dict[str, list[int]] = {"spir64": [], "spir64_gen": []}
        for image in images_in(self.folder / "ours"):
            sizes[image.target].append(len(image.entries))
        self.assertEqual(sizes["spir64"], [KERNEL_COUNT])
        self.assertEqual(sum(sizes["spir64_gen"]), KERNEL_COUNT)
        self.assertLessEqual(max(sizes["spir64_gen"]), MAX_GROUP_SIZE)


class DeviceCode(GroupCase):
    def setUp(self) -> None:
        super().setUp()
        # It does not lift these rules.
        self.env["POSTLINK_AOT_SPLIT"] = "always"

    def test_variables_and_function_addresses_of_an_image(self) -> None:
        self.launch(CPU_AOT, compile_source("shared_state", "-Xclang", "-fsycl-allow-func-ptr"))
        self.assertEqual(
            self.sh("./ours").stdout, "image scope 7\nmutable variable 7\nindirect call 7\n"
        )
        self.assertEqual(self.get_image_sizes(), [7, 7, 7])
        for reason in (
            "the device_image_scope variable imageScoped",
            "the mutable variable counter",
            "an indirect call in",
        ):
            self.assertIn(f"shared_state.cpp, because it has {reason}", self.get_obstacles())

    def test_exported_functions(self) -> None:
        self.launch(
            CPU_AOT, "-fno-sycl-remove-unused-external-funcs", compile_source("independent")
        )
        self.assertIn("independent.cpp, because it exports getWeight(int)", self.get_obstacles())
        self.assertGreaterEqual(max(self.get_image_sizes()), KERNEL_COUNT)
        self.assertEqual(self.sh("./ours").stdout, EXPECTED_SUM)

    def test_image_dependencies(self) -> None:
        self.launch(
            CPU_AOT, "-fsycl-allow-device-image-dependencies", compile_source("independent")
        )
        self.assertIn("because the link allows dependencies between images", self.get_obstacles())
        self.assertGreaterEqual(max(self.get_image_sizes()), KERNEL_COUNT)
        self.assertEqual(self.sh("./ours").stdout, EXPECTED_SUM)

    def test_a_sanitizer(self) -> None:
        flags = ["-Xarch_device", "-fsanitize=address"]
        self.launch(CPU_AOT, *flags, compile_source("sanitized", *flags))
        self.assertIn("sanitized.cpp, because it has the sanitizer table", self.get_obstacles())
        self.assertEqual(self.get_image_sizes(), [7])
        self.assertEqual(self.sh("./ours").stdout, "last 6\n")

    def test_virtual_functions(self) -> None:
        # The CPU compiler crashes on these images under the driver too.
        self.launch(GPU_AOT, "-Xs", "-device pvc", compile_source("virtual_call", target=GPU_AOT))
        self.assertIn("virtual_call.cpp, because it has a virtual function", self.get_obstacles())
        self.assertIn(7, self.get_image_sizes())


class HostCode(GroupCase):
    def assert_whole_bundle(self, selector: str, *arguments: Argument) -> None:
        self.launch(CPU_AOT, compile_source("independent"), *arguments)
        self.assertEqual(self.sh("./ours").stdout, EXPECTED_SUM + WHOLE_BUNDLE)
        self.assertRegex(self.get_obstacles(), rf"every file, because \S*{selector} calls sycl::")

    def test_another_object_selects_a_bundle(self) -> None:
        self.assert_whole_bundle("select_bundle.o", compile_source("select_bundle"))
        self.assertIn("With aot_split = always", self.postlink("explain").stdout)

    def test_the_setting_always_lifts_the_rule(self) -> None:
        self.env["POSTLINK_AOT_SPLIT"] = "always"
        self.launch(CPU_AOT, compile_source("independent"), compile_source("select_bundle"))
        self.assert_grouped()
        self.assertRegex(self.sh("./ours").stdout, rf"has [1-6] of {KERNEL_COUNT} kernels")

    def test_an_archive_that_a_linker_script_names_selects_a_bundle(self) -> None:
        self.sh("ar", "rcs", "libselect.a", compile_source("select_bundle"))
        self.write("libscript.so", "GROUP(-lselect)")
        self.assert_whole_bundle("libselect.a", "-Wl,-u,printBundleSize", "-L.", "-lscript")

    def test_a_shared_library_selects_a_bundle(self) -> None:
        self.sh("g++", "-shared", compile_source("select_bundle"), "-o", "libselect.so")
        self.assert_whole_bundle("libselect.so", "-Wl,--no-as-needed", self.folder / "libselect.so")

    def test_an_executable_selects_a_bundle_of_a_shared_library(self) -> None:
        self.launch(CPU_AOT, "-shared", compile_source("independent"), output="libkernels.so")
        self.assertIn("every file, because the output is not an executable", self.get_obstacles())
        self.sh(
            "g++", compile_source("select_bundle"), self.folder / "libkernels.so",
            f"-L{tools.DPCPP}/lib", "-lsycl", "-Wl,--allow-shlib-undefined", "-o", "app",
        )  # fmt: skip
        self.assertEqual(self.sh("./app").stdout, EXPECTED_SUM + WHOLE_BUNDLE)
