"""A test case with the certificates of a farm, and servers that end with it."""

import re

from support import tools
from support.case import Case
from support.servers import Server
from support.tools import Argument

SOURCE_DIR = tools.TEST_DIR.parent
DEPLOY = SOURCE_DIR / "deploy"


def values_in(unit: str, key: str) -> list[str]:
    text = (DEPLOY / "systemd" / unit).read_text().replace("\\\n", "")
    return re.findall(f"^{key}=(.*)", text, re.MULTILINE)


class DeployCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.sh(DEPLOY / "issue-certificate", "node")
        self.sh(DEPLOY / "issue-certificate", "proxy", "127.0.0.1", "farm.example")
        self.write("access", "proxy name proxy\n")
        # The Kubernetes and Docker tools must not find the user's own clusters.
        self.env = {
            name: value
            for name, value in self.env.items()
            if not name.startswith(("KUBE", "DOCKER", "COMPOSE", "HELM", "AWS"))
            and not name.lower().endswith("_proxy")
        } | {"HOME": str(self.folder), "CERTIFICATES": str(self.folder)}

    def serve(self, address: str, *command: Argument, **env: str) -> Server:
        """Starts a server, and waits until it listens."""
        server = Server(self.folder / address, address)
        server.command, server.env, server.working_folder = [*command], self.env | env, self.folder
        return self.enterContext(server)
