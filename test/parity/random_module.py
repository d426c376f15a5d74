"""Seeded random device code: call graphs, variables, split categories and constant layouts."""

import itertools
import random
from dataclasses import dataclass, field

from support.modules import SPIR

TARGETS = {
    "spir_kernel": SPIR,
    "ptx_kernel": 'target triple = "nvptx64-nvidia-cuda"\n',
    "amdgpu_kernel": 'target triple = "amdgcn-amd-amdhsa"\n',
}
SCALARS = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "half": 2, "float": 4, "double": 8}
EXTERNALS = [
    "missing", "_Z3sinf", "__reserved", "_ZN3__x1fEv", "_Z11__spirv_foov", "__devicelib_sinf",
    "__devicelib_cexp", "__devicelib_assert_fail", "__devicelib_ConvertFToBF16INTELVec2",
]  # fmt: skip
GENERIC = "ptr addrspace(4)"


def generic(name: str, space: int = 1) -> str:
    source = f"ptr addrspace({space})" if space else "ptr"
    return f"{GENERIC} addrspacecast ({source} @{name} to {GENERIC})"


@dataclass
class Layout:
    type: str
    value: str


@dataclass
class SpecConstant:
    name: str
    query: str
    type: str
    through_memory: bool


@dataclass
class Generator:
    seed: int
    lines: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    constants: list[SpecConstant] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.numbers = itertools.count()
        self.kernel = self.pick(*["spir_kernel"] * 6, "ptx_kernel", "amdgpu_kernel")
        # The reference never returns from its check of image scopes when the code has a cycle.
        self.has_cycles = bool(self.maybe(0.5, "cycles"))
        self.callees: list[str] = []
        self.convention = "spir_func" if self.kernel == "spir_kernel" else ""
        self.functions = [f"f{index}" for index in range(self.random.randint(1, 12))]
        self.kernels = [f"{self.pick('k', 'K', '_ZTS1k')}{n}" for n in range(self.count(7))]

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def count(self, most: int) -> int:
        return self.random.randint(0, most)

    def maybe(self, chance: float, text: str) -> str:
        return f" {text}" if self.random.random() < chance else ""

    def scalar(self, name: str) -> str:
        number = self.count(100)
        return f"{name} {number}" + ("" if name.startswith("i") else ".5")

    def layout(self, depth: int) -> Layout:
        kind = self.pick("scalar", "scalar", "vector", "array", "struct") if depth else "scalar"
        name = self.pick(*SCALARS)
        if kind == "scalar":
            return Layout(name, self.scalar(name))
        if kind == "vector":
            size = int(self.pick("2", "3", "4"))
            values = ", ".join(self.scalar(name) for _ in range(size))
            return Layout(f"<{size} x {name}>", f"<{size} x {name}> <{values}>")
        if kind == "array":
            size = 1 + self.count(2)
            element = self.layout(depth - 1)
            values = ", ".join([element.value] * size)
            return Layout(f"[{size} x {element.type}]", f"[{size} x {element.type}] [{values}]")
        members = [self.layout(depth - 1) for _ in range(1 + self.count(3))]
        if self.maybe(0.3, "padded"):
            members.insert(1 + self.count(len(members) - 1), Layout("[3 x i8]", "[3 x i8] undef"))
        left, right = ("<{", "}>") if self.maybe(0.2, "packed") else ("{", "}")
        struct = f"%struct.S{next(self.numbers)}"
        self.lines.append(f"{struct} = type {left}{', '.join(m.type for m in members)}{right}")
        return Layout(struct, f"{struct} {left}{', '.join(m.value for m in members)}{right}")

    def add_spec_constant(self, name: str) -> None:
        layout = self.layout(3)
        is_scalar = layout.type in SCALARS
        result = "i1" if layout.type == "i8" and self.maybe(0.5, "bool") else layout.type
        value = "i8 1" if result == "i1" else layout.value
        if self.maybe(0.15, "zero"):
            value = f"{layout.type} zeroinitializer"
        kind = "37__sycl_getScalar" if is_scalar else "40__sycl_getComposite"
        query = f"_Z{kind}2020SpecConstantValueI{result if is_scalar else name}E"
        constant = SpecConstant(name, query, result, not is_scalar and bool(self.maybe(0.8, "x")))
        self.lines += [
            f'@{name}.id = private addrspace(1) constant [{len(name) + 1} x i8] c"{name}\\00"',
            f"@{name} = internal addrspace(1) constant {{{layout.type}}} {{{value}}}",
        ]
        if all(query != other.query for other in self.constants):
            head = f"void @{query}({GENERIC} sret({result})," if constant.through_memory else None
            head = head or f"{result} @{query}("
            self.lines.append(f"declare {self.convention} {head} {', '.join([GENERIC] * 3)})")
        self.constants.append(constant)

    def add_variable(self, name: str) -> None:
        linkage = self.pick("", "internal", "internal", "private", "linkonce_odr", "weak_odr")
        content = self.pick(
            "i32 1",
            "i32 2",
            f"ptr @{self.pick(*self.functions) if self.has_cycles else 'leaf'}",
            *[f"[1 x {GENERIC}] [{generic(other)}]" for other in self.variables[-1:]],
        )
        marks = self.pick(
            "",
            "",
            f'"sycl-device-global-size"="{self.count(99)}" "sycl-unique-id"="uid_{name}"'
            + self.maybe(
                0 if self.has_cycles else 0.4,
                '"sycl-device-image-scope"' + self.pick("", '="false"'),
            ),
            self.maybe(
                0.3, f'"sycl-host-pipe" "sycl-host-pipe-size"="8" "sycl-unique-id"="{name}"'
            ),
        )
        if self.maybe(0.1, "declared"):
            linkage, content = "external", "i32"
        self.lines.append(f"@{name} = {linkage} addrspace(1) global {content} {marks}")
        self.variables.append(name)

    def statement(self) -> str:
        call = f"call {self.convention}"
        value = f"%v{next(self.numbers)}"
        kind = self.pick("call", "call", "call", "load", "load", "external", "constant", "other")
        if kind == "load" and self.variables:
            return f"{value} = load volatile i32, {generic(self.pick(*self.variables))}"
        if kind == "external":
            return f"{call} void @{self.pick(*EXTERNALS)}()"
        if kind == "constant" and self.constants:
            constant = self.random.choice(self.constants)
            rest = f"{generic(constant.name + '.id')}, {generic(constant.name)}, {GENERIC} %p)"
            if constant.through_memory:
                return f"{call} void @{constant.query}({GENERIC} sret({constant.type}) %p, {rest}"
            return (
                f"{value} = {call} {constant.type} @{constant.query}({rest}\n"
                f"  store volatile {constant.type} {value}, {GENERIC} %p"
            )
        if kind == "other":
            return self.pick(
                f"{value} = load ptr, {GENERIC} %p\n  {call} void {value}({GENERIC} %p)",
                f"{value} = load ptr, {GENERIC} %p\n  {call} void {value}()",
                f"store volatile ptr @{self.pick(*self.callees)}, {GENERIC} %p",
            )
        return f"{call} void @{self.pick(*self.callees)}({GENERIC} %p)"

    def marks(self, is_kernel: bool) -> str:
        rare = 0.25 if is_kernel else 0.08
        text = self.maybe(
            0.9 if is_kernel else 0.3, f'"sycl-module-id"="{self.pick("a", "b")}.cpp"'
        )
        text += self.maybe(rare, f'"sycl-optlevel"="{self.count(3)}"')
        text += self.maybe(rare / 2, f'"sycl-grf-size"="{self.pick("128", "256")}"')
        text += self.maybe(rare / 2, f'"sycl-register-alloc-mode"="{self.count(2)}"')
        text += self.maybe(rare / 2, f'"calls-indirectly"="{self.pick("s", "t,s", "u,zz,s")}"')
        if is_kernel:
            return text + self.maybe(0.1, '"sycl-work-group-static"')
        text += self.maybe(0.1, '"referenced-indirectly"')
        return text + self.maybe(0.06, f'"indirectly-callable"="{self.pick("s", "t")}"')

    def attachments(self, chance: float) -> str:
        aspects = ['!{!"fp64", i32 6}', '!{!"fp16", i32 5}', "i32 40", "i32 -1"]
        omitted = ", ".join(f"i1 {self.count(1)}" for _ in range(self.count(11)))
        choices = [
            f"!sycl_used_aspects !{{{', '.join(self.random.sample(aspects, self.count(3)))}}}",
            f"!reqd_work_group_size !{{{self.pick('i32 8', 'i64 4, i64 2, i64 1')}}}",
            f"!work_group_num_dim !{{i32 {1 + self.count(1)}}}",
            f"!intel_reqd_sub_group_size !{{i32 {self.pick('8', '16', '-1')}}}",
            f"!sycl_fixed_targets !{{i32 {self.count(9)}, i32 3}}",
            f'!sycl_joint_matrix !{{!"{self.pick("x,y", "z")}"}}',
            "!max_work_group_size !{i64 9, i64 1, i64 1}",
            "!max_linear_work_group_size !{i64 77}",
        ]
        text = "".join(self.maybe(chance, choice) for choice in choices)
        return text + self.maybe(0.7, f"!sycl_kernel_omit_args !{{{omitted}}}")

    def function(self, name: str) -> str:
        is_kernel = name in self.kernels
        if is_kernel:
            linkage = self.pick("", "weak_odr", "weak_odr", "weak_odr", "linkonce_odr")
        else:
            linkage = self.pick("", "internal", "linkonce_odr", "linkonce_odr", "weak")
        comdat = ""
        if "odr" in linkage and self.kernel != "amdgpu_kernel":
            comdat = f"comdat(${self.pick(name, name, name, 'shared')})"
        self.callees = ["leaf", *self.functions]
        if not self.has_cycles and not is_kernel:
            self.callees = self.callees[: self.callees.index(name)]
        body = "".join(f"  {self.statement()}\n" for _ in range(self.count(5)))
        return (
            f"${name} = comdat any\n"
            f"define {linkage} {self.kernel if is_kernel else self.convention} void "
            f"@{name}({GENERIC} %p){self.marks(is_kernel)} {comdat}"
            f"{self.attachments(0.15 if is_kernel else 0.04)} {{\n{body}  ret void\n}}"
        )

    def add_used_list(self, name: str, elements: list[str]) -> None:
        chosen = self.random.sample(elements, self.count(min(3, len(elements))))
        if chosen:
            self.lines.append(
                f"@{name} = appending global [{len(chosen)} x {GENERIC}] [{', '.join(chosen)}], "
                'section "llvm.metadata"'
            )

    def add_named_metadata(self) -> None:
        modes = self.random.sample(self.kernels, self.count(len(self.kernels)))
        self.lines += [f"!{n} = !{{ptr @{name}, i32 4462, i32 32}}" for n, name in enumerate(modes)]
        nodes = ", ".join(f"!{index}" for index in range(len(modes)))
        if modes:
            self.lines.append(f"!{self.pick('spirv.ExecutionMode', 'other')} = !{{{nodes}}}")
        if self.maybe(0.2, "registered"):
            pairs = ", ".join(f'!{{!"user_{name}", !"{name}"}}' for name in modes)
            self.lines += ["!sycl_registered_kernels = !{!100}", f"!100 = !{{{pairs}}}"]
        if self.maybe(0.3, "aspects"):
            name = self.pick("sycl_aspects", "sycl_types_that_use_aspects")
            self.lines += [f"!{name} = !{{!101}}", '!101 = !{!"fp64", i32 6}']

    def module(self) -> str:
        architecture = self.pick("spir64", "spir64", "spir64_x86_64", "spir64_gen")
        self.lines += [TARGETS[self.kernel].replace("spir64", architecture), "$shared = comdat any"]
        for index in range(self.count(4)):
            self.add_spec_constant(f"c{index}")
        for index in range(self.count(6)):
            self.add_variable(f"g{index}")
        variables = [generic(name) for name in self.variables]
        self.add_used_list("llvm.used", [generic(name, 0) for name in self.kernels])
        self.add_used_list("llvm.compiler.used", variables + [generic(self.functions[0], 0)])

        definitions = [self.function(name) for name in self.functions + self.kernels]
        definitions += [f"declare {self.convention} void @{name}()" for name in EXTERNALS]
        definitions.append(f"define {self.convention} void @leaf({GENERIC} %p) {{ ret void }}")
        self.random.shuffle(definitions)
        self.lines += definitions
        self.add_named_metadata()
        return "\n".join(self.lines) + "\n"

    def flags(self) -> list[str]:
        mode = self.pick("native", "native", "emulation", "emulation", "")
        optional = {
            "-emit-only-kernels-as-entry-points": 0.6,
            "-allow-device-image-dependencies": 0.2,
            "-generate-device-image-default-spec-consts": 0.3 if mode else 0,
            "-device-globals": 0.8,
            "-emit-param-info": 0.8,
            "-emit-program-metadata": 0.5,
            "-emit-kernel-names": 0.5,
            "-emit-exported-symbols": 0.8,
            "-emit-imported-symbols": 0.8,
            "-split-esimd -lower-esimd -O2": 0.5,
        }
        text = self.pick("-split=kernel", "-split=kernel", "-split=source", "-split=auto", "")
        text += f" -spec-const={mode}" if mode else ""
        text += "".join(self.maybe(chance, flag) for flag, chance in optional.items())
        text += " -properties -symbols -o " + self.pick("", "", "intel_gpu_tgllp,") + "out.table"
        return (text + self.maybe(0.2, "-o intel_gpu_pvc,pvc.table")).split()
