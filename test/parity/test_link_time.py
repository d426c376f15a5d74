"""Programs that are linked with POSTLINK_LTO=full still translate, run and say the same."""

import re
from pathlib import Path

from parity.sources import INPUTS, device_code
from support import tools
from support.case import Case
from support.linking import PASSING, PROGRAMS, flags_of, objects_of

FULL = {"POSTLINK_LTO": "full"}
NO_FUSION = 0x800000


class LinkTime(Case):
    def link(self, sources: list[Path], flags: list[str]) -> None:
        objects = tools.compile_objects(sorted(sources), flags)
        self.sh(tools.ICPX, *flags, "-B", tools.SHIMS, *objects, env=FULL)

    def test_programs_pass(self) -> None:
        folders = [PROGRAMS / name for name in PASSING]
        self.assertGreater(len(folders), 5)
        for folder in sorted(folders):
            with self.subTest(folder.name):
                self.link(list(folder.glob("*.cpp")), flags_of(folder.name))
                self.sh("./a.out", timeout=60)
        self.assert_counts(fallbacks=0, worker_crashes=0)

    def test_a_sanitizer_reports_only_real_errors(self) -> None:
        flags = ["-fsycl", "-O2", "-Xarch_device", "-fsanitize=address"]
        self.link([INPUTS / "overflow.cpp", INPUTS / "dae_ext.cpp"], flags)
        self.assertEqual(self.sh("./a.out", timeout=60).stdout, "6\n")
        result = self.sh("./a.out", "beyond", check=False, timeout=60)
        self.assertIn("out-of-bounds-access", result.stderr)

    def test_calls_vanish_and_requirements_stay(self) -> None:
        objects = objects_of("link-time-mix")
        libraries = [
            f"--device-lib={tools.DPCPP}/lib/libsycl-{name}.bc"
            for name in ("crt", "cmath", "fallback-cassert", "fallback-cmath")
        ]
        for lto in ("dae", "full"):
            options = ["--split=none", "--emit=ll", f"--lto={lto}"]
            self.postlink("compile", *objects, *libraries, *options, "-o", lto)
        plain, optimized = (self.folder / lto / "images_0.ll" for lto in ("dae", "full"))
        for callee in ("@_Z5scale", "@_Z5widen", "@tgammaf("):
            self.assertIn(callee, plain.read_text())
            self.assertNotIn(callee, optimized.read_text())

        def promises(image: Path) -> list[str]:
            sets = re.split(r"^(?=\[)", image.with_suffix(".prop").read_text(), flags=re.M)
            return [text for text in sets if not text.startswith("[SYCL/kernel param opt]")]

        self.assertEqual(promises(optimized), promises(plain))

    def test_nofusion_reaches_spirv_at_every_level(self) -> None:
        bitcode = device_code(INPUTS / "nofusion.cpp", "-O2", "-fno-sycl-early-optimizations")
        for level in range(4):
            with self.subTest(level):
                self.postlink("compile", bitcode, "--lto=full", f"-O{level}", "--emit=spv", "-o.")
                self.sh(tools.DPCPP_TOOLS / "llvm-spirv", "-to-text", "images_0.spv")
                text = (self.folder / "images_0.spt").read_text()
                controls = [int(word) for word in re.findall(r"LoopMerge \d+ \d+ (\d+)", text)]
                self.assertEqual(sum(bool(word & NO_FUSION) for word in controls), 2)
                # Each of the four loops still has its own exit test.
                self.assertEqual(text.count("BranchConditional"), 4)
