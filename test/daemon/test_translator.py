"""The translator is forked from a started copy, which must behave as a new process does."""

from support import tools
from support.case import Case
from support.linking import SPIRV_MAGIC
from support.modules import kernel, module

REAL = tools.DPCPP_TOOLS / "llvm-spirv"
SHIM = tools.SHIMS / "llvm-spirv"
# Writes what it saw, and fails on input that starts with "x".
REPORTER = """#include <stdio.h>
#include <stdlib.h>
int runs;
int main(int count, char **arguments) {
  if (count < 4)
    return 0;
  printf("run %d", ++runs);
  fprintf(fopen(arguments[2], "w"), "%s %s", getenv("WORD"), getenv("LD_PRELOAD") ? "preload" : "");
  return fgetc(fopen(arguments[3], "r")) == 'x' ? 3 : 0;
}"""
FUSSY = """#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **arguments) {
  if (dlsym(NULL, "mi_malloc") && fopen(getenv("CRASHES"), "w"))
    abort();
  return fputs("done", fopen(arguments[2], "w")) < 0;
}"""


class Translator(Case):
    def setUp(self) -> None:
        super().setUp()
        self.env["POSTLINK_JOBS"] = "1"

    def test_each_run_gives_the_bytes_of_a_new_process(self) -> None:
        for name in ("one", "two", "three"):
            code = self.assemble(f"{name}.bc", module(kernel(name)))
            self.sh(REAL, "-o", "real.spv", code)
            self.sh(SHIM, "-o", "ours.spv", code)
            ours, real = ((self.folder / f"{who}.spv").read_bytes() for who in ("ours", "real"))
            self.assertEqual(ours, real)
        self.assert_counts(tool_runs=3)

    def test_it_is_that_of_dpcpp_though_another_is_earlier_on_the_path(self) -> None:
        self.write_script("other/llvm-spirv", "#!/bin/sh\nexit 1\n")
        self.env["PATH"] = f"{self.folder}/other:{self.env['PATH']}"
        self.write("k.ll", module(kernel("k")))
        self.postlink("compile", "k.ll", "--emit=spv", "-o", "out")
        self.assertEqual((self.folder / "out/images_0.spv").read_bytes()[:4], SPIRV_MAGIC)

    def test_a_tool_that_cannot_bear_our_allocator_runs_without_it(self) -> None:
        self.stand_in("llvm-spirv", FUSSY)
        self.write("in.bc", "code")
        self.sh(SHIM, "-o", "out.spv", "in.bc", env={"CRASHES": str(self.folder / "crashed")})
        self.assertEqual((self.folder / "out.spv").read_text(), "done")
        self.assertTrue((self.folder / "crashed").exists())

    def check_reporter(self, *flags: str) -> None:
        self.stand_in("llvm-spirv", REPORTER, *flags)
        for word, code in (("one", 0), ("x", 3), ("two", 0)):
            self.write("in.bc", word)
            result = self.sh(SHIM, "-o", "out.spv", "in.bc", env={"WORD": word}, check=False)
            self.assertEqual(result.returncode, code)
            if code == 0:
                self.assertEqual(result.stdout, "run 1")
                self.assertEqual((self.folder / "out.spv").read_text(), f"{word} ")

    def test_no_run_sees_the_state_or_the_variables_of_another(self) -> None:
        self.check_reporter()

    def test_a_static_program_is_started_each_time(self) -> None:
        self.check_reporter("-static")
