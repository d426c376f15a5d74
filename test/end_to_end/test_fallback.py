"""What postlink cannot do goes to the toolchain's own tool, and the reason is counted."""

import shutil
from pathlib import Path

from parity.sources import PROBES
from parity.test_probes import flags_of
from support import tools
from support.linking import LinkCase, objects_of
from support.modules import kernel, module
from support.parity import ParityCase


class Shim(ParityCase):
    def check(self, reason: str, *arguments: str | Path) -> None:
        refused = self.shim(*arguments, check=False)
        self.assertEqual(refused.returncode, 1)
        self.assertEqual(len(refused.stderr.splitlines()), 1, refused.stderr)
        self.assert_counts(fallbacks=0)

        self.env["POSTLINK_FALLBACK"] = "auto"
        self.assertEqual(self.assert_parity(*arguments).returncode, 0)
        self.assert_counts(**{"fallbacks": 1, f"fallbacks_{reason}": 1})
        self.env["POSTLINK_FALLBACK"] = "never"

    def test_openmp(self) -> None:
        for probe in PROBES.glob("openmp-*.ll"):
            self.check("openmp", *flags_of(probe), probe)

    def test_an_unknown_flag(self) -> None:
        self.check("unknown_flag", "-symbols", "-color=false", "-o", "x", PROBES / "split-none.ll")

    def test_an_untested_producer(self) -> None:
        older = tools.OLDER_DPCPP[0] / "bin" / "compiler" / "llvm-link"
        self.sh(older, PROBES / "split-none.ll", "-o", "old.bc")
        for split in (["-split=kernel"], []):
            self.check("untested_producer", *split, "-symbols", "-o", "x", self.folder / "old.bc")

    def test_standard_input_still_reaches_the_real_tool(self) -> None:
        text = module('@e = global i8 0, section "omp_offloading_entries"', kernel("k"))
        self.shim(
            "-split=kernel",
            "-symbols",
            "-o",
            "x.table",
            input=text,
            env={"POSTLINK_FALLBACK": "auto"},
        )
        self.assertEqual((self.folder / "x_0.sym").read_text(), "k\n")
        self.assert_counts(fallbacks_openmp=1)

    def test_an_input_that_only_postlink_rejects(self) -> None:
        self.check(
            "rejected_input", "-split=kernel", "-symbols", "-o", "x", self.write("empty", "")
        )

    def test_a_users_error_is_no_fallback(self) -> None:
        self.env["POSTLINK_FALLBACK"] = "auto"
        probe = PROBES / "dg-two-images.err.ll"
        result = self.shim(*flags_of(probe), probe, check=False)
        self.assertEqual(result.stderr.count("more than one device image"), 1)
        self.assert_counts(fallbacks=0)


class Launcher(LinkCase):
    def test_a_daemon_that_cannot_start_does_not_break_the_link(self) -> None:
        self.env["POSTLINK_DIR"] = str(self.write("a-file", ""))
        for driver in ([], ["--offload-new-driver"]):
            objects = objects_of("demo", *driver)
            self.env["POSTLINK_FALLBACK"] = "never"
            self.assertIn("a-file", self.launch(*driver, *objects, check=False).stderr)
            self.env["POSTLINK_FALLBACK"] = "auto"
            for result in (
                self.launch(*driver, *objects),
                self.stock(*driver, *objects, "-B", tools.SHIMS, output="shimmed"),
            ):
                self.assertRegex(result.stderr, r"\Apostlink: warning: .*a-file.*\n\Z")
            self.sh("./ours")
            self.sh("./shimmed")

    def test_an_object_that_postlink_cannot_read_is_unbundled_by_the_toolchain(self) -> None:
        # The section .llvm.offloading is damaged, which the old offload driver never reads.
        arguments = [self.compile_main("first"), self.compile_kernel("first")]
        self.write("damaged", b"no offload binary")
        self.sh("objcopy", "--add-section", ".llvm.offloading=damaged", "first.o")
        self.env["POSTLINK_FALLBACK"] = "auto"
        self.stock(*arguments)
        self.assertEqual(self.launch(*arguments).stderr, "")
        self.assert_same_images("ours", "stock")

    def test_an_error_that_the_toolchain_confirms_is_printed_once_and_not_counted(self) -> None:
        main, square, total = objects_of("demo")
        arguments = [main, square, shutil.copy(square, self.folder / "again.o"), total]
        self.env["POSTLINK_FALLBACK"] = "auto"
        stock = self.sh("icpx", "-fsycl", *arguments, check=False)
        result = self.launch(*arguments, check=False)
        self.assertIn("multiply defined", stock.stderr)
        self.assertEqual((result.returncode, result.stderr), (stock.returncode, stock.stderr))
        self.assert_counts(fallbacks=0)
