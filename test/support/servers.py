"""Runs a real server on a free loopback port."""

import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from support.tools import Argument

HOST = "127.0.0.1"
# Below the ports that the kernel gives to outgoing connections, so a restart finds its own free.
PORTS = iter(random.sample(range(12000, 32000), 20000))


def free_port() -> int:
    for port in PORTS:
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
            return port
    raise RuntimeError("no port is free")


def free_address() -> str:
    return f"{HOST}:{free_port()}"


def program(name: str) -> str:
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if path is None:
        raise RuntimeError(f"{name} is not on PATH")
    return path


def plain_environment() -> dict[str, str]:
    """No DPC++ variables, and none of the user's credentials or proxies."""
    return {"PATH": os.defpath, "POSTLINK_CONFIG": os.devnull, "POSTLINK_FALLBACK": "never"}


class Server:
    """Runs for the length of a `with` block."""

    def __init__(self, folder: Path, address: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.address = address or free_address()
        self.port = int(self.address.split(":")[1])
        self.working_folder = folder
        self.command: list[Argument] = []
        self.env = plain_environment() | {"TMPDIR": str(folder)}
        self.process: subprocess.Popen[bytes]

    def __enter__(self) -> Self:
        self.start()
        try:
            self.wait_until(self.is_ready)
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with (self.folder / "output.log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.working_folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            )  # fmt: skip

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 90
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.command[0]} did not start:\n{self.log()[-3000:]}")
            time.sleep(0.02)

    def kill(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """The kernel still accepts connections, but nothing answers."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def log(self) -> str:
        return (self.folder / "output.log").read_text(errors="replace")
