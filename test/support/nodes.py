"""A farm: real nodes behind a real proxy."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from support import tools
from support.servers import HOST, Server, program
from support.tools import Argument


class Node(Server):
    def __init__(self, folder: Path, *flags: Argument, env: dict[str, str] | None = None) -> None:
        super().__init__(folder)
        self.env |= {"POSTLINK_DIR": str(folder / "state")} | (env or {})
        self.command = [tools.POSTLINKD, "--listen", self.address, *flags]

    def stats(self) -> Counter[str]:
        """The counters since the last call."""
        shown = tools.run(tools.POSTLINK, "stats", "--json", "--zero", env=self.env)
        return Counter(json.loads(shown.stdout))

    def drain(self) -> None:
        """Returns when its jobs and its uploads are done."""
        self.process.terminate()
        if self.process.wait(timeout=60) != 0:
            raise RuntimeError(f"the node failed:\n{self.log()}")


class Certificates:
    """An authority, and what it has signed for the loopback address."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.authority, self.authority_key = self.create("authority")

    def create(self, name: str, *flags: Argument) -> tuple[Path, Path]:
        certificate, key = self.folder / f"{name}.crt", self.folder / f"{name}.crt.key"
        tools.run(
            "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-days", "2", "-subj", f"/CN={name}", "-out", certificate, "-keyout", key,
            *flags,
        )  # fmt: skip
        return certificate, key

    def issue(self, name: str) -> tuple[Path, Path]:
        """A certificate and its key, named as HAProxy expects."""
        return self.create(
            name, "-CA", self.authority, "-CAkey", self.authority_key,
            "-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE",
        )  # fmt: skip


class Proxy(Server):
    """HAProxy. With `tls` it uses TLS on both sides, and shows the nodes the name "proxy"."""

    def __init__(self, folder: Path, nodes: Sequence[Node], tls: Certificates | None) -> None:
        super().__init__(folder)
        front = back = "proto h2"
        if tls:
            both = f"ssl crt {tls.issue('proxy')[0]} ca-file {tls.authority} alpn h2"
            front, back = f"{both} verify optional", f"{both} verify required"
        servers = "".join(f"  server n{n} {node.address}\n" for n, node in enumerate(nodes))
        (folder / "haproxy.cfg").write_text(f"""
global
  maxconn 400
defaults
  mode http
  timeout connect 1s
  timeout client 10m
  timeout server 10m
  retries 2
  option redispatch 1
listen farm
  bind {self.address} {front}
  http-request del-header x-client-name
  http-request set-header x-client-name %[ssl_c_s_dn(CN)] if {{ ssl_c_used }}
  balance hdr(x-cache-key)
  hash-type consistent
  default-server {back} check inter 1s fastinter 100ms
{servers}""")
        self.command = [program("haproxy"), "-db", "-f", "haproxy.cfg"]


class Farm:
    """Nodes behind a proxy, for the length of a `with` block."""

    def __init__(
        self,
        folder: Path,
        *flags: Argument,
        size: int = 3,
        env: dict[str, str] | None = None,
        tls: Certificates | None = None,
    ) -> None:
        if tls:
            certificate, key = tls.issue("node")
            flags += ("--tls-cert", certificate, "--tls-key", key, "--client-ca", tls.authority)
        self.nodes = [Node(folder / f"node{n}", *flags, env=env) for n in range(size)]
        self.proxy = Proxy(folder / "proxy", self.nodes, tls)
        self.address = self.proxy.address
        self.running = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as running:
            for node in self.nodes:
                node.start()
                running.push(node)
            for node in self.nodes:
                node.wait_until(node.is_ready)
            running.enter_context(self.proxy)
            self.running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.running.close()

    def lose_disks(self) -> None:
        """Starts every node anew, with an empty cache."""
        # A node would wait some seconds for the proxy to close its idle connections.
        self.proxy.kill()
        for node in self.nodes:
            node.drain()
            shutil.rmtree(node.folder / "state")
        self.running.close()
        self.__enter__()

    def stats(self) -> Counter[str]:
        """The living nodes' counters since the last call, added up."""
        living = [node for node in self.nodes if node.process.poll() is None]
        return sum((node.stats() for node in living), Counter())

    def log(self) -> str:
        return "".join(node.log() for node in self.nodes)
