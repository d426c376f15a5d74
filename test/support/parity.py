"""Runs the real sycl-post-link and the shim on one input, and compares all that they do."""

import re
import shutil
from pathlib import Path

from support import tools
from support.case import Case
from support.tools import Argument, Result

REFERENCE = tools.DPCPP_TOOLS / "sycl-post-link"


class ParityCase(Case):
    def run_in(self, name: str, program: Path, arguments: list[Argument]) -> tuple[Path, Result]:
        folder = self.folder / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder, self.sh(program, *arguments, cwd=folder, check=False, timeout=30)

    def assert_parity(self, *arguments: Argument) -> Result:
        """Returns what the reference did. Its files are in reference/, and ours in ours/.

        A reference that crashes gives nothing to compare with, so callers check its exit code.
        """
        theirs, expected = self.run_in("reference", REFERENCE, list(arguments))
        ours, actual = self.run_in("ours", tools.SHIMS / "sycl-post-link", list(arguments))

        if "Stack dump" in expected.stderr and "LLVM ERROR" not in expected.stderr:
            return expected
        self.assertEqual(without_program_path(actual.stderr), without_program_path(expected.stderr))
        self.assertEqual(actual.stdout, expected.stdout)
        self.assertEqual(actual.returncode, expected.returncode)
        self.assertEqual(names_in(ours), names_in(theirs))

        modules = [name for name in names_in(ours) if is_bitcode(theirs / name)]
        for name in sorted(set(names_in(ours)) - set(modules)):
            self.assert_same_text((ours / name).read_text(), (theirs / name).read_text(), name)
        if modules:
            for folder in (ours, theirs):
                self.sh(tools.LLVM_BIN / "llvm-dis", "--", *modules, cwd=folder)
        for name in modules:
            text = name.removesuffix(".bc") + ".ll"
            self.assert_same_text((ours / text).read_text(), (theirs / text).read_text(), name)
        return expected


def names_in(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def is_bitcode(path: Path) -> bool:
    return path.read_bytes().startswith(b"BC\xc0\xde")


def without_program_path(messages: str) -> str:
    return re.sub(r"/\S*/(sycl-post-link)", r"\1", messages)
