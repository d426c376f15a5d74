"""The configuration file and the variables, as users write them."""

import re
from typing import Any

from support.case import Case


class Settings(Case):
    def configure(self, content: str | bytes) -> None:
        self.env["POSTLINK_CONFIG"] = str(self.write("postlink.conf", content))

    def complaint(self, **env: str) -> str:
        result = self.postlink("config", env=env, check=False)
        self.assertEqual(result.returncode, 1)
        return result.stderr

    def get_value(self, key: str, **options: Any) -> str:
        shown = self.postlink("config", **options).stdout
        [value] = re.findall(rf"^{key} = (.*?) *# ", shown, re.M)
        return value

    def test_each_value_comes_with_its_origin(self) -> None:
        file = self.write("my.conf", "# Mine\njobs = 3\nsalt = file\nremote_token = hunter2\n")
        shown = self.postlink("config", env={"POSTLINK_CONFIG": str(file), "POSTLINK_SALT": "env"})
        lines = [" ".join(line.split()) for line in shown.stdout.splitlines()]
        self.assertIn(f"jobs = 3 # {file}:2", lines)
        self.assertIn("salt = env # POSTLINK_SALT", lines)
        self.assertIn("max_size = 10G # default", lines)
        self.assertNotIn("hunter2", shown.stdout)

    def test_a_configuration_file_from_windows(self) -> None:
        self.configure(
            "\ufeffmax_size = 3M\r\n\r\n# A note\r\ntoolchain = # none\r\nsalt = 'a #b'\r\n"
        )
        self.assertEqual(self.stats()["cache_max_bytes"], 3 << 20)
        shown = self.postlink("config").stdout
        self.assertRegex(shown, r"salt = a #b +# .*postlink.conf:5")
        self.assertRegex(shown, r"toolchain = +# default")

    def test_a_configuration_file_with_bare_returns_and_no_break_spaces(self) -> None:
        self.configure("# A note\rmax_size\u00a0=\u00a03M\r")
        self.assertEqual(self.stats()["cache_max_bytes"], 3 << 20)

    def test_mistakes_in_the_file_are_named(self) -> None:
        for content, message in [
            ("\nmax_sise = 1G", "conf:2: there is no setting 'max_sise'; did you mean 'max_size'?"),
            ("max_size = lots", "conf:1: max_size must be a size"),
            ("max_size 1G", "conf:1: expected one 'key = value'"),
            ("jobs = 1".encode("utf-16"), "conf: the file is not UTF-8 text"),
        ]:
            self.configure(content)
            self.assertIn(message, self.complaint())

    def test_bad_values_are_named(self) -> None:
        for name, value in [
            ("MAX_SIZE", "-1"), ("MAX_SIZE", "9999999999T"), ("MEMORY", "1.2.3G"), ("JOBS", "0"),
            ("IDLE_TIMEOUT", "1h"), ("FALLBACK", "nevr"), ("VERIFY", "2"),
        ]:  # fmt: skip
            variable = f"POSTLINK_{name}"
            self.assertRegex(self.complaint(**{variable: value}), f"{variable}: .* not '{value}'")

    def test_a_mistyped_variable_gets_a_warning(self) -> None:
        result = self.postlink("config", env={"POSTLINK_MAXSIZE": "1G", "POSTLINK_DPCPP": "x"})
        self.assertEqual(
            result.stderr,
            "postlink: warning: there is no setting POSTLINK_MAXSIZE;"
            " did you mean POSTLINK_MAX_SIZE?\n",
        )

    def test_variables_in_paths_are_expanded(self) -> None:
        self.env |= {"HOME": "/home/me", "SITE_1": "a$b"}
        for value, expected in [
            ("$HOME/x", "/home/me/x"), ("${HOME}x", "/home/mex"), ("~/x", "/home/me/x"),
            ("/s/$SITE_1/${SITE_1}.d", "/s/a$b/a$b.d"), ("/$$HOME/c$/x$", "/$HOME/c$/x$"),
        ]:  # fmt: skip
            for key in ("trace", "toolchain", "remote_ca", "remote_cert", "remote_key"):
                self.configure(f'{key} = "{value}"')
                self.assertEqual(self.get_value(key), expected)
            self.assertEqual(
                self.get_value("trace", env={"POSTLINK_TRACE": value}),
                value if value.startswith("/") else expected,
            )

    def test_the_daemon_uses_the_expanded_directory(self) -> None:
        directory = self.use_daemon("a$b/cache")
        del self.env["POSTLINK_DIR"]
        self.configure("dir = $BASE/a$$b/cache")
        self.postlink("start", env={"BASE": str(self.folder)})
        self.assertTrue([path for path in directory.iterdir() if path.is_socket()])
        self.assertFalse((self.folder / "$BASE").exists())
        self.assertEqual(
            self.get_value("dir", env={"POSTLINK_DIR": str(directory)}), str(directory)
        )

    def test_a_path_that_cannot_be_expanded_is_an_error(self) -> None:
        for value, message in [
            ("$ABSENT/x", "trace refers to the variable ABSENT, which is undefined or empty"),
            ("/x/${EMPTY}", "the variable EMPTY"), ("${HOME/x", "only as $NAME or ${NAME}"),
            ("${ABSENT:-/x}", "only as $NAME"), ("$(pwd)/x", "only as $NAME"),
            ("~no-such-user/x", "home directory is unknown"),
            ('"$HOME"/x', "quotes must enclose the whole value"), ("'/x", "quotes must enclose"),
        ]:  # fmt: skip
            self.configure(f"trace = {value}")
            self.assertRegex(self.complaint(EMPTY=""), "conf:1: .*" + re.escape(message))

    def test_a_relative_path_in_the_file_starts_at_the_file(self) -> None:
        self.write("site/my.conf", "toolchain = ./dpcpp")
        for directory, name in [(".", "site/my.conf"), ("site", "my.conf")]:
            options = {"cwd": self.folder / directory, "env": {"POSTLINK_CONFIG": name}}
            self.assertEqual(self.get_value("toolchain", **options), f"{self.folder}/site/dpcpp")
        relative = {"POSTLINK_TOOLCHAIN": "dpcpp"}
        self.assertEqual(self.get_value("toolchain", env=relative), f"{self.folder}/dpcpp")

    def test_sizes(self) -> None:
        for value, expected in [
            ("1.5G", 3 << 29), ("10GiB", 10 << 30), ("500 M", 500 << 20), ("010gb", 10 << 30),
            (".5T", 1 << 39), ("2Gi", 2 << 30), ("4096B", 4096), ("123456789012", 123456789012),
            ("\u201c3M\u201d", 3 << 20),
        ]:  # fmt: skip
            self.configure(f"max_size = {value}")
            self.assertEqual(self.stats()["cache_max_bytes"], expected, value)
            self.postlink("stop")
        for value in ("50", "16384", "1.5", "0G", "G", "1,5G", "1e9", "0x10G", "5G5", "10 gigs"):
            for key in ("max_size", "memory"):
                self.configure(f"{key} = {value}")
                self.assertIn(f"conf:1: {key} must be a size with a unit", self.complaint())

    def test_an_empty_variable_restores_the_default(self) -> None:
        self.configure("max_size = 3M\nremote = farm.example:1\nverify = true")
        for key, default in [("max_size", "10G"), ("remote", ""), ("verify", "false")]:
            self.assertEqual(self.get_value(key, env={f"POSTLINK_{key.upper()}": ""}), default)
        self.assertEqual(self.stats()["cache_max_bytes"], 3 << 20)

    def test_no_error_prints_a_secret(self) -> None:
        secret = "0123abcd"
        for line in (
            "remote_token: {}=", "remote_token {}==", "{}=", "{}", "remote_tokn = {}",
            "export POSTLINK_REMOTE_TOKEN={}", "remote_token = {}\u00e9", "remote_token = '{}",
            "remote = {}", "remote = https://me:{}@farm:443", "jobs = 4 remote_token = {}",
            "salt = a REMOTE_TOKEN={}", "verify = {}", "remote_key = -----BEGIN KEY----- {}",
        ):  # fmt: skip
            self.configure(line.format(secret))
            self.assertRegex(self.complaint(), "conf:1: ")
            self.assertNotIn(secret, self.complaint())
        self.configure("")
        for name, value in [
            ("REMOTE", "{}"), ("REMOTE_TOKEN", "{}\x01"), ("JOBS", "4 API_KEY={}"),
            ("DIR", "/x POSTLINK_REMOTE_TOKEN={}"), ("REMOTE_KEY", "-----BEGIN KEY-----\n{}"),
        ]:  # fmt: skip
            self.assertNotIn(secret, self.complaint(**{f"POSTLINK_{name}": value.format(secret)}))
