"""Bad input gets one error that names the file, and odd input that is good works."""

import random
import shutil

from daemon.case import LINK_FLAGS, DaemonCase
from support.case import files_in, images_written_to
from support.modules import archive_header, kernel, module

BOM = "\ufeff"


class Files(DaemonCase):
    def test_each_gets_one_error_and_leaves_no_table(self) -> None:
        good = self.module().read_bytes()
        self.postlink("start")
        daemon = self.daemon()
        for name, content in {
            "empty": b"",
            "prose": b"This is no program.\n",
            "magic only": good[:4],
            "half": good[: len(good) // 8 * 4],
            "odd length": good[:-101],
            "noise": random.Random(1).randbytes(4000),
            "spirv": b"\x03\x02\x23\x07" + bytes(60),
            "utf-16": module(kernel("k")).encode("utf-16"),
            "half an object": b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x01\x00" + bytes(9),
            "half an archive": b"!<arch>\nmember.o/   12",
        }.items():
            path = self.write(name, content)
            with self.subTest(name):
                compiled = self.postlink("compile", path, "-o", "images", check=False)
                self.assertEqual(compiled.returncode, 1)
                self.assertEqual(list(self.folder.glob("images/*")), [])
                for message in (self.failed_link(path).stderr, compiled.stderr):
                    self.assertIn(str(path), message)
                    self.assertEqual(message.count("error: "), 1, message)
        self.assertEqual(self.daemon(), daemon)
        self.assert_counts(worker_crashes=0)

    def test_an_archive_whose_member_runs_past_its_end(self) -> None:
        member = b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x01\x00" + bytes(100)
        self.write("cut.a", b"!<arch>\n" + archive_header("abc.o", 1 << 30) + member)
        result = self.postlink("compile", "cut.a", "-o", "images", check=False)
        self.assertEqual(result.stderr, "postlink: cut.a: error: the archive is cut short\n")

    def test_a_missing_file_and_a_folder(self) -> None:
        self.assertIn("absent: error", self.failed_link(self.folder / "absent").stderr)
        self.assertIn("Is a directory", self.failed_link(self.temporaries).stderr)

    def test_altered_bitcode_gives_images_or_names_the_file(self) -> None:
        good = self.module().read_bytes()
        chance = random.Random(1)
        self.postlink("start")
        daemon, failures = self.daemon(), 0
        for _ in range(60):
            content = bytearray(good)
            content[chance.randrange(len(good))] ^= 1 << chance.randrange(8)
            path = self.write("altered.bc", bytes(content))
            client, out = self.start_link(path)
            _, errors = client.communicate(timeout=120)
            self.assertEqual((out / "x.table").exists(), client.returncode == 0, errors)
            if client.returncode != 0:
                failures += 1
                self.assertEqual(client.returncode, 1, errors)
                self.assertIn(str(path), errors)
                self.assertEqual(files_in(out), {})
        self.assertGreater(failures, 0)
        self.assertEqual(self.daemon(), daemon)

    def test_ir_that_does_not_verify(self) -> None:
        path = self.write("a.ll", module(kernel("k", "%a = add i32 %b, 1\n%b = add i32 %a, 1")))
        result = self.postlink("compile", path, "-o", "images", check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"{path}: error: invalid IR: Instruction does not dominate", result.stderr)

    def test_bitcode_from_a_newer_llvm(self) -> None:
        # The producer's name is in 6-bit letters, at no byte boundary.
        bits = int.from_bytes(content := self.module().read_bytes(), "little")

        def letters(text: str) -> str:
            alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
            return "".join(f"{alphabet.index(letter):06b}" for letter in reversed(text))

        altered = f"{bits:b}".replace(letters("LLVM21."), letters("LLVM99."))
        path = self.write("newer.bc", int(altered, 2).to_bytes(len(content), "little"))
        self.assertIn(f"{path} was written by 'LLVM99.", self.failed_link(path).stderr)

    def test_a_response_file_from_windows(self) -> None:
        source = self.module()
        expected = self.link(source)
        text = "\r\n".join([*LINK_FLAGS, f'"{source}"', ""])
        for content in (text, BOM + text, text.encode("utf-16")):
            out = self.new_folder()
            self.shim(f"@{self.write('flags.rsp', content)}", cwd=out)
            self.assertEqual(files_in(out), expected)


class Outputs(DaemonCase):
    def test_odd_paths(self) -> None:
        source = self.module()
        self.postlink("compile", source, "--split=kernel", "-o", "plain")
        expected = images_written_to(self.folder / "plain")
        for name in ("a b", 'it\'s "so"', "a,b", "größe 名前", "$x;*\\"):
            (self.folder / name).mkdir()
            self.daemon_dir = self.use_daemon(f"{name}/daemon {name}")
            copy = shutil.copy(source, self.folder / name / f"{name}.bc")
            self.postlink("compile", copy, "--split=kernel", "-o", f"{name}/out")
            files = files_in(self.folder / name / "out")
            self.assertIn(f"{name}/out/images_2.bc|", files.pop("images.table").decode())
            self.assertEqual(files, expected)
            self.assert_hits(copy, self.link(copy))

    def test_the_longest_file_name(self) -> None:
        name = "x" * 249
        self.shim("-split=kernel", "-symbols", "-o", f"{name}.table", self.module())
        self.assertEqual(len((self.folder / f"{name}.table").read_text().splitlines()), 4)

    def test_a_failed_write_leaves_no_table_of_missing_files(self) -> None:
        source, out = self.module(), self.new_folder()
        self.shim(*LINK_FLAGS, source, cwd=out)
        (out / "x_1.sym").unlink()
        (out / "x_1.sym").mkdir()
        result = self.shim(*LINK_FLAGS, source, cwd=out, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn("x_1.sym", result.stderr)
        self.assertFalse((out / "x.table").exists())
        self.assertTrue((out / "x_1.sym").is_dir())

    def test_a_failed_second_table_takes_the_first_with_it(self) -> None:
        out = self.new_folder()
        result = self.shim(
            "-split=kernel", "-properties", "-o", "intel_gpu_pvc,a.table",
            "-o", "intel_gpu_dg2,absent/b.table", self.module(), cwd=out, check=False,
        )  # fmt: skip
        self.assertIn("absent/b.table", result.stderr)
        self.assertEqual(files_in(out), {})
