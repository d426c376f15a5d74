"""The farm of docs/farm.md on loopback: the units' own commands, and the shipped haproxy.cfg."""

import re
import shlex
import urllib.request

from deploy.case import DEPLOY, SOURCE_DIR, DeployCase, values_in
from support import tools
from support.modules import kernel, module
from support.servers import free_address

TOKEN = "0123456789abcdef"


class SecuredFarm(DeployCase):
    def start(self, unit: str, address: str, places: dict[str, str], **env: str) -> None:
        (command,) = values_in(unit, "ExecStart")
        for old, new in places.items():
            command = command.replace(old, shlex.quote(new))
        self.servers.append(self.serve(address, *shlex.split(command), **env))

    def start_farm(self, nodes: int) -> None:
        for name in ("laptop", "stranger"):
            self.sh(DEPLOY / "issue-certificate", name)
        self.write("access", f"proxy name proxy\nread-write name laptop\nread-write token {TOKEN}")
        config = re.sub(r"(?m)^  server .*\n", "", (DEPLOY / "haproxy.cfg").read_text())
        self.servers = []
        for number in range(nodes):
            address, self.metrics = free_address(), free_address()
            config += f"  server node{number} {address}\n"
            places = {
                "/usr/bin/postlinkd": str(tools.POSTLINKD), "%C": f"{self.folder}/node{number}",
                "%d": str(self.folder), "${LISTEN}": address, "${METRICS}": self.metrics,
                "${TOOLCHAIN}": str(tools.DPCPP),
            }  # fmt: skip
            self.start("postlinkd.service", address, places)
        self.write("haproxy.cfg", config)
        self.farm = free_address()
        places = {"/etc/postlink": str(self.folder)}
        self.start("postlink-proxy.service", self.farm, places, LISTEN=self.farm)
        self.env |= {"POSTLINK_REMOTE": self.farm, "POSTLINK_REMOTE_CA": f"{self.folder}/ca.crt"}

    def call(self, *flags: str) -> str:
        result = self.sh(
            "grpcurl", "-cacert=ca.crt", "-import-path", SOURCE_DIR, "-proto=proto/postlink.proto",
            *flags, self.farm, "postlink.v1.Postlink/GetCapabilities", check=False,
        )  # fmt: skip
        return "admitted" if result.returncode == 0 else result.stderr

    def test_only_the_proxy_can_state_a_clients_name(self) -> None:
        self.start_farm(nodes=1)
        claim = "-H=x-client-name: laptop"
        self.assertEqual(self.call("-cert=laptop.crt", "-key=laptop.key"), "admitted")
        self.assertEqual(self.call(f"-H=authorization: Bearer {TOKEN}"), "admitted")
        for flags in ([], [claim], [claim, "-cert=stranger.crt", "-key=stranger.key"]):
            self.assertIn("Unauthenticated", self.call(*flags))

        (self.folder / "other").mkdir()
        self.sh(DEPLOY / "issue-certificate", "laptop", cwd=self.folder / "other")
        self.assertNotEqual(
            self.call("-cert=other/laptop.crt", "-key=other/laptop.key"), "admitted"
        )

    def test_a_second_client_gets_the_work_of_the_first(self) -> None:
        self.start_farm(nodes=2)
        self.write("a.ll", module(*(kernel(f"k{number}") for number in range(6))))
        clients = {
            "first": {"POSTLINK_REMOTE_CERT": "laptop.crt", "POSTLINK_REMOTE_KEY": "laptop.key"},
            "second": {"POSTLINK_REMOTE_TOKEN": TOKEN},
        }
        rows = []
        for name, credentials in clients.items():
            self.use_daemon(name)
            self.assertIn(f"{self.farm} answers", self.postlink("doctor", env=credentials).stdout)
            self.stats()
            self.postlink(
                "compile", "a.ll", "--split=kernel", "--emit=spv", "-o", name, env=credentials
            )
            rows.append(re.findall(r"(.* farm) +\d", self.postlink("stats").stdout))
        self.assertEqual(rows, [["Done by the farm"], ["Hits from the farm"]])
        self.assert_counts(tool_runs=0, remote_failures=0, remote_runs=0)
        self.assertEqual(len(list((self.folder / "second").glob("*.spv"))), 6)
        logs = "".join(server.log() for server in self.servers)
        self.assertIn("job of laptop", logs)
        self.assertNotIn(TOKEN, logs)

    def test_the_keys_of_a_stopped_node_go_to_another(self) -> None:
        self.start_farm(nodes=2)
        self.postlink("stop", env={"POSTLINK_DIR": f"{self.folder}/node0/postlink"})
        for key in range(12):
            headers = (f"-H=authorization: Bearer {TOKEN}", f"-H=x-cache-key: {key * 7919}")
            self.assertEqual(self.call(*headers), "admitted")

    def test_the_alerts_and_the_manual_name_the_metrics_of_a_node(self) -> None:
        def names_in(text: str) -> set[str]:
            return set(re.findall(r"\bpostlink_[a-z_]+", text))

        self.start_farm(nodes=1)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics}/metrics") as response:
            served = set(re.findall(r"# TYPE (postlink_\w+)", response.read().decode()))
        self.assertLessEqual(names_in((DEPLOY / "alerts.yaml").read_text()), served)
        self.assertEqual(names_in((SOURCE_DIR / "docs" / "farm.md").read_text()), served)
