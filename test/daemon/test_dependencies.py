"""A tool's result is reused exactly where all that the tool consulted is unchanged."""

import shutil
from hashlib import sha256
from pathlib import Path

from support import tools
from support.case import Case
from support.images import images_in
from support.linking import CPU_AOT, LinkCase, objects_of
from support.modules import kernel, module

# BODY prints the output to `out`.
PROGRAM = """#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void copy(FILE *from, FILE *to) {
  for (int letter; from && (letter = fgetc(from)) != EOF;)
    fputc(letter, to);
}
int main(int count, char **arguments, char **variables) {
  FILE *out = count < 4 ? NULL : fopen(arguments[2], "w");
  if (out) { BODY }
}"""
PRINT_VARIABLE = 'fputs(getenv("WORD") ?: "", out);'
PRINT_FILE = 'copy(fopen("tool.cfg", "r"), out);'


class StandInCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("in.bc", "input")

    def use_program(self, body: str, *flags: str) -> None:
        self.stand_in("llvm-spirv", PROGRAM.replace("BODY", body), *flags)

    def use_script(self, commands: str, shell: str = "/bin/sh") -> None:
        self.stand_in("llvm-spirv", f'#!{shell}\n{{ {commands}\n}} > "$2"\n')

    def run_tool(self, directory: str = ".", **variables: str) -> str:
        (self.folder / directory).mkdir(exist_ok=True)
        output = self.folder / "out.spv"
        arguments = ["-o", output, self.folder / "in.bc"]
        self.sh(tools.SHIMS / "llvm-spirv", *arguments, cwd=self.folder / directory, env=variables)
        return output.read_text()

    def check_variable(self, unrelated_variable_hits: bool) -> None:
        """For a tool that prints WORD. Each value keeps its own entry."""
        for _ in range(2):
            self.assertEqual(self.run_tool(), "")
            self.assertEqual(self.run_tool(WORD="one"), "one")
            self.assertEqual(self.run_tool(WORD="two"), "two")
        self.assert_counts(tool_runs=3, tool_hits=3)
        self.assertEqual(self.run_tool("other", WORD="one", UNRELATED="1"), "one")
        self.assert_counts(tool_hits=int(unrelated_variable_hits))


class Variables(StandInCase):
    def test_getenv(self) -> None:
        self.use_program('setenv("OWN", "1", 1);' + PRINT_VARIABLE)
        self.check_variable(unrelated_variable_hits=True)

    def test_getenv_before_main(self) -> None:
        self.write(
            "early.h",
            """char *getenv(const char *); const char *word;
            __attribute__((constructor)) void start() { word = getenv("WORD") ?: ""; }""",
        )
        self.use_program("fputs(word, out);", "-include", "early.h")
        self.check_variable(unrelated_variable_hits=True)

    def test_getenv_in_a_library_that_binds_to_libc_directly(self) -> None:
        source = '#include <stdlib.h>\nchar *get() { return getenv("WORD") ?: ""; }'
        self.sh("gcc", "-xc", "-", "-shared", "-fPIC", "-o", "plugin.so", input=source)
        self.use_program(
            f'char *(*get)() = dlsym(dlopen("{self.folder}/plugin.so", RTLD_NOW | RTLD_DEEPBIND),'
            ' "get"); fputs(get(), out);'
        )
        self.check_variable(unrelated_variable_hits=True)

    def test_a_scan_of_the_environment(self) -> None:
        self.use_program(
            'for (; *variables; ++variables) if (!strncmp(*variables, "WORD=", 5)) {'
            " fputs(*variables + 5, out); break; }"
        )
        self.check_variable(unrelated_variable_hits=False)

    def test_a_static_program(self) -> None:
        self.use_program(PRINT_VARIABLE, "-static")
        self.check_variable(unrelated_variable_hits=False)

    def test_a_command_that_a_program_starts(self) -> None:
        self.use_program('copy(popen("printf %s \\"$WORD\\"", "r"), out);')
        self.check_variable(unrelated_variable_hits=False)

    def test_a_shell_script(self) -> None:
        for shell in ("/bin/sh", "/bin/bash"):
            with self.subTest(shell):
                self.use_script('printf %s "$WORD"', shell)
                self.check_variable(unrelated_variable_hits=True)

    def test_a_program_behind_a_script(self) -> None:
        self.use_program(PRINT_VARIABLE)
        real = (self.folder / "toolchain/bin/llvm-spirv").rename(self.folder / "real")
        self.stand_in("llvm-spirv", f'#!/bin/sh\nexec {real} "$@"\n')
        self.check_variable(unrelated_variable_hits=True)

    def test_scripts_that_do_not_name_the_variable(self) -> None:
        for commands in (
            "name=WO; eval printf %s '\"$'${name}RD'\"'",
            'name=WO; name+=RD; printf %s "${!name}"',
            'printf %s "$(env | sed -n s/^WO.D=//p)"',
            'printf %s "$(set | sed -n s/^WO.D=//p)"',
        ):
            with self.subTest(commands):
                self.use_script(commands, "/bin/bash")
                self.check_variable(unrelated_variable_hits=False)

    def test_a_script_sees_its_callers_environment(self) -> None:
        self.use_script('printf %s "$TMPDIR ${LD_PRELOAD-unset} $(pwd -P)"')
        self.assertEqual(self.run_tool("here"), f"{self.temporaries} unset {self.folder}/here")
        self.assertEqual(self.run_tool("there"), f"{self.temporaries} unset {self.folder}/there")


