"""The build rejects an #include that crosses the layers or closes a cycle."""

from support import tools
from support.case import Case


class Layering(Case):
    def check_includes(self, includes: dict[str, str]) -> str:
        paths = [self.write(name, f'#include "{header}"\n') for name, header in includes.items()]
        source_list = self.write("sources.txt", "".join(f"{path}\n" for path in paths))
        result = self.sh(
            "cmake", f"-DSOURCE_ROOT={self.folder}", f"-DSOURCE_LIST={source_list}",
            "-P", tools.TEST_DIR.parent / "check_includes.cmake", check=False,
        )  # fmt: skip
        self.assertEqual(result.returncode != 0, bool(result.stderr))
        return result.stderr

    def test_a_cycle_between_subdirectories(self) -> None:
        chain = {"server/a/x.h": "server/b/x.h", "server/b/x.h": "server/c/x.h"}
        self.assertEqual(self.check_includes(chain | {"server/c/x.h": "proto/x.h"}), "")
        errors = self.check_includes(chain | {"server/c/y.h": "server/a/y.h"})
        self.assertIn("server/c/y.h includes server/a/y.h", errors)

    def test_a_directory_that_may_not_be_used(self) -> None:
        self.assertIn("client/ may not", self.check_includes({"client/a/x.h": "cache/x.h"}))
