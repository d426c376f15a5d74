"""A program to link, and the stock links that it is measured against."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from bench.measure import Run, empty_cache, measure
from support import tools
from support.images import Image, images_in
from support.linking import PARALLEL, description
from support.tools import Argument


@dataclass
class Program:
    name: str
    # Where it is linked.
    work: Path
    objects: list[Path]
    # One of the objects, and what replaces it after an edit.
    edit: tuple[Path, Path]
    flags: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)

    def inputs(self, edited: bool = False) -> list[Path]:
        """As in a build, the edited object keeps its path."""
        before, after = self.edit
        link = self.work / before.name
        link.unlink(missing_ok=True)
        link.symlink_to(after if edited else before)
        return [link if path == before else path for path in self.objects]

    def link(self, *extra: Argument, edited: bool = False) -> list[Argument]:
        return [tools.ICPX, "-fsycl", *self.inputs(edited), *self.flags, "-o", "app", *extra]

    def device_link(self, *extra: Argument) -> list[Argument]:
        """Of the objects alone: with -fsycl-link, the driver takes no libraries."""
        kept = ("-f", "-O", "-g", "-Xs", "-device")
        flags = [flag for flag in self.flags if flag.startswith(kept)]
        return [
            tools.ICPX,
            "-fsycl",
            "-fsycl-link",
            *self.inputs(),
            *flags,
            "-o",
            "device.o",
            *extra,
        ]

    def plan(self, *command: Argument) -> list[list[str]]:
        lines = tools.run(*command, "-###", cwd=self.work).stderr.splitlines()
        return [shlex.split(line) for line in lines if line.startswith(' "')]

    def stock_links(self, device_only: bool = False) -> list[Run]:
        """The driver's serial link and its parallel one."""
        command = self.device_link if device_only else self.link
        env = tools.environment()
        return [measure(*command(*flags), env=env, cwd=self.work) for flags in ([], [PARALLEL])]

    def host_link(self) -> list[str]:
        """The host linker's command, given the finished device object."""
        with empty_cache(self.work / "cache", **self.settings) as env:
            tools.run(tools.POSTLINK, *self.device_link(), env=env, cwd=self.work)
        flags = [flag for flag in self.flags if not re.search("sycl|^-Xs$|^-device", flag)]
        libraries = ["-lsycl", "-lsycl-devicelib-host"]
        inputs: list[Argument] = [*self.objects, "device.o", *flags, *libraries]
        return self.plan(tools.ICPX, *inputs, "-o", "host-linked")[-1]

    def images(self, device_only: bool = False) -> list[Image]:
        """Of the last link."""
        if device_only:
            tools.run("c++", "-shared", "device.o", "-o", "app", cwd=self.work)
        return images_in(self.work / "app")

    def descriptions(self) -> list[Image]:
        return list(map(description, self.images()))

    def expect(self, actual: object, expected: object, what: str) -> None:
        # Link-time optimization changes the images on purpose.
        if actual != expected and "POSTLINK_LTO" not in self.settings:
            raise RuntimeError(f"{self.name}: {what} differ")

    def expect_same_code(self, actual: object, expected: object, what: str) -> None:
        # With debug info, two runs of the translator may differ.
        if "-g" not in self.flags:
            self.expect(actual, expected, what)