class Files(StandInCase):
    def test_a_file_in_the_working_directory(self) -> None:
        for flags in ([], ["-static"]):
            self.use_program(PRINT_FILE, *flags)
            (self.folder / "tool.cfg").unlink(missing_ok=True)
            self.assertEqual(self.run_tool(), "")
            for content in ("one", "two"):
                self.write("tool.cfg", content)
                self.assertEqual(self.run_tool(), content)
            self.assertEqual(self.run_tool("empty"), "")
            self.write("copy/tool.cfg", "one")
            self.assertEqual(self.run_tool("copy"), "one")
            self.assert_counts(tool_runs=3, tool_hits=2)

    def test_a_relative_path_in_a_variable(self) -> None:
        self.use_program('copy(fopen(getenv("FILE"), "r"), out);')
        for name in ("one", "two"):
            self.write(f"{name}/settings/file", name)
            self.assertEqual(self.run_tool(name, FILE="settings/file"), name)

    def test_the_target_of_a_wrapper_script(self) -> None:
        for name in ("one", "two"):
            self.write_script(f"{name}/real", f"#!/bin/sh\nprintf {name}\n")
        current = self.folder / "current"
        for commands in (f"{current}/real", f'"$(readlink {current})/real"'):
            self.use_script(commands)
            for name in ("one", "two"):
                current.unlink(missing_ok=True)
                current.symlink_to(self.folder / name)
                self.assertEqual(self.run_tool(), name)
        self.write_script("two/real", "#!/bin/sh\nprintf edited\n")
        self.assertEqual(self.run_tool(), "edited")

    def test_the_interpreter_of_a_script(self) -> None:
        interpreter = self.folder / "interpreter"
        self.stand_in("llvm-spirv", f"#!{interpreter}\n")
        for word in ("one", "two"):
            source = PROGRAM.replace("BODY", f'fputs("{word}", out);').replace("[2]", "[3]")
            self.sh("gcc", "-xc", "-", "-o", interpreter, input=source)
            self.assertEqual(self.run_tool(), word)

    def test_a_command_that_a_script_finds_on_the_path(self) -> None:
        self.use_script("real-tool")
        for name in ("one", "two"):
            self.write_script(f"{name}/real-tool", f"#!/bin/sh\nprintf {name}\n")
            self.assertEqual(self.run_tool(PATH=f"{self.folder}/{name}:{self.env['PATH']}"), name)

    def test_a_copy_of_a_script_that_names_the_originals_files(self) -> None:
        setting = self.write("toolchain/setting", "one\n")
        self.use_script(f'read word < {setting}; printf %s "$word"')
        self.assertEqual(self.run_tool(), "one")
        copy = shutil.copytree(self.folder / "toolchain", self.folder / "copy")
        setting.write_text("two\n")
        self.assertEqual(self.run_tool(POSTLINK_TOOLCHAIN=str(copy)), "two")

    def test_a_library_that_is_opened_by_name(self) -> None:
        self.use_program(
            'void *plugin = dlopen("libplugin.so", RTLD_NOW);'
            'fputs(plugin ? dlsym(plugin, "word") : "", out);'
        )
        self.assertEqual(self.run_tool(), "")
        for directory, word in (("one", "one"), ("two", "two"), ("copy", "one")):
            library = self.write(f"{directory}/libplugin.so", "")
            self.sh("gcc", "-xc", "-", "-shared", "-o", library, input=f'char word[] = "{word}";')
            self.assertEqual(self.run_tool(LD_LIBRARY_PATH=str(library.parent)), word)
        self.assertEqual(self.run_tool(), "")
        self.assert_counts(tool_runs=3, tool_hits=2)

    def test_a_directory_listing(self) -> None:
        self.use_script("printf %s plugins/*")
        for name, expected in (("a", "plugins/a"), ("b", "plugins/aplugins/b")):
            self.write(f"plugins/{name}", "")
            self.assertEqual(self.run_tool(), expected)


