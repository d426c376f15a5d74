"""What a cache keeps across builds of postlink."""

import gzip

from support import tools
from support.case import Case

SOURCE = (
    'target triple = "spir64-unknown-unknown"\ndefine spir_kernel void @kernel() { ret void }\n'
)
COMPILE = ["compile", "kernel.ll", "--emit=spv", "-o", "out"]


class Upgrade(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("kernel.ll", SOURCE)

    def test_another_build_reuses_the_back_ends_and_not_the_images(self) -> None:
        self.postlink(*COMPILE)
        self.assert_counts(images_built=1, tool_runs=1)
        self.sh(self.install_other_build() / "postlink", *COMPILE)
        self.assert_counts(images_built=1, tool_runs=0, tool_hits=1)

    def test_a_cache_of_the_first_release_keeps_its_counters_and_gives_no_hit(self) -> None:
        # That release ran COMPILE three times in it.
        stored = (tools.TEST_DIR / "daemon/format1/index.sqlite.gz").read_bytes()
        self.write("daemon/cache/v1/index.sqlite", gzip.decompress(stored))
        self.assertRegex(self.postlink("cache", "verify").stdout, r"Removed 0 .* holds [1-9]")
        self.assert_counts(jobs=3, job_hits=2, images_built=1, tool_runs=1, tool_hits=2)
        self.postlink(*COMPILE)
        self.assert_counts(job_hits=0, tool_hits=0, tool_runs=1)
