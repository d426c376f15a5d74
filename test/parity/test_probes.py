"""Each probe shows one behaviour of sycl-post-link. Its first line holds its flags."""

from pathlib import Path

from parity.sources import PROBES
from support import tools
from support.parity import ParityCase


def flags_of(probe: Path) -> list[str]:
    line = probe.read_text().splitlines()[0].removeprefix("; FLAGS:")
    flags = [flag.replace("$DEVICELIB_DIR", str(tools.DPCPP / "lib")) for flag in line.split()]
    return flags if "-o" in flags else [*flags, "-o", "out.table"]


class Probes(ParityCase):
    def check_all(self, as_bitcode: bool) -> None:
        probes = [
            probe for probe in sorted(PROBES.glob("*.ll")) if not probe.name.startswith("openmp")
        ]
        self.assertGreater(len(probes), 30)
        for probe in probes:
            with self.subTest(probe.name):
                source = probe
                if as_bitcode:
                    source = self.folder / "input.bc"
                    self.sh(tools.DPCPP_TOOLS / "llvm-link", probe, "-o", source)
                result = self.assert_parity(*flags_of(probe), source)
                self.assertEqual(result.returncode != 0, probe.name.endswith(".err.ll"))
        self.assert_counts(fallbacks=0, worker_crashes=0)

    def test_as_text(self) -> None:
        self.check_all(as_bitcode=False)

    def test_as_the_toolchains_bitcode(self) -> None:
        self.check_all(as_bitcode=True)
