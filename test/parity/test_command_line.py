"""Flags, file names, messages and exit codes, against the real sycl-post-link."""

import re
import signal

from parity.sources import AMDGPU, NVPTX, PROBES, device_code
from support import tools
from support.modules import SPIR
from support.parity import REFERENCE, ParityCase

PLAIN = PROBES / "split-none.ll"


class CommandLine(ParityCase):
    def test_spellings_names_and_mistakes(self) -> None:
        self.write("flags.rsp", "-split=kernel\n\"-symbols\" -o 'a b.table'")
        self.write("bad.ll", "hello\n")
        (self.folder / "elsewhere").mkdir()
        for line in (
            "--split kernel --symbols=true -properties -o=x.table",
            "-split=kernel -split=source -O0 -O2 -Oz -f -symbols -o x.y.table",
            "@../flags.rsp",
            "-symbols",
            "-symbols -split=kernel",
            "-symbols=false -properties -o x",
            "-symbols -properties=false -emit-param-info=false -o x",
            "-properties -emit-param-info=false -emit-kernel-names=false -o x",
            "-properties -emit-program-metadata=false -device-globals=false -o x",
            "-split=auto -o -",
            "-split=auto -o ,a.table -o b.table,",
            "-split=auto -symbols -out-dir=. -o ../elsewhere/x.table",
            "-device-globals=false -o x",
            "-ir-output-only -spec-const=native",
            "-ir-output-only -split=auto -o a.bc -o b.bc",
            "",
            "-symbols=false -emit-only-kernels-as-entry-points",
            "-ir-output-only -split=source",
            "-ir-output-only -symbols -properties",
            "-ir-output-only -emit-kernel-names",
            "-ir-output-only -split-esimd",
            "-ir-output-only -split=auto -generate-device-image-default-spec-consts",
            "-split=none",
            "-spec-const=other",
            "-symbols=maybe",
            "-symbols -o absent/x.table",
            "-symbols second.ll",
        ):
            with self.subTest(line):
                self.assert_parity(*line.split(), PLAIN)
        for source in ("../bad.ll", "absent.ll", "@absent.rsp"):
            with self.subTest(source):
                self.assertEqual(self.assert_parity("-symbols", "-o", "x", source).returncode, 1)

    def test_a_path_that_a_table_cannot_hold_is_an_error(self) -> None:
        transform = tools.DPCPP_TOOLS / "file-table-tform"
        for name in ("a|b", "a\nb"):
            with self.subTest(name):
                (self.folder / name).mkdir()
                flags = ["-split=auto", "-symbols", "-o", f"{name}/x.table", PLAIN]
                for result in (
                    self.shim(*flags, check=False),
                    self.shim("-split=auto", "-symbols", "-o", f"{name}.table", PLAIN, check=False),
                    self.postlink("compile", PLAIN, "-o", name, check=False),
                ):
                    self.assertEqual(result.returncode, 1)
                    self.assertIn("the path contains '|' or a line break", result.stderr)
                self.assertEqual(list((self.folder / name).iterdir()), [])
                # No link is lost: the toolchain cannot read its own table either.
                self.sh(REFERENCE, *flags)
                extract = [transform, "-extract=Code", "-o", "code.txt", f"{name}/x.table"]
                self.assertIn("row size mismatch", self.sh(*extract, check=False).stderr)

    def test_separators_outside_the_rows_of_a_table_are_accepted(self) -> None:
        for name in ("a|b", "a\rb"):
            (self.folder / name).mkdir()
        for flags in (
            ["-symbols", "-out-dir=.", "-o", "../a|b/x.table"],
            ["-ir-output-only", "-o", "a|b.bc"],
            ["-symbols", "-o", "../a\rb/x.table"],
        ):
            self.assertEqual(self.assert_parity("-split=auto", *flags, PLAIN).returncode, 0)
        self.assertIn("x_0.bc", self.postlink("inspect", "a\rb/x.table").stdout)

    def test_without_an_output_name_a_changed_input_is_written(self) -> None:
        for probe in (
            "deps-llvm-used",
            "dg-layout",
            "sanitizer-asan",
            "joint-matrix-layout",
            "spec-alloca",
        ):
            with self.subTest(probe):
                self.assert_parity("-symbols", "-spec-const=native", PROBES / f"{probe}.ll")

    def test_unreadable_bfloat16_libraries_are_skipped_with_a_note(self) -> None:
        native = "libsycl-native-bfloat16.bc"
        self.write(f"half/{native}", (tools.DPCPP / "lib" / native).read_bytes())
        for folder in ("absent", "half"):
            with self.subTest(folder):
                self.assert_parity(
                    "-split=auto", "-properties", "-symbols", f"--device-lib-dir=../{folder}",
                    "-o", "intel_gpu_pvc,x.table", PROBES / "bfloat16-images.ll",
                )  # fmt: skip

    def test_a_kernel_used_as_a_value_aborts(self) -> None:
        cast = "ptr addrspace(4) addrspacecast (ptr @k to ptr addrspace(4))"
        source = self.write("used.ll", f"""{SPIR}
            @llvm.used = appending global [1 x ptr addrspace(4)] [{cast}], section "llvm.metadata"
            define spir_kernel void @k(ptr %p) {{
              store {cast}, ptr %p
              ret void
            }}""")  # fmt: skip
        for program in (REFERENCE, tools.SHIMS / "sycl-post-link"):
            result = self.sh(program, "-split=auto", "-o", "x.table", source, check=False)
            self.assertEqual(result.returncode, -signal.SIGABRT)
            self.assertIn("LLVM ERROR: Unexpected usage of SYCL kernel", result.stderr)

    def test_every_target_keeps_the_images_that_it_can_run(self) -> None:
        headers = (tools.DPCPP / "include" / "sycl" / "info").glob("aspects*.def")
        aspects = re.findall(
            r"^__SYCL_ASPECT\w*\(\s*(\w+)", "".join(h.read_text() for h in headers), re.M
        )
        kernels = [
            f'@{name}() !sycl_used_aspects !{{!{{!"{name}", i32 {n}}}}}'
            for n, name in enumerate(aspects)
        ]
        kernels += [
            f"@s{n}() !intel_reqd_sub_group_size !{{i32 {n}}}" for n in (1, 4, 8, 16, 32, 64)
        ]
        source = self.write(
            "all.ll",
            SPIR + "".join(f"define spir_kernel void {k} {{ ret void }}\n" for k in kernels),
        )
        architectures = tools.DPCPP / "include/sycl/ext/oneapi/experimental/device_architecture.def"
        targets = set(re.findall(r"\((\w+_[cg]pu_\w+),", architectures.read_text()))
        self.assertGreater(len(targets), 80)
        targets |= {"spir64", "spir64_gen", "spir64_x86_64", "x86_64", "unknown"}
        self.assert_parity(
            "-split=kernel", *[f"-o={name},{name}.table" for name in sorted(targets)], source
        )

    def test_every_library_function_sets_its_bit_of_the_mask(self) -> None:
        libraries = sorted((tools.DPCPP / "lib").glob("libsycl-fallback-*.bc"))
        names = sorted(
            set(
                re.findall(
                    r"__devicelib_\w+", self.sh(tools.LLVM_BIN / "llvm-nm", *libraries).stdout
                )
            )
        )
        self.assertGreater(len(names), 800)
        source = self.write("all.ll", SPIR + "".join(
            f"declare spir_func void @{name}()\n"
            f"define spir_kernel void @k{name}() {{ call spir_func void @{name}() ret void }}\n"
            for name in names
        ))  # fmt: skip
        self.assert_parity("-split=kernel", "-properties", "-o", "x.table", source)

    def test_real_code_for_nvidia_and_amd(self) -> None:
        source = tools.TEST_DIR / "programs" / "specconst-padded-jit" / "main.cpp"
        for flags in (NVPTX, AMDGPU):
            with self.subTest(flags):
                module = device_code(source, *flags)
                result = self.assert_parity(
                    "-device-globals", "-properties", "-spec-const=emulation", "-split=auto",
                    "-emit-program-metadata", "-symbols", "-emit-exported-symbols", "-lower-esimd",
                    "-o", "out.bc", module,
                )  # fmt: skip
                self.assertEqual(result.returncode, 0)
