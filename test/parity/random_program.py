"""Seeded random programs of several modules that share, repeat and hide each other's names."""

import random
from dataclasses import dataclass, field

from parity.random_module import GENERIC, generic
from support.modules import SPIR

FUNCTIONS = [f"f{index}" for index in range(8)]
VARIABLES = [f"g{index}" for index in range(4)]
KERNELS = [f"k{index}" for index in range(5)]
QUERIES = {kind: f"_Z37__sycl_getScalar2020SpecConstantValueI{kind}E" for kind in ("i32", "i64")}


@dataclass
class Program:
    seed: int
    always_weak: bool = False
    strong: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)

    def linkage(self, name: str, local: str = "internal") -> str:
        """Empty for a strong definition, which is rarely allowed twice."""
        choice = self.random.choice(["", "", "weak", "weak_odr", "linkonce_odr", "linkonce", local])
        clashes = name in self.strong and self.random.random() < 0.97
        if choice == "" and (clashes or self.always_weak):
            return "weak"
        if choice == "":
            self.strong.add(name)
        return choice

    def body(self, mark: int) -> str:
        """Each definition stores its own mark, which shows which one prevailed."""
        lines = [f"store volatile i32 {mark}, {GENERIC} %p"]
        for index in range(self.random.randint(0, 3)):
            kind = self.random.choice(list(QUERIES))
            lines += self.random.choice([
                [f"call spir_func void @{self.random.choice(FUNCTIONS)}({GENERIC} %p)"],
                [f"call spir_func void @{self.random.choice(FUNCTIONS)}({GENERIC} %p)"],
                [f"load volatile i32, {generic(self.random.choice([*VARIABLES, '.str']))}"],
                [f"%s{index} = alloca %struct.{self.random.choice('ABC')}"],
                [f"call spir_func {kind} @{QUERIES[kind]}({generic(kind + '.id')}, "
                 f"{generic(kind)}, {GENERIC} %p)"],
            ])  # fmt: skip
        return "{\n  " + "\n  ".join(lines) + "\n  ret void\n}"

    def function(self, name: str, module: int) -> str:
        convention = "spir_kernel" if name in KERNELS else "spir_func"
        head = f"{convention} void @{name}({GENERIC} %p)"
        if self.random.random() < 0.5:
            return f"declare {head}"
        linkage = "weak_odr" if name in KERNELS else self.linkage(name)
        comdat = "comdat" if "odr" in linkage else ""
        return (
            f"${name} = comdat any\n"
            f'define {linkage} {head} "sycl-module-id"="m{module}" {comdat} {self.body(module)}'
        )

    def variable(self, name: str, module: int) -> str:
        if self.random.random() < 0.5:
            return f"@{name} = external addrspace(1) global i32"
        return f"@{name} = {self.linkage(name, 'private')} addrspace(1) global i32 {module}"

    def module(self, number: int) -> str:
        lines = [
            SPIR,
            f"%struct.A = type {{ i32 }}\n%struct.B = type {{ %struct.A, i{8 << number % 2} }}",
            "%struct.C = type { i32 }",
            f"@.str = private addrspace(1) constant i32 {number}",
        ]
        for kind, query in QUERIES.items():
            lines += [
                f'@{kind}.id = private addrspace(1) constant [4 x i8] c"{kind}\\00"',
                f"@{kind} = internal addrspace(1) constant {{{kind}}} {{{kind} 5}}",
                f"declare spir_func {kind} @{query}({GENERIC}, {GENERIC}, {GENERIC})",
            ]
        symbols = [self.function(name, number) for name in FUNCTIONS + KERNELS]
        symbols += [self.variable(name, number) for name in VARIABLES]
        self.random.shuffle(symbols)
        lines += symbols
        # The reference crashes when two lists share an element.
        if name := self.random.choice(["llvm.used", "llvm.compiler.used", "table", "", "", ""]):
            element = generic(FUNCTIONS[number % len(FUNCTIONS)], 0)
            section = "" if name == "table" else ', section "llvm.metadata"'
            lines.append(f"@{name} = appending global [1 x {GENERIC}] [{element}]{section}")
        lines += [
            "!llvm.module.flags = !{!0, !1}",
            '!0 = !{i32 1, !"wchar_size", i32 4}',
            f'!1 = !{{i32 7, !"level", i32 {self.random.randint(0, 3)}}}',
            f'!llvm.ident = !{{!2}}\n!2 = !{{!"compiler {number % 2}"}}',
        ]
        return "\n".join(lines) + "\n"
