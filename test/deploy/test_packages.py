"""What CPack builds works wherever it is put."""

import re
import shutil
from pathlib import Path

from support import tools
from support.linking import LinkCase, objects_of

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(demo CXX)
add_executable(app {objects})
set_target_properties(app PROPERTIES LINKER_LANGUAGE CXX LINK_OPTIONS -fsycl)
"""


class Packages(LinkCase):
    def pack(self, generator: str, pattern: str) -> Path:
        config = tools.BUILD_DIR / "CPackConfig.cmake"
        self.sh("cpack", "--config", config, "-G", generator, "-B", "packed")
        (package,) = (self.folder / "packed").glob(pattern)
        return package

    def move_and_use(self, tree: Path) -> Path:
        moved = tree.rename(self.folder / "moved tree")
        shutil.rmtree(self.folder / "packed")
        self.env["PATH"] = f"{moved}/bin:{self.env['PATH']}"
        self.assertIn(f" in {moved}\n", self.sh("postlink", "doctor").stdout)
        for path in moved.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(moved), path)
        for program in (moved / "bin").iterdir():
            self.assertNotRegex(self.sh("readelf", "-d", program).stdout, "PATH|LLVM")
        self.stats()
        return moved

    def test_the_tarball_links_a_cmake_project(self) -> None:
        self.sh("tar", "-xf", self.pack("TGZ", "*.tar.gz"))
        (tree,) = self.folder.glob("postlink-*")
        moved = self.move_and_use(tree)
        objects = " ".join(f'"{path}"' for path in objects_of("demo"))
        self.write("CMakeLists.txt", PROJECT.format(objects=objects))
        self.sh(
            "cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_CXX_COMPILER=icpx",
            "-DCMAKE_CXX_LINKER_LAUNCHER=postlink",
        )  # fmt: skip
        built = self.sh("cmake", "--build", "build")
        self.assertNotIn("postlink", built.stdout + built.stderr)
        self.assertIn("338350", self.sh("build/app").stdout)
        self.assert_counts(images_built=2, spirv_written=2)
        self.sh("helm", "lint", moved / "share/postlink/helm", "--set=image=postlink:test")

    def test_the_debian_package_links_through_its_shims(self) -> None:
        package = self.pack("DEB", "postlink_*.deb")
        depends = self.sh("dpkg-deb", "--field", package, "Depends").stdout
        self.assertLessEqual({"libsqlite3-0", "libmimalloc2.0"}, set(re.split("[ ,]", depends)))
        self.sh("dpkg-deb", "--extract", package, "root")
        moved = self.move_and_use(self.folder / "root" / "usr")
        shims = self.sh("postlink", "shim-dir").stdout.rstrip("\n")
        self.assertEqual(shims, f"{moved}/libexec/postlink")
        self.sh("icpx", "-fsycl", "-B", shims, *objects_of("demo"), "-o", "app")
        self.assertIn("338350", self.sh("./app").stdout)
        self.assert_counts(images_built=2, tool_runs=2)

        page = self.sh("gzip", "-dc", moved / "share/man/man1/postlink.1.gz").stdout
        self.assertIn(self.sh("postlink", "--version").stdout.strip(), page)
        self.assertIn("LLVM Exceptions", (moved / "share/doc/postlink/copyright").read_text())
        self.assertIn("grpc", (moved / "share/doc/postlink/third-party/libgrpc-dev").read_text())
        self.assertTrue((moved / "share/bash-completion/completions/postlink").exists())
