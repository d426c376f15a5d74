"""The self-checking programs, through the shims and through the launcher."""

from pathlib import Path

from support import tools
from support.linking import CPU_AOT, NO_SPLIT, PASSING, PER_KERNEL, LinkCase, flags_of, objects_of


class Programs(LinkCase):
    def check(self, program: str, *extra: str) -> None:
        compile_flags = [flag for flag in extra if flag != PER_KERNEL]
        arguments = [*flags_of(program), *extra, *objects_of(program, *compile_flags)]
        # The launcher's images hold only the debug info that their code refers to.
        self.assert_links_like_stock(*arguments, with_code="-g" not in extra)

        self.stock(*arguments, "-B", tools.SHIMS, output="shimmed")
        self.assertTrue(
            (self.folder / "shimmed").read_bytes() == (self.folder / "stock").read_bytes(),
            "the shims should give the very same program",
        )
        self.sh("./shimmed")
        counts = self.stats()
        self.assertEqual((counts["fallbacks"], counts["job_failures"]), (0, 0))
        self.assertGreater(counts["images_built"] + counts["images_reused"], 1)

    def test_each_program(self) -> None:
        for program in PASSING:
            with self.subTest(program):
                self.check(program)

    def test_other_settings(self) -> None:
        for extra in (
            ["-O0", "-g"],
            ["-O0", "-g", PER_KERNEL],
            [CPU_AOT, PER_KERNEL],
            [NO_SPLIT],
        ):
            with self.subTest(extra):
                self.check("demo", *extra)

    def test_debug_info_keeps_only_what_the_code_refers_to(self) -> None:
        objects = objects_of("demo", "-O0", "-g")
        self.postlink("compile", *objects, "--split=kernel", "--lto=off", "--emit=ll", "-o", "out")
        [text] = [
            text
            for text in map(Path.read_text, (self.folder / "out").glob("*.ll"))
            if "@_ZTSZ3sum" in text
        ]
        self.assertIn('!DILocalVariable(name: "i"', text)
        self.assertNotIn('name: "square"', text)
        self.assertNotIn('name: "wcstombs"', text)
        self.assertNotRegex(text, "retainedTypes:|enums:")
        self.assertEqual(text.count("!DICompileUnit("), 1)

    def test_two_kernels_with_one_name_get_a_warning_that_names_both_objects(self) -> None:
        first, second = objects_of("duplicate-kernel-name")
        for _ in ("cold", "cached"):
            warning = self.launch(first, second).stderr
            self.assertIn(
                f"different kernels named 'Stamp' are defined in {first} and {second}", warning
            )

    def test_copies_of_an_inline_kernel_get_no_warning(self) -> None:
        self.write("both.hpp", """#include <sycl/sycl.hpp>
            template <class T> void fill(sycl::queue &q, T *p) { q.single_task([=] { *p = 7; }); }
            """)  # fmt: skip
        sources = [
            self.write(f"{name}.cpp", f"""#include "both.hpp"
                void {name}(sycl::queue &q, int *p) {{ {own} fill(q, p); }}""")
            for name, own in (("a", ""), ("b", "q.single_task([=] { *p = 1; });"))
        ]  # fmt: skip
        objects = tools.compile_objects(sources, ["-fsycl", "-fPIC"])
        self.assertEqual(self.launch("-shared", *objects).stderr, "")
