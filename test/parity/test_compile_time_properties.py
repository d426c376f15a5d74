"""The compiler's own lowering of a source is the oracle for ours."""

import re
from pathlib import Path

from parity.sources import INPUTS, device_code
from support import tools
from support.case import Case

PROPS = INPUTS / "props.cpp"
TABLE = INPUTS / "props_table.cpp"
UNLOWERED = ("-O0", "-Xclang", "-disable-llvm-passes")
# What other passes of the compiler add or remove.
UNRELATED = r',? !(srcloc|sycl_fixed_targets|sycl_used_aspects) !\d+| "sycl-optlevel"="0"'
# On a variable or a parameter the compiler leaves a cache hint's raw value, which the translator
# rejects. We write levels and controls there too.
CACHE_HINT = r'"sycl-(cache|prefetch)-'


def spelled_out(text: str) -> str:
    """Variables, functions and execution modes, with no numbered references left in them."""
    text = re.sub(UNRELATED, "", text)
    known = dict(re.findall(r"^(![0-9]+|@\.(?:str|args)\S*) = (.*)$", text, re.M))
    known |= dict(re.findall(r"^attributes (#\d+) = (.*)$", text, re.M))

    def expand(line: str) -> str:
        def replace(match: re.Match[str]) -> str:
            value = known[match[0]]
            return "distinct" if value.startswith("distinct") else expand(value)

        return re.sub(r"![0-9]+|#\d+|@\.(?:str|args)[.0-9]*", replace, line)

    lines = []
    for line in re.findall(r"^(?:@\w|define |  |!spirv\.ExecutionMode).*", text, re.M):
        head, *attachments = re.split(r" (?=![a-zA-Z_.]+ ![0-9])", line.removesuffix(" {"))
        line = expand(" ".join([head, *sorted(attachments)]))
        lines.append(line.split(" !")[0] if re.search(CACHE_HINT, line) else line)
    return "\n".join(lines)


class CompileTimeProperties(Case):
    def compile(self, bitcode: Path, *options: str) -> None:
        self.postlink("compile", bitcode, "--lto=off", *options, "-o", ".")

    def lowered(self, bitcode: Path) -> str:
        self.compile(bitcode, "--split=none", "--emit=ll")
        return (self.folder / "images_0.ll").read_text()

    def test_matches_the_compiler(self) -> None:
        for source in (PROPS, TABLE):
            with self.subTest(source.name):
                expected = spelled_out(self.lowered(device_code(source, "-O0")))
                self.assertIn("!spirv.Decorations", expected)
                actual = spelled_out(self.lowered(device_code(source, *UNLOWERED)))
                self.assert_same_text(actual, expected, source.name)

    def test_changes_nothing_that_is_lowered(self) -> None:
        sanitized = ["-O2", "-Xarch_device", "-fsanitize=address"]
        inputs = [device_code(PROPS, *flags) for flags in (["-O0"], ["-O2"], sanitized)]
        inputs += [device_code(TABLE, level) for level in ("-O0", "-O2")]
        for bitcode in inputs:
            # The shim never lowers properties.
            flags = ["-S", "-emit-only-kernels-as-entry-points", "-spec-const=native"]
            self.shim(*flags, "-properties", bitcode, "-o", "plain.table")
            self.assert_same_text(self.lowered(bitcode), (self.folder / "plain_0.ll").read_text())

    def test_splits_and_describes_as_if_the_compiler_had_lowered(self) -> None:
        def requirements(bitcode: Path) -> dict[str, list[str]]:
            self.compile(bitcode)
            return {
                path.with_suffix(".sym").read_text(): re.findall(r".*group.*", path.read_text())
                for path in self.folder.glob("*.prop")
            }

        actual = requirements(device_code(PROPS, *UNLOWERED))
        self.assertEqual(len(actual["_ZTS5Sizes\n"]), 3)
        self.assertEqual(actual, requirements(device_code(PROPS, "-O0")))

    def test_decorations_reach_spirv(self) -> None:
        bitcode = device_code(PROPS, "-O2", "-Xclang", "-disable-llvm-passes")
        for lto in ("off", "full"):
            self.postlink("compile", bitcode, f"--lto={lto}", "--split=none", "--emit=spv", "-o.")
            self.sh(tools.DPCPP_TOOLS / "llvm-spirv", "-to-text", "images_0.spv")
            text = (self.folder / "images_0.spt").read_text()
            for decoration in (
                "CacheControlLoadINTEL 0 1", "CacheControlLoadINTEL 2 0",
                "CacheControlLoadINTEL 0 3", "CacheControlStoreINTEL 1 2", "Alignment 64",
                "BufferLocationINTEL 1", "MMHostInterfaceAddressWidthINTEL 32",
                'HostAccessINTEL 0 "_Z11rich_global"', 'HostAccessINTEL 2 "_Z12plain_global"',
            ):  # fmt: skip
                with self.subTest(lto=lto, decoration=decoration):
                    self.assertTrue(re.search(rf"Decorate \d+ {decoration}", text))
            self.assertRegex(text, r"ExecutionMode \d+ 17 8 4 1")
