"""Help, completion, the manual page, doctor and stats."""

import re
import shutil
import socket

from support import tools
from support.case import Case
from support.modules import kernel, module

COMPLETION = tools.TEST_DIR.parent / "deploy" / "package" / "completion.bash"


class Help(Case):
    def commands(self, *path: str) -> list[str]:
        listed = self.postlink(*path, "--help").stdout.partition("Subcommands:\n")[2]
        return re.findall(r"(?m)^  (\S+)", listed.split("\n\n")[0])

    def test_every_command_has_an_example(self) -> None:
        paths = [[name] for name in self.commands()]
        paths += [["cache", name] for name in self.commands("cache")]
        self.assertIn(["cache", "trim"], paths)
        for path in paths:
            text = self.postlink(*path, "--help").stdout
            self.assertIn(" ".join(["postlink", *path]), text.split("Example:\n")[1])
            self.assertEqual(self.postlink("help", *path).stdout, text)
        self.assertIn("Example:\n", self.sh(tools.POSTLINKD, "--help").stdout)
        self.assertFalse(self.daemon_dir.exists())

    def test_the_programs_have_one_version(self) -> None:
        name, version = self.postlink("--version").stdout.split()
        self.assertRegex(version, r"^\d+\.\d+\.\d+$")
        self.assertEqual(self.sh(tools.POSTLINKD, "--version").stdout, f"{name}d {version}\n")

    def test_a_wrong_command_line_says_what_is_right(self) -> None:
        for arguments, advice in {
            "": "Usage:",
            "-s": "stats",
            "explian": "did you mean 'explain'",
            "cache": "verify, trim, clear",
            "inspect": "postlink inspect --help",
            "cache trim --size lots": "postlink cache trim --help",
            "stats --colour": "--colour",
        }.items():
            result = self.postlink(*arguments.split(), check=False)
            self.assertEqual((result.returncode, result.stdout), (2, ""), arguments)
            self.assertIn(advice, result.stderr)

    def test_a_program_is_run_even_if_its_name_is_like_a_commands(self) -> None:
        self.assertEqual(self.postlink("stat", "--format=%F", ".").stdout, "directory\n")
        self.assertEqual(self.postlink("no-such-compiler", check=False).returncode, 127)

    def test_the_manual_page_has_every_command_and_setting(self) -> None:
        page = tools.BUILD_DIR / "deploy" / "package" / "postlink.1"
        result = self.sh("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rHY=0", page)
        self.assertEqual(result.stderr, "")
        for name in self.commands():
            self.assertRegex(result.stdout, rf"\n {{7}}{name}\b")
        keys = re.findall(r"(?m)^\w+", self.postlink("config").stdout.upper())
        self.assertEqual(set(re.findall(r"POSTLINK_(\w+)", result.stdout)), {"CONFIG", *keys})

    def test_completion(self) -> None:
        def complete(*words: str) -> list[str]:
            script = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _postlink "$1"; '
            script += 'echo "${COMPREPLY[@]}"'
            return self.sh("bash", "-c", script, COMPLETION, tools.POSTLINK, *words).stdout.split()

        self.assertEqual(complete(""), self.commands())
        self.assertEqual(complete("cache", "t"), ["trim"])
        self.assertEqual(complete("cache", "trim", "--s"), ["--size"])
        self.assertEqual(complete("stats", "--json", "--z"), ["--zero"])
        self.assertEqual(complete("compile", "a.o", "--emit", ""), ["bc", "ll", "spv"])
        self.assertEqual(complete("compile", "--split", "=", "k"), ["kernel"])
        # Bash then offers files.
        self.assertEqual(complete("inspect", ""), [])
        self.assertEqual(complete("icpx", "st"), [])


class Doctor(Case):
    def assert_finds(self, check: str, remedy: str, *program: str, **env: str) -> None:
        result = self.sh(*(program or [tools.POSTLINK]), "doctor", env=env, check=False)
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stdout, rf"FAIL {check} .*\n +.*{remedy}")

    def test_a_sound_installation(self) -> None:
        self.assertEqual(re.findall(r"(?m)^\S+", self.postlink("doctor").stdout), ["ok"] * 5)

    def test_each_problem_comes_with_a_remedy(self) -> None:
        self.assert_finds("toolchain", "postlink compile", PATH=str(self.temporaries))
        self.assert_finds("toolchain", "2025.3", POSTLINK_TOOLCHAIN=str(tools.OLDER_DPCPP[0]))
        self.assert_finds("daemon", "POSTLINK_DIR", POSTLINK_DIR=str(self.write("a-file", "")))
        self.assert_finds("installation", "libexec", shutil.copy(tools.POSTLINK, self.temporaries))
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            address = f"127.0.0.1:{closed.getsockname()[1]}"
            self.assert_finds("farm", "Check the address", POSTLINK_REMOTE=address)


class Stats(Case):
    def test_hit_rates_survive_a_restart(self) -> None:
        self.write("k.ll", module(kernel("one"), kernel("two")))
        for _ in range(4):
            self.postlink("compile", "k.ll", "--split=kernel", "-o", "out")
        self.postlink("stop")
        self.assertRegex(self.postlink("stats").stdout, r"Jobs +4, of which 3 were one look-up")
        self.postlink("stats", "--zero")
        self.assertRegex(self.postlink("stats").stdout, r"Images +0 of 0 from the cache\n")

    def test_cache_commands_report_what_is_left(self) -> None:
        self.write("k.ll", module(kernel("one")))
        self.postlink("compile", "k.ll", "-o", "out")
        entries = self.stats()["cache_entries"]
        for task in (["verify"], ["trim", "--size", "2G"]):
            self.assertIn(f"holds {entries} entries", self.postlink("cache", *task).stdout)
        self.assertIn(f"Removed {entries} entries", self.postlink("cache", "clear").stdout)
        self.assert_counts(cache_entries=0)
