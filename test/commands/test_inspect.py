"""postlink inspect, on each kind of file that a build makes."""

import json
import re
import struct
from pathlib import Path
from typing import Any

from support import tools
from support.images import images_in
from support.linking import LinkCase, objects_of
from support.modules import kernel, module

REQUIREMENTS = "SYCL/device requirements"


class Inspect(LinkCase):
    def images(self, *files: str | Path) -> list[dict[str, Any]]:
        return json.loads(self.postlink("inspect", "--json", *files).stdout)["images"]

    def test_a_program_from_the_driver_and_from_the_launcher(self) -> None:
        for driver in ([], ["--offload-new-driver"]):
            objects = objects_of("demo", *driver)
            self.stock(*driver, *objects)
            self.launch(*driver, *objects)
            for program in ("stock", "ours"):
                shown = [
                    (tuple(one["symbol"] for one in image["kernels"]), image["size"])
                    for image in self.images(program)
                ]
                held = images_in(self.folder / program)
                self.assertCountEqual(shown, [(one.entries, len(one.code)) for one in held])
                self.assertIn("  kernel main::Fill\n", self.postlink("inspect", program).stdout)

    def test_objects_and_archives(self) -> None:
        main, square, total = objects_of("demo")
        self.sh("ar", "rcs", "libsteps.a", square, total)
        images = self.images(main, "libsteps.a")
        self.assertEqual([len(image["kernels"]) for image in images], [2, 0, 1])
        self.assertIn("libsteps.a(sum.o)", images[2]["origin"])
        self.assertRegex(images[2]["kernels"][0]["name"], r"^sum\(sycl::.*\)::Sum$")
        self.assertIn("  kernel sum::Sum\n", self.postlink("inspect", total).stdout)

    def test_constants_are_the_same_in_an_object_a_table_and_a_prop_file(self) -> None:
        (source,) = objects_of("specconst-padded-jit")
        self.postlink("compile", source, "-o", "made")
        (self.folder / "made").rename(self.folder / "moved")
        for file in (source, "moved/images.table", "moved/images_0.prop"):
            (image,) = self.images(file)
            sets = image["properties"]
            dial, mark, span = (
                members for _, members in sorted(sets["SYCL/specialization constants"].items())
            )
            self.assertEqual([member["offset"] for member in dial], [0, 8, 16])
            self.assertEqual(dial[1]["default_as_real"], "1.5")
            defaults = [member["default"] for member in (dial[0], dial[2], *mark, *span)]
            self.assertEqual(defaults, [ord("a"), 7, ord("m"), 900])
            self.assertEqual(sets[REQUIREMENTS]["aspects"], ["fp64"])
            masks = list(sets["SYCL/kernel param opt"].values())
            self.assertEqual(masks, [{"arguments": 2, "removed": [1]}])
        text = self.postlink("inspect", source).stdout
        self.assertRegex(text, r"\n    spanId \(uid\w+\): default 900, ")

    def test_every_aspect_has_the_toolchains_name(self) -> None:
        headers = (tools.DPCPP / "include" / "sycl" / "info").glob("aspects*.def")
        text = "".join(path.read_text() for path in headers)
        pattern = r"__SYCL_ASPECT(?:_DEPRECATED)?\((\w+),\s*(\d+)"
        aspects = {int(number): name for name, number in re.findall(pattern, text)} | {999: 999}
        numbers = ", ".join(f"i32 {number}" for number in aspects)
        needy = kernel("k").replace('" {', '" !sycl_used_aspects !900 {')
        self.assemble("k.bc", module(needy, f"!900 = !{{{numbers}}}\n"))
        (image,) = self.images("k.bc")
        self.assertGreater(len(aspects), 80)
        self.assertCountEqual(image["properties"][REQUIREMENTS]["aspects"], aspects.values())

    def test_short_names_keep_what_tells_kernels_apart(self) -> None:
        names = {
            "_ZTSZZ4normIfEvPT_ENKUlRN4sycl3_V17handlerEE0_clES5_EUlvE_": (
                "void norm<float>::'lambda0'::'lambda'"
            ),
            "_ZTSN12_GLOBAL__N_14CopyIL4Kind1EEE": "(anonymous namespace)::Copy<(Kind)1>",
            "_ZTSZNK4StepclEiE4Tile": "Step::operator()::Tile",
            "plain": "plain",
        }
        self.write("k.ll", module(*map(kernel, names)))
        text = self.postlink("inspect", "k.ll").stdout
        self.assertCountEqual(re.findall("  kernel (.*)", text), names.values())

    def test_other_files_get_one_line(self) -> None:
        self.assertEqual(self.postlink("inspect", "/bin/sh").stdout, "No device images.\n")
        contents = {
            "empty": b"",
            "image.spv": struct.pack("<I", 0x07230203) * 500,
            "notes.json": b"{" * 5000,
            "cut.bc": self.assemble("whole.bc", module(kernel("k"))).read_bytes()[:200],
            "cut.o": objects_of("demo")[0].read_bytes()[:2000],
            "cut-program": Path("/bin/sh").read_bytes()[:2000],
            "bad.prop": b"[SYCL/misc properties]\noptLevel\n",
            "lost.table": b"[Code]\nlost.bc\n",
        }
        for name, content in contents.items():
            self.write(name, content)
        self.stock("-fsycl-link", *objects_of("demo"), output="wrapped.o")
        for name in [*contents, "wrapped.o", "missing", "tmp"]:
            result = self.postlink("inspect", name, check=False)
            self.assertEqual((result.returncode, result.stdout), (1, ""), name)
            self.assertRegex(
                result.stderr, rf"\Apostlink: .{{0,40}}{Path(name).stem}.{{0,200}}\n\Z"
            )
