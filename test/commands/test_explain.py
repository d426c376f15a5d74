"""postlink explain and POSTLINK_TRACE."""

import itertools
import json
import re
import shutil
from collections import Counter
from pathlib import Path

from bench.workload import source_of
from support import tools
from support.images import images_in
from support.linking import CPU_AOT, PER_KERNEL, LinkCase, objects_of
from support.modules import call, declare, function, kernel, module


class ExplainCase(LinkCase):
    def explain(self, *arguments: str) -> str:
        return self.postlink("explain", *arguments).stdout

    def reasons(self, *arguments: str) -> dict[str, int]:
        rows = re.findall(r"(?m)^ +(\d+)  because (.*)", self.explain(*arguments))
        return {reason: int(count) for count, reason in rows}


class Reasons(ExplainCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("a.ll", module(declare("f"), kernel("a1", call("f")), kernel("a2")))
        self.write("b.ll", module(kernel("b", source="b.cpp")))
        self.write("f.ll", module(function("f")))
        self.link()

    def link(self, *flags: str, output: str = "out", **env: str) -> None:
        inputs = ("a.ll", "b.ll", "f.ll", "--split=kernel")
        self.postlink("compile", *inputs, *flags, "-o", output, env=env)

    def test_a_first_link_and_a_repeat(self) -> None:
        self.assertEqual(self.reasons(), {"no earlier link of this output is recorded": 3})
        self.link()
        self.assertIn("Images: 3, rebuilt: 0\n", self.explain())

    def test_an_edit_is_named_however_the_output_is_spelt(self) -> None:
        self.write("f.ll", module(function("f", value=2)))
        self.link(output="./out")
        self.assertEqual(set(self.reasons()), {"f.ll changed"})
        self.assertRegex(self.explain(), r"(?s)The slowest\n.* s  a1\n")
        self.assertNotRegex(self.explain(), r" s  b\n")

    def test_a_removed_input_that_gave_a_shared_function(self) -> None:
        self.write("first.ll", module(function("f", value=5, linkage="weak_odr")))
        self.write("f.ll", module(function("f", linkage="weak_odr")))
        inputs = ("a.ll", "f.ll", "--split=kernel", "-o", "out")
        self.postlink("compile", "first.ll", *inputs)
        self.postlink("compile", *inputs)
        self.assertEqual(set(self.reasons()), {"of other inputs (first.ll was removed)"})

    def test_flags_salt_and_eviction(self) -> None:
        self.link("--lto=off")
        self.assertEqual(self.reasons(), {"the flags changed (now lto=off, was lto=dae)": 3})
        self.link("--lto=off", POSTLINK_SALT="x")
        self.assertEqual(self.reasons(), {"the salt changed": 3})
        self.postlink("cache", "clear")
        self.link("--lto=off", POSTLINK_SALT="x")
        self.assertRegex(*self.reasons(), "^nothing changed")

    def test_an_input_that_always_changes(self) -> None:
        for value in (2, 3):
            self.assertNotIn("What would help", self.explain())
            self.write("b.ll", module(kernel("b", value=value, source="b.cpp")))
            self.link()
        advice = self.explain().split("What would help\n")[1]
        self.assertEqual(re.findall(r"\w+\.ll", advice), ["b.ll"])

    def test_a_name_that_the_compiler_draws_at_random(self) -> None:
        for prefix in ("uid1", "uid2", "uid3"):
            tally = (
                '@tally = internal addrspace(1) global i32 0 "sycl-device-global-size"="4" '
                f'"sycl-unique-id"="{prefix}____ZL5tally"\n'
            )
            user = kernel("b", "store volatile i32 1, ptr addrspace(1) @tally", source="b.cpp")
            self.write("b.ll", module(tally, user))
            self.link()
        self.assertIn("-Xclang -fsycl-unique-prefix=", self.explain())

    def test_a_link_is_chosen_by_number_path_name_or_part(self) -> None:
        self.link(output="out-of-tree")
        rows = self.explain("--list").splitlines()
        self.assertEqual([row.split()[0] for row in rows], ["1", "2"])
        newer, older = (row.split(maxsplit=1)[1] for row in rows)
        for choice, row in {
            "1": newer,
            "2": older,
            "./out": older,
            "out": older,
            "f-t": newer,
        }.items():
            self.assertEqual(self.explain(choice).splitlines()[0], row)
        for choice in ("0", "3", "elsewhere"):
            self.assertIn("--list", self.postlink("explain", choice, check=False).stderr)

    def test_a_damaged_record_is_passed_over(self) -> None:
        self.link()
        max((self.daemon_dir / "links").iterdir()).write_bytes(b"\xff" * 20)
        self.assertEqual(len(self.explain("--list").splitlines()), 1)


class RealLinks(ExplainCase):
    def place(self, number: int, kernels: int, edited: bool = False) -> None:
        source = self.write(f"part{number}.cpp", source_of(number, kernels, edited))
        shutil.copy(tools.compile_object(source, ["-fsycl", "-O2", CPU_AOT]), self.folder)

    def test_ahead_of_time(self) -> None:
        self.use_translator()
        self.place(0, 2)
        self.place(1, 3)
        self.launch(CPU_AOT, "-fsycl-device-code-split=per_source", "part0.o", "part1.o")
        self.assertIn(PER_KERNEL, self.explain())
        self.launch(CPU_AOT, PER_KERNEL, "part0.o", "part1.o")
        self.assertRegex(*self.reasons(), r"^the flags changed \(now split=kernel, was split=")
        self.assertNotIn(PER_KERNEL, self.explain())

        self.place(1, 3, edited=True)
        self.launch(CPU_AOT, PER_KERNEL, "part0.o", "part1.o")
        count = len(images_in(self.folder / "ours"))
        self.assertIn(f"Images: {count}, rebuilt: 3, given to a back end: 1\n", self.explain())
        self.assertEqual(self.reasons(), {"part1.o changed": 3})

    def test_a_flag_of_a_back_end_after_a_link_that_failed(self) -> None:
        self.launch(*objects_of("demo"))
        self.launch(
            *objects_of("demo"), shutil.copy(objects_of("demo")[1], self.folder), check=False
        )
        self.assertIn("It failed", self.explain())
        self.launch(*objects_of("demo"), "-Xspirv-translator", "--spirv-mem2reg")
        reason = "the flags of llvm-spirv changed (now --spirv-mem2reg)"
        self.assertEqual(self.reasons(), {reason: 2})

    def test_the_shims_and_a_fallback(self) -> None:
        self.sh("icpx", "-fsycl", "-B", tools.SHIMS, *objects_of("demo"))
        self.assertRegex(self.explain(), r"(?s)/main \(linked with -B\), .*rebuilt: 2\n")
        self.write("k.ll", module(kernel("k")))
        self.shim("-symbols", "-color=false", "-o", "x", "k.ll", env={"POSTLINK_FALLBACK": "auto"})
        self.assertRegex(self.explain(), r"own tools\n  unknown_flag: .*-color")


class Trace(ExplainCase):
    def events_in(self, path: Path) -> list[dict]:
        events = json.loads(path.read_text())["traceEvents"]
        lanes = {one["tid"]: one["args"]["name"] for one in events if one["ph"] == "M"}
        spans = sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["tid"], e["ts"]))
        for one, after in itertools.pairwise(spans):
            self.assertGreaterEqual(one["ts"], 0)
            if one["tid"] == after["tid"]:
                self.assertLessEqual(one["ts"] + one["dur"], after["ts"])
        return [span | {"lane": lanes[span["tid"]]} for span in spans]

    def test_a_lane_for_each_worker_and_a_span_for_each_step(self) -> None:
        self.use_translator()
        self.env |= {"POSTLINK_TRACE": "trace.json", "POSTLINK_JOBS": "2"}
        self.launch(*objects_of("demo"))
        events = self.events_in(self.folder / "trace.json")
        self.assertEqual({one["lane"] for one in events}, {"client", "worker 1", "worker 2"})
        counts = Counter(one["name"] for one in events)
        self.assertEqual([counts[name] for name in ("build", "translate", "ld")], [2, 2, 1])

    def test_the_jobs_of_two_targets_do_not_overlap(self) -> None:
        targets = "-fsycl-targets=spir64_x86_64,spir64"
        self.env["POSTLINK_TRACE"] = "trace.json"
        self.launch(targets, *objects_of("demo", targets))
        names = [one["name"] for one in self.events_in(self.folder / "trace.json")]
        self.assertEqual((names.count("the device link"), names.count("compile")), (2, 2))

    def test_a_folder_gets_a_file_for_each_link(self) -> None:
        (self.folder / "traces").mkdir()
        self.env["POSTLINK_TRACE"] = "traces"
        objects = objects_of("demo")
        self.launch(*objects, output="one")
        self.launch(*objects, output="two")
        one, two = map(self.events_in, sorted((self.folder / "traces").iterdir()))
        self.assertIn("build", [span["name"] for span in one])
        self.assertEqual({span["lane"] for span in two}, {"client"})

    def test_a_trace_that_cannot_be_written_does_not_fail_the_link(self) -> None:
        self.env["POSTLINK_TRACE"] = "missing/trace.json"
        self.assertIn("missing/trace.json", self.launch(*objects_of("demo")).stderr)
