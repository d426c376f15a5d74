"""Draws sequences of link commands, each a small change from the one before, as shell text.

A command refers to $LAUNCHER and $DROP_IN, so the same text runs with and without postlink.
"""

import random
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support import tools
from support.linking import CPU_AOT

SOURCES = tools.TEST_DIR / "end_to_end" / "differential"
UNITS = ("root", "helper", "first", "second", "unused")

# Fixed for a sequence, since its objects are compiled for them.
DRIVERS = ("", "--offload-new-driver")
TARGETS = ("", CPU_AOT, CPU_AOT, f"{CPU_AOT},spir64")

# Ways to name the objects `first` and `second`. libunits.a also has a member that nothing uses.
LIBRARIES = (
    "first.o second.o",
    "lib/libunits.a",
    "lib/libthin.a",
    "-Llib -lunits",
    "-L lib -l units",
    "-Llib -l:libunits.a",
    "-Wl,-L,lib -lunits",
    "-Llib -Wl,-l,units",
    "-Wl,--library-path=lib -Wl,--library=units",
    "-Xlinker -L -Xlinker lib -lunits",
    "-Llib -Wl,-Bstatic -lunits -Wl,-Bdynamic",
    "-Wl,first.o,second.o",
    "-Wl,@objects.rsp",
    "-Wl,@libraries.rsp",
    "-Wl,--whole-archive lib/libunits.a -Wl,--no-whole-archive",
    "-Llib -Wl,--whole-archive,-lunits,--no-whole-archive",
    "-Llib -Wl,--start-group -lsecond -lfirst -Wl,--end-group",
    "first.o -Llib -lsecond",
    "objects.ld",
    "-Llib -lscript",
    "-Llib -lshared '-Wl,-rpath,$ORIGIN/lib'",
)
DRY_RUNS = ("-###", "-dryrun", "-#")
# Each makes the link fail, or leaves a kernel that cannot be built.
MISTAKES = ("absent.o", "-labsent", "duplicate.o", "-Xs -march=nonsense", "-Wl,--no-such-flag")
OMISSIONS = ("helper", "libraries")

# What can change between two links. The first value is the plain one.
CHOICES: dict[str, tuple[str, ...]] = {
    "libraries": LIBRARIES,
    "compiler": (
        "icpx -fsycl",
        "env icpx -fsycl",
        "icpx --config=./sycl.cfg",
        "./exec-c++",
        "./site-c++ -fsycl",
    ),
    "split": ("", *(f"-fsycl-device-code-split={m}" for m in ("per_kernel", "per_source", "off"))),
    "product": ("", "-shared", "-fsycl-link"),
    "response_file": ("", "flat", "nested"),
    "flag": (
        "",
        "-Xlinker -E",
        "-Wl,--gc-sections",
        "-Wl,-Map=link.map",
        "-O0",
        "--offload-compress",
        "-fsycl-max-parallel-link-jobs=2",
        "-fno-sycl-instrument-device-code",
        "-ftarget-export-symbols -w",
        "-v",
    ),
    "variable": (
        "",
        "OPENCL_PROGRAM_COMPILE_OPTIONS=-cl-denorms-are-zero",
        "OPENCL_PROGRAM_COMPILE_OPTIONS=-cl-fast-relaxed-math",
        "CL_CONFIG_CPU_TARGET_ARCH=corei7",
        "LD_RUN_PATH=/opt/run",
        "UNRELATED=1",
    ),
    "back_ends": ("", "-B wrappers"),
    "back_end_version": ("1", "2"),
    "incident": ("", *DRY_RUNS, *MISTAKES, *OMISSIONS),
    **{unit: ("1", "2") for unit in UNITS},
}
# The probability that a sequence starts with another value than the plain one.
START_PROBABILITIES = {"libraries": 0.9, "split": 0.6, "product": 0.3, "incident": 0.1}
# The chances of being changed, relative to 1. A cache is most easily wrong about these.
CHANGE_WEIGHTS = {"variable": 4, "libraries": 3, "incident": 3, "back_end_version": 2}

SITE_WRAPPER = """#!/bin/sh
export LD_RUN_PATH=/opt/site CL_CONFIG_CPU_TARGET_ARCH=corei7-avx
echo run >> site.log
icpx "$@" || exit
[ ! -x app ] || strip app
"""


@dataclass(frozen=True)
class Link:
    # Commands that create or edit the inputs.
    preparation: tuple[str, ...]
    command: str
    output: str
    is_dry_run: bool
    has_mistake: bool


def compile_runner() -> Path:
    """Without -fsycl, the object has no device code, and suits both drivers and all targets."""
    return tools.compile_object(SOURCES / "runner.cpp", ["-O0", "-w", f"-I{tools.DPCPP}/include"])


def format_write(name: str, text: str) -> str:
    command = f"printf %s {shlex.quote(text)} > {name}"
    return f"{command} && chmod +x {name}" if text.startswith("#!") else command


