"""Random sequences of links, each run with and without postlink in two equal directories.

TEST_SEED is the seed of the first sequence, and TEST_COUNT the number of sequences.
"""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from support import tools
from support.images import Image, images_in
from support.link_grammar import Link, LinkSequence, compile_runner
from support.linking import SPIRV_MAGIC, LinkCase, description

FIRST_SEED = int(os.environ.get("TEST_SEED", "0"))
SEQUENCE_COUNT = int(os.environ.get("TEST_COUNT", "10"))
LINKS_PER_SEQUENCE = 4


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    # "created", "modified" or "deleted", and the text of a log.
    files: dict[str, str]
    # The programs that a dry run lists.
    jobs: list[str]
    stderr: str


def stat_files(directory: Path) -> dict[str, tuple[int, int, int]]:
    return {
        str(path.relative_to(directory)): (status.st_ino, status.st_mtime_ns, status.st_size)
        for path in directory.rglob("*")
        if not path.is_dir() and (status := path.lstat())
    }


class Differential(LinkCase):
    def run_link(self, link: Link, directory: Path, variables: dict[str, str]) -> Outcome:
        self.sh("sh", "-ec", "\n".join(link.preparation), cwd=directory)
        before = stat_files(directory)
        result = self.sh("sh", "-c", link.command, cwd=directory, env=variables, check=False)
        after = stat_files(directory)
        files = dict.fromkeys(before.keys() - after.keys(), "deleted")
        for name, status in after.items():
            if status != before.get(name):
                files[name] = "modified" if name in before else "created"
                if name.endswith(".log"):
                    files[name] += ": " + (directory / name).read_text()
        jobs = re.findall(r'^ *"?/\S*/([\w.+-]+)"? ', result.stderr, re.M)
        return Outcome(result.returncode, files, jobs if link.is_dry_run else [], result.stderr)

    def make_executable(self, directory: Path, output: str) -> Path:
        if output == "app":
            return directory / output
        # Outside `directory`, whose files are compared.
        program = directory.with_suffix(".program")
        self.sh(
            "g++", "-no-pie", compile_runner(), "-Wl,--no-as-needed,--allow-shlib-undefined",
            directory / output, f"-L{tools.DPCPP}/lib", "-lsycl", "-o", program,
        )  # fmt: skip
        return program

    def describe_host_code(self, binary: Path) -> list[str]:
        """What the linker's flags and variables, and a wrapper's later steps, have decided."""
        text = self.sh("readelf", "--dynamic", "--sections", binary).stdout
        found = re.findall(r"\((?:NEEDED|RUNPATH|RPATH)\).*|\.symtab", text)
        return [*found, oct(binary.stat().st_mode)]

    def read_images(self, directory: Path, output: str, program: Path) -> list[Image]:
        # The addresses in an object are not resolved yet.
        return images_in(program if output.endswith(".o") else directory / output)

    def assert_same_code(self, actual: Image, expected: Image) -> None:
        if actual.code == expected.code or expected.compressed:
            return
        if expected.code.startswith(SPIRV_MAGIC):
            self.assert_same_text(self.code_of(actual), self.code_of(expected), "the SPIR-V")
        else:
            self.fail(f"the binary of {expected.entries} differs")

    def assert_same_product(self, ours: Path, stock: Path, output: str) -> int:
        """Returns the number of kernels that ran."""
        self.assertEqual(*(self.describe_host_code(side / output) for side in (ours, stock)))
        programs = [self.make_executable(side, output) for side in (ours, stock)]
        actual, expected = map(self.read_images, (ours, stock), [output] * 2, programs)
        self.assertEqual(list(map(description, actual)), list(map(description, expected)))
        actual_run, expected_run = (self.sh(program, check=False) for program in programs)
        self.assertEqual(*(sorted(run.stdout.splitlines()) for run in (actual_run, expected_run)))
        self.assertEqual(actual_run.returncode, expected_run.returncode)
        for actual_image, expected_image in zip(actual, expected, strict=True):
            self.assert_same_code(actual_image, expected_image)
        return len(expected_run.stdout.splitlines())

    def assert_same_link(self, link: Link, directory: Path, variables: dict[str, str]) -> int:
        """Returns the number of kernels that ran."""
        ours, stock = directory / "ours", directory / "stock"
        expected = self.run_link(link, stock, {"LAUNCHER": "", "DROP_IN": ""})
        # Only the toolchain can confirm that an input is wrong.
        fallback = {"POSTLINK_FALLBACK": "auto"} if link.has_mistake or expected.exit_code else {}
        actual = self.run_link(link, ours, variables | fallback)
        messages = f"\nours:\n{actual.stderr[-1500:]}\nstock:\n{expected.stderr[-1500:]}"
        self.assertEqual(replace(actual, stderr=""), replace(expected, stderr=""), messages)
        counts = self.stats()
        if link.is_dry_run or expected.exit_code != 0:
            return 0
        self.assertGreater(counts["jobs"] + counts["fallbacks"], 0, "postlink was bypassed")
        return self.assert_same_product(ours, stock, link.output)

    def check_sequence(self, seed: int) -> int:
        """Returns the number of kernels that ran."""
        sequence = LinkSequence(seed)
        variables = {
            "LAUNCHER": str(tools.POSTLINK) if sequence.uses_launcher else "",
            "DROP_IN": "" if sequence.uses_launcher else f"-B {tools.SHIMS}",
        }
        directory = self.folder / str(seed)
        for side in ("ours", "stock"):
            (directory / side).mkdir(parents=True)
        # An empty cache, so that a sequence can be reproduced alone.
        self.use_daemon(f"{seed}/daemon")
        script = [f"{name}='{value}'" for name, value in variables.items()]
        kernel_count = 0
        try:
            for link in sequence.draw_links(LINKS_PER_SEQUENCE):
                script += [*link.preparation, link.command]
                kernel_count += self.assert_same_link(link, directory, variables)
        except AssertionError as error:
            error.add_note(
                f"\nTEST_SEED={seed} TEST_COUNT=1 repeats this. So do these commands in an empty"
                " directory; stock DPC++ has the first two variables empty.\n" + "\n".join(script)
            )
            raise
        finally:
            self.postlink("stop")
        return kernel_count

    def test_links_behave_as_with_stock(self) -> None:
        kernel_counts = []
        for seed in range(FIRST_SEED, FIRST_SEED + SEQUENCE_COUNT):
            with self.subTest(seed=seed):
                kernel_counts.append(self.check_sequence(seed))
        if len(kernel_counts) >= 5:
            self.assertGreater(sum(kernel_counts), 4 * len(kernel_counts), "most links should run")