class Effects(StandInCase):
    def test_a_run_that_writes_another_file_is_repeated(self) -> None:
        self.use_program('if (getenv("DUMP")) fopen(getenv("DUMP"), "w");')
        dump = self.folder / "dumps" / "file"
        self.run_tool()
        # The first write fails, since the directory does not exist.
        self.run_tool(DUMP="dumps/file")
        dump.parent.mkdir()
        for _ in range(2):
            self.run_tool(DUMP="dumps/file")
            dump.unlink()
        self.run_tool()
        self.assert_counts(tool_runs=4, tool_runs_not_stored=3, tool_hits=1)

    def test_a_temporary_file_is_no_effect(self) -> None:
        self.use_script('file=$(mktemp); printf done > "$file"; cat "$file"; rm "$file"')
        self.assertEqual([self.run_tool(), self.run_tool()], ["done", "done"])
        self.assert_counts(tool_runs=1, tool_hits=1)


class RealTools(LinkCase):
    def read_code(self, program: str) -> list[str]:
        return [sha256(image.code).hexdigest() for image in images_in(self.folder / program)]

    def test_options_of_the_cpu_runtime_do_not_outlast_their_link(self) -> None:
        arguments = [CPU_AOT, *objects_of("specconst-padded-aot")]
        self.launch(*arguments, output="plain")
        self.use_daemon("second")
        self.env["OPENCL_PROGRAM_COMPILE_OPTIONS"] = "-cl-opt-disable"
        self.launch(*arguments)
        self.assertNotEqual(self.read_code("ours"), self.read_code("plain"))
        del self.env["OPENCL_PROGRAM_COMPILE_OPTIONS"]
        self.launch(*arguments)
        self.assertEqual(self.read_code("ours"), self.read_code("plain"))

        self.write("cl.cfg", "CL_CONFIG_CPU_TARGET_ARCH = corei7\n")
        self.launch(*arguments)
        self.assertNotEqual(self.read_code("ours"), self.read_code("plain"))

    def translate_kernel(self) -> Path:
        self.sh(
            tools.SHIMS / "llvm-spirv", "-o", "k.spv", self.assemble("k.bc", module(kernel("k")))
        )
        self.stats()
        return self.folder / "k.spv"

    def compile_for_gpu(self, ocloc: str | Path, **variables: str) -> bytes:
        flags = ["-output_no_suffix", "-spirv_input", "-device", "tgllp"]
        self.sh(ocloc, "-file", "k.spv", "-output", "k.out", *flags, env=variables)
        return (self.folder / "k.out").read_bytes()

    def test_shader_dumps_appear_at_every_run(self) -> None:
        self.translate_kernel()
        counts = []
        for ocloc in ("ocloc", tools.SHIMS / "ocloc", tools.SHIMS / "ocloc"):
            self.compile_for_gpu(ocloc, IGC_ShaderDumpEnable="1", IGC_DumpToCurrentDir="1")
            counts.append(len([path.unlink() for path in self.folder.glob("*.asm")]))
        self.assertGreater(counts[0], 0)
        self.assertEqual(counts, counts[:1] * 3)

    def test_an_options_file_beside_the_input(self) -> None:
        self.translate_kernel()
        plain = self.compile_for_gpu(tools.SHIMS / "ocloc")
        self.write("k_options.txt", "-cl-opt-disable")
        self.assertEqual(self.compile_for_gpu(tools.SHIMS / "ocloc"), self.compile_for_gpu("ocloc"))
        self.assertNotEqual(self.compile_for_gpu("ocloc"), plain)

    def test_a_toolchain_at_another_path_hits(self) -> None:
        """With another working directory, other unrelated variables, and after a restart."""
        source = self.translate_kernel()
        self.sh(tools.SHIMS / "opencl-aot", "-o=k.out", "--device=cpu", source)
        self.postlink("stop")

        copy = self.folder / "copy"
        for name in ("bin/opencl-aot", "bin/compiler/llvm-spirv"):
            (copy / name).parent.mkdir(parents=True)
            shutil.copy(tools.DPCPP / name, copy / name)
        (copy / "lib").symlink_to(tools.DPCPP / "lib")
        self.write("copy/vendors/cpu.icd", f"{copy}/lib/intel-ocl-cpu/libintelocl.so\n")
        variables = {
            "POSTLINK_TOOLCHAIN": str(copy),
            "OCL_ICD_VENDORS": str(copy / "vendors"),
            "LD_LIBRARY_PATH": f"/nonexistent:{copy}/lib",
            "HOME": "/nonexistent",
            "TMPDIR": str(copy),
            "CI_JOB_ID": "7",
        }
        self.stats()
        for command in (["llvm-spirv", "-o", "k.spv", "../k.bc"],
                        ["opencl-aot", "-o=k.out", "--device=cpu", "k.spv"]):  # fmt: skip
            self.sh(tools.SHIMS / command[0], *command[1:], cwd=copy, env=variables)
        self.assert_counts(tool_runs=0, tool_hits=2)