class LinkSequence:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.uses_launcher = self.random.random() < 0.7
        self.driver = self.random.choice(DRIVERS)
        self.targets = self.random.choice(TARGETS)
        # The new driver also accepts objects of the old one.
        self.old_units = {"second"} if self.random.random() < 0.2 else set()
        self.choices = {
            name: self.random.choice(values[1:])
            if self.random.random() < START_PROBABILITIES.get(name, 0.4)
            else values[0]
            for name, values in CHOICES.items()
        }
        self.written: dict[str, str] = {}

    def draw_links(self, count: int) -> Iterator[Link]:
        for _ in range(count):
            yield self.build_link()
            self.change_choices()

    def change_choices(self) -> None:
        self.choices["incident"] = ""
        weights = [CHANGE_WEIGHTS.get(name, 1) for name in CHOICES]
        for name in self.random.choices(list(CHOICES), weights, k=self.random.randint(1, 3)):
            values = CHOICES[name]
            others = [value for value in values if value != self.choices[name]]
            # A variable must often go again, which is when a stale result shows.
            is_removed = name == "variable" and "" in others and self.random.random() < 0.6
            self.choices[name] = "" if is_removed else self.random.choice(others)

    def format_copy(self, unit: str) -> str:
        driver = "" if unit in self.old_units else self.driver
        flags = f"-fsycl -fPIC -O1 -fp-model=precise {driver} {self.targets}"
        flags += f" -DUNIT={unit.upper()} -DVERSION={self.choices[unit]}"
        return f"cp {tools.compile_object(SOURCES / 'unit.cpp', flags.split())} {unit}.o"

    def list_inputs(self) -> dict[str, str]:
        """The command that writes each input, in an order that respects their dependencies."""
        inputs = {"directories": "mkdir lib wrappers", "runner.o": f"cp {compile_runner()} ."}
        inputs |= {f"{unit}.o": self.format_copy(unit) for unit in UNITS}
        # The comment makes an archive's command change with its members.
        versions = " ".join(self.choices[unit] for unit in ("first", "second", "unused"))
        for name, flags, members in (
            ("libunits.a", "rcs", "first.o second.o unused.o"),
            ("libthin.a", "rcsT", "first.o second.o"),
            ("libfirst.a", "rcs", "first.o"),
            ("libsecond.a", "rcs", "second.o"),
        ):
            inputs[name] = f"ar {flags} lib/{name} {members} # {versions}"
        if "-lshared" in self.choices["libraries"]:
            link = f"icpx -fsycl {self.driver} {self.targets} -shared first.o second.o"
            inputs["libshared.so"] = f"{link} -o lib/libshared.so # {versions}"
        inputs["duplicate.o"] = f"cp helper.o duplicate.o # {self.choices['helper']}"
        return inputs | {name: format_write(name, text) for name, text in self.list_texts().items()}

    def list_texts(self) -> dict[str, str]:
        is_edited = self.choices["back_end_version"] == "2"
        options = "OPENCL_PROGRAM_COMPILE_OPTIONS=-cl-denorms-are-zero " if is_edited else ""
        return {
            # A link must leave these alone.
            "out": "user data\n",
            "a.out": "user data\n",
            "objects.rsp": "first.o second.o\n",
            "libraries.rsp": "-L lib\n-lunits\n",
            "objects.ld": "INPUT(first.o second.o)\n",
            "lib/libscript.so": "GROUP(libsecond.a libfirst.a)\n",
            "sycl.cfg": "-fsycl\n",
            "exec-c++": '#!/bin/sh\nexec icpx -fsycl "$@"\n',
            "site-c++": SITE_WRAPPER,
            # An edit changes only what these two refer to.
            "wrappers/opencl-aot": '#!/bin/sh\nexec "${0%/*}/target" "$@"\n',
            "wrappers/llvm-spirv": (
                f'#!/bin/sh\nexec {tools.DPCPP_TOOLS}/llvm-spirv $(cat "${{0%/*}}/flags") "$@"\n'
            ),
            "wrappers/target": f'#!/bin/sh\n{options}exec {tools.DPCPP}/bin/opencl-aot "$@"\n',
            "wrappers/flags": "--spirv-fp-contract=off\n" if is_edited else "",
        }

    def build_link(self) -> Link:
        choices, inputs = self.choices, self.list_inputs()
        incident = choices["incident"]
        output = {"-shared": "libapp.so", "-fsycl-link": "device.o"}.get(choices["product"], "app")
        arguments = shlex.split(
            " ".join(
                [
                    *(self.driver, self.targets),
                    *(choices[name] for name in ("split", "product", "flag")),
                    "runner.o root.o" if output == "app" else "root.o",
                    "" if incident == "helper" else "helper.o",
                    "" if incident == "libraries" else choices["libraries"],
                    "" if incident in OMISSIONS else incident,
                    f"-o {output}",
                ]
            )
        )
        for name in {"flat": ["outer.rsp"], "nested": ["inner.rsp", "outer.rsp"]}.get(
            choices["response_file"], []
        ):
            start = self.random.randrange(len(arguments))
            inputs[name] = format_write(name, "\n".join(map(shlex.quote, arguments[start:])))
            arguments[start:] = [f"@{name}"]

        preparation = [text for name, text in inputs.items() if self.written.get(name) != text]
        self.written |= inputs
        words = [choices["variable"], "$LAUNCHER", choices["compiler"], choices["back_ends"]]
        return Link(
            tuple(preparation),
            " ".join([*filter(None, words), "$DROP_IN", shlex.join(arguments)]),
            output,
            is_dry_run=incident in DRY_RUNS,
            has_mistake=incident in MISTAKES + OMISSIONS,
        )
