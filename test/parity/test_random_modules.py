"""Random modules and flags against the real sycl-post-link. TEST_SEEDS=A:B tries others."""

import os

from parity.random_module import Generator
from support import tools
from support.parity import ParityCase

FIRST, END = map(int, os.environ.get("TEST_SEEDS", "0:250").split(":"))


class RandomModules(ParityCase):
    def test_seeds(self) -> None:
        succeeded = 0
        for seed in range(FIRST, END):
            with self.subTest(seed=seed):
                generator = Generator(seed)
                source = self.write("input.ll", generator.module())
                if seed % 2:
                    source = self.folder / "input.bc"
                    self.sh(tools.LLVM_BIN / "llvm-as", "-disable-verify", "input.ll", "-o", source)
                libraries = [f"--device-lib-dir={tools.DPCPP}/lib"] if seed % 5 == 0 else []
                result = self.assert_parity(*generator.flags(), *libraries, source)
                succeeded += result.returncode == 0
        self.assertGreater(succeeded, (END - FIRST) * 0.8, "most modules should be valid")
