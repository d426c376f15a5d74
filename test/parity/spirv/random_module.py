"""Seeded random modules within the IR that the SPIR-V writer accepts. They are never run."""

import random
from dataclasses import dataclass, field

INTEGERS = ["i8", "i16", "i32", "i32", "i64", "i24"]
FLOATS = ["half", "float", "float", "double"]
VECTORS = ["<2 x i32>", "<4 x float>", "<3 x i64>", "<8 x i8>", "<2 x half>", "<4 x i32>"]
POINTERS = ["ptr", "ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(4)"]
GENERIC = POINTERS[3]
AGGREGATES = {
    "%pair": ["i32", GENERIC],
    "%packed": ["i8", "[2 x float]", "%pair"],
    "[2 x float]": ["float", "float"],
    "{ i64, i1 }": ["i64", "i1"],
}
VALUE_TYPES = ["i1", *INTEGERS, *FLOATS, *VECTORS, *POINTERS, *POINTERS, *AGGREGATES]
MEMORY_TYPES = [*VALUE_TYPES, f"[2 x {GENERIC}]", "[0 x i16]", "%table"]
TYPE_DEFINITIONS = f"""
%pair = type {{ i32, {GENERIC} }}
%packed = type <{{ i8, [2 x float], %pair }}>
%table = type {{ [2 x {GENERIC}], [3 x [2 x i16]] }}
"""
FAST_MATH = ["nnan", "ninf", "nsz", "arcp", "contract", "reassoc", "afn", "fast"]
LOOP_PROPERTIES = ['unroll.enable"', 'unroll.disable"', 'unroll.full"', 'unroll.count", i32 4']
ALIAS_SCOPES = """
!1 = distinct !{!1}
!2 = distinct !{!2, !1}
!3 = distinct !{!3, !1}
!4 = !{!2}
!5 = !{!3, !2}
!6 = !{}
"""


def get_scalar(type_: str) -> str:
    return type_.rstrip(">").split()[-1] if type_.startswith("<") else type_


def get_length(vector: str) -> int:
    return int(vector[1:].split()[0])


def mangle_suffix(type_: str) -> str:
    if type_.startswith("<"):
        return f"v{get_length(type_)}{mangle_suffix(get_scalar(type_))}"
    if type_.startswith("ptr"):
        return "p" + ("".join(filter(str.isdigit, type_)) or "0")
    return {"half": "f16", "float": "f32", "double": "f64"}.get(type_, type_)


@dataclass
class Signature:
    name: str
    result: str
    parameters: list[str]
    is_kernel: bool = False


@dataclass
class Block:
    successors: list[int]
    predecessors: list[int] = field(default_factory=list)
    # The type and name of each value that is available at the end of the block.
    values: list[tuple[str, str]] = field(default_factory=list)
    phis: list[tuple[str, str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


class ModuleGenerator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.declarations: dict[str, str] = {}
        self.metadata: list[str] = []
        self.variables: list[tuple[str, str]] = []
        self.functions: list[Signature] = []
        self.has_loop_controls = self.chance(0.5)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick_subset(self, words: list[str], probability: float = 0.25) -> str:
        return " ".join(word for word in words if self.chance(probability))

    def add_metadata(self, text: str) -> str:
        name = f"!{len(self.metadata) + 10}"
        self.metadata.append(f"{name} = {text.replace('SELF', name)}")
        return name

    def make_constant(self, type_: str) -> str:
        if self.chance(0.15):
            return self.random.choice(["undef", "poison", "zeroinitializer"])
        if type_ in POINTERS:
            return "null"
        if type_ in VECTORS:
            elements = [get_scalar(type_)] * get_length(type_)
            return "<" + ", ".join(f"{e} {self.make_constant(e)}" for e in elements) + ">"
        if type_ in AGGREGATES:
            members = ", ".join(f"{m} {self.make_constant(m)}" for m in AGGREGATES[type_])
            brackets = {"[2 x float]": "[{}]", "%packed": "<{{{}}}>"}.get(type_, "{{{}}}")
            return brackets.format(members)
        if type_ in FLOATS:
            return self.random.choice(["0.0", "1.0", "-2.5", "64.0"])
        return self.random.choice(["true", "false"] if type_ == "i1" else ["0", "1", "-1", "7"])

    def make_variable(self, index: int) -> str:
        space, type_ = self.random.choice([1, 3]), self.random.choice(VALUE_TYPES)
        linkage = self.random.choice(["", "internal", "private", "linkonce_odr", "external"])
        initializer = "" if linkage == "external" else self.make_constant(type_)
        self.variables.append((f"ptr addrspace({space})", f"@g{index}"))
        kind = self.random.choice(["global", "constant"])
        alignment = self.pick_subset([", align 8"], 0.7)
        return f"@g{index} = {linkage} addrspace({space}) {kind} {type_} {initializer}{alignment}"

    def make_parameter(self, type_: str) -> str:
        if type_ in POINTERS:
            words = ["noalias", "captures(none)", "align 4", "dereferenceable(8)", "noundef"]
            words.append(self.random.choice(["readonly", "readnone", "writeonly"]))
            words.append(self.random.choice(["byval(%pair)", "byval(float)", "nonnull"]))
            return f"{type_} {self.pick_subset(words, 0.15)}"
        extension = self.random.choice(["", "", "zeroext", "signext"])
        return f"{type_} {extension if type_ in INTEGERS else ''}"

    def make_function(self, signature: Signature) -> str:
        parameters = [self.make_parameter(type_) for type_ in signature.parameters]
        if not signature.is_kernel and self.chance(0.2):
            return f"declare spir_func {signature.result} {signature.name}({', '.join(parameters)})"
        body = FunctionGenerator(self, signature)
        pairs = zip(parameters, body.parameters, strict=True)
        header = ", ".join(f"{parameter} {name}" for parameter, (_, name) in pairs)
        suffix = self.random.choice(["", "", "noinline", "alwaysinline", "noinline optnone"])
        prefix = self.random.choice(["", "internal", "linkonce_odr", "weak_odr"]) + " spir_func"
        if signature.is_kernel:
            prefix = "weak_odr spir_kernel"
            for kind, operands in [
                ("reqd_work_group_size", "i32 4, i32 2"),
                ("work_group_size_hint", "i32 8, i32 1, i32 2"),
                ("intel_reqd_sub_group_size", "i32 16"),
            ]:
                suffix += f" !{kind} !{{{operands}}}" if self.chance(0.2) else ""
        text = body.generate()
        return (
            f"define {prefix} {signature.result} {signature.name}({header}) {suffix} {{\n{text}}}"
        )

    def generate(self) -> str:
        variables = [self.make_variable(index) for index in range(self.random.randint(0, 4))]
        for index in range(self.random.randint(1, 5)):
            is_kernel = self.chance(0.4)
            result = "void" if is_kernel or self.chance(0.3) else self.random.choice(VALUE_TYPES)
            parameters = self.random.choices(VALUE_TYPES, k=self.random.randint(0, 5))
            self.functions.append(Signature(f"@f{index}", result, parameters, is_kernel))
        functions = [self.make_function(signature) for signature in self.functions]
        for declaration in self.declarations.values():
            functions.insert(self.random.randint(0, len(functions)), declaration)
        return "\n".join([TYPE_DEFINITIONS, *variables, *functions, ALIAS_SCOPES, *self.metadata])


class FunctionGenerator:
    def __init__(self, module: ModuleGenerator, signature: Signature) -> None:
        self.module, self.random, self.signature = module, module.random, signature
        self.name_count = 0
        self.parameters = [(type_, self.make_name()) for type_ in signature.parameters]
        self.block = Block([])

    def make_name(self) -> str:
        self.name_count += 1
        return f"%v{self.name_count}"

    def emit(self, type_: str, text: str) -> str:
        if type_ == "void":
            self.block.lines.append(text)
            return ""
        name = self.make_name()
        self.block.lines.append(f"{name} = {text}")
        self.block.values.append((type_, name))
        return name

    def pick_value(self, type_: str, block: Block | None = None) -> str:
        values = (block or self.block).values + self.module.variables
        candidates = [name for candidate, name in values if candidate == type_]
        if type_ in POINTERS[1:] and self.module.variables and self.module.chance(0.15):
            space, address = self.random.choice(self.module.variables)
            if self.module.chance(0.5):
                address = f"getelementptr inbounds (i8, {space} {address}, i64 4)"
            if type_ == GENERIC:
                return f"addrspacecast ({space} {address} to {GENERIC})"
            if type_ == space:
                return address
        if candidates and self.module.chance(0.9):
            return self.random.choice(candidates[-4:])
        return self.module.make_constant(type_)

    def pick_operand(self, type_: str) -> str:
        return f"{type_} {self.pick_value(type_)}"

    def pick_scopes(self) -> str:
        lists = [f", !{kind} !{self.random.randint(4, 6)}" for kind in ("alias.scope", "noalias")]
        return self.module.pick_subset(lists, 0.15)

    def pick_fast_math(self) -> str:
        return self.module.pick_subset(FAST_MATH, 0.2)

    def add_arithmetic(self) -> None:
        type_ = self.random.choice(["i1", *INTEGERS, *FLOATS, *VECTORS])
        operands = f"{self.pick_operand(type_)}, {self.pick_value(type_)}"
        is_float = get_scalar(type_) in FLOATS
        if self.module.chance(0.3):
            predicates = "oeq one ogt oge olt ole ord ueq une ugt uge ult ule uno"
            if not is_float:
                predicates = "eq ne" if type_ == "i1" else "eq ne ugt uge ult ule sgt sge slt sle"
            opcode = f"fcmp {self.pick_fast_math()}" if is_float else "icmp"
            result = f"<{get_length(type_)} x i1>" if type_ in VECTORS else "i1"
            mask = self.emit(
                result, f"{opcode} {self.random.choice(predicates.split())} {operands}"
            )
            if type_ in VECTORS and not is_float:
                self.emit(
                    type_, f"{self.random.choice(['sext', 'zext'])} {result} {mask} to {type_}"
                )
        elif is_float:
            opcode = self.random.choice(["fadd", "fsub", "fmul", "fdiv", "frem", "fneg"])
            operands = self.pick_operand(type_) if opcode == "fneg" else operands
            accuracy = self.module.pick_subset([", !fpmath !{float 2.5}"], 0.1)
            self.emit(type_, f"{opcode} {self.pick_fast_math()} {operands}{accuracy}")
        else:
            opcodes = ["and", "or", "xor", "or disjoint"]
            if type_ != "i1":
                opcodes += ["add", "add nsw", "sub nuw", "mul nuw nsw", "shl nuw", "lshr", "udiv"]
                opcodes += ["ashr exact", "sdiv exact", "urem", "srem"]
            self.emit(type_, f"{self.random.choice(opcodes)} {operands}")

    def add_cast(self) -> None:
        pointer = self.random.choice(POINTERS[:3])
        opcode, source, result = self.random.choice([
            ("trunc", "i64", "i16"), ("trunc nuw nsw", "i32", "i8"), ("trunc", "i32", "i1"),
            ("zext nneg", "i8", "i32"), ("sext", "i24", "i64"), ("zext", "i1", "i8"),
            ("sext", "i1", "i32"), ("uitofp", "i1", "float"), ("uitofp", "i16", "half"),
            ("sitofp", "i32", "double"), ("fptoui", "float", "i8"), ("fptosi", "half", "i64"),
            ("fpext nsz", "half", "float"), ("fptrunc", "double", "half"),
            ("bitcast", "<2 x i32>", "double"), ("bitcast", pointer, pointer),
            ("ptrtoint", pointer, "i64"), ("inttoptr", "i64", pointer),
            ("addrspacecast", pointer, GENERIC), ("addrspacecast", GENERIC, pointer),
        ])  # fmt: skip
        self.emit(result, f"{opcode} {self.pick_operand(source)} to {result}")

    def add_memory_access(self) -> None:
        pointer, type_ = self.random.choice(POINTERS), self.random.choice(VALUE_TYPES)
        address = f"{self.pick_operand(pointer)}, align {self.random.choice([1, 4, 16])}"
        address += self.pick_scopes() + self.module.pick_subset([", !nontemporal !{i32 1}"], 0.05)
        volatile = self.module.pick_subset(["volatile"], 0.1)
        if self.module.chance(0.5):
            self.emit(type_, f"load {volatile} {type_}, {address}")
        else:
            self.emit("void", f"store {volatile} {self.pick_operand(type_)}, {address}")

    def add_address(self) -> None:
        pointer, type_ = self.random.choice(POINTERS), self.random.choice(MEMORY_TYPES)
        if self.module.chance(0.3):
            self.emit("ptr", f"alloca {type_}")
        elif self.module.chance(0.2):
            operands = f"{self.pick_operand(pointer)}, {self.pick_value(pointer)}"
            self.emit("i1", f"icmp {self.random.choice(['eq', 'ne', 'ult'])} {operands}")
        else:
            indices = self.pick_operand("i64")
            if type_[0] in "%[{" and self.module.chance(0.7):
                indices += f", i32 {self.random.randint(0, 1)}"
            flags = self.random.choice(["", "inbounds", "inbounds nuw", "nusw"])
            base = self.pick_operand(pointer)
            self.emit(pointer, f"getelementptr {flags} {type_}, {base}, {indices}")

    def add_composite(self) -> None:
        type_ = self.random.choice([*AGGREGATES, *VECTORS])
        whole, inserts = self.pick_operand(type_), self.module.chance(0.5)
        if type_ in AGGREGATES:
            position, member = self.random.choice(list(enumerate(AGGREGATES[type_])))
            kind, index = "value", str(position)
        elif self.module.chance(0.3):
            choices = ["i32 0", "i32 1", "i32 3", "i32 poison"]
            mask = ", ".join(self.random.choices(choices, k=get_length(type_)))
            mask = f"<{get_length(type_)} x i32> <{mask}>"
            self.emit(type_, f"shufflevector {whole}, {self.pick_operand(type_)}, {mask}")
            return
        else:
            kind, member, index = "element", get_scalar(type_), self.pick_operand("i32")
        if inserts:
            self.emit(type_, f"insert{kind} {whole}, {self.pick_operand(member)}, {index}")
        else:
            self.emit(member, f"extract{kind} {whole}, {index}")

    def add_select(self) -> None:
        type_ = self.random.choice(VALUE_TYPES)
        if self.module.chance(0.3):
            self.emit(type_, f"freeze {self.pick_operand(type_)}")
        else:
            operands = ", ".join(map(self.pick_operand, ["i1", type_, type_]))
            self.emit(type_, f"select {operands}")

    def call(self, result: str, name: str, arguments: list[tuple[str, str]]) -> None:
        """Each argument is a type, and an operand or the empty string for a random one."""
        convention = "" if name.startswith("@llvm.") else "spir_func"
        if not name.startswith("@f"):
            types = ", ".join(type_ for type_, _ in arguments)
            self.module.declarations[name] = f"declare {convention} {result} {name}({types})"
        operands = ", ".join(f"{t} {operand or self.pick_value(t)}" for t, operand in arguments)
        flags = self.pick_fast_math() if get_scalar(result) in FLOATS else ""
        self.emit(
            result, f"call {flags} {convention} {result} {name}({operands}){self.pick_scopes()}"
        )

    def add_call(self) -> None:
        callee = self.random.choice(self.module.functions)
        if not callee.is_kernel:
            self.call(callee.result, callee.name, [(type_, "") for type_ in callee.parameters])

    def add_builtin(self) -> None:
        result, name, parameters = self.random.choice([
            ("float", "_Z17__spirv_ocl_frexpfPU3AS4i", ["float", GENERIC]),
            ("i32", "_Z18__spirv_AtomicIAddPU3AS1iiii", [POINTERS[1], "i32", "i32", "i32"]),
            ("void", "_Z19__spirv_AtomicStorePliil", [GENERIC, "i32", "i32", "i64"]),
            ("void", "_Z20__spirv_ocl_prefetchPU3AS1K4Itemm", [POINTERS[1], "i64"]),
            ("i32", "_Z13__spirv_IsNanf", ["float"]),
            ("i32", "_Z4takePPfPU3AS3Dv4_f", [GENERIC, POINTERS[2]]),
            ("ptr", "_Z42__spirv_GenericCastToPtrExplicit_ToPrivatePvi", [GENERIC, "i32"]),
        ])  # fmt: skip
        literals = {"i32": "7"} if "Cast" in name else {}
        self.call(result, f"@{name}", [(type_, literals.get(type_, "")) for type_ in parameters])

    def add_intrinsic(self) -> None:
        name, operand_count, types = self.random.choice([
            ("smax", 2, INTEGERS), ("umin", 2, ["<2 x i32>"]),
            ("usub.sat", 2, ["i32", "<2 x i32>"]),
            ("uadd.sat", 2, ["i16", "<3 x i64>"]), ("ssub.sat", 2, ["i32"]),
            ("bswap", 1, ["i16", "i32", "i64"]), ("fshl", 3, ["i32", "<2 x i32>"]),
            ("fshr", 3, ["i8", "i64"]), ("ctpop", 1, ["i32"]), ("sqrt", 1, FLOATS),
            ("fmuladd", 3, ["float", "<4 x float>"]), ("exp", 1, ["<4 x float>"]),
        ])  # fmt: skip
        type_ = self.random.choice(types)
        self.call(type_, f"@llvm.{name}.{mangle_suffix(type_)}", [(type_, "")] * operand_count)

    def add_memory_intrinsic(self) -> None:
        def pick_aligned(pointer: str) -> tuple[str, str]:
            return pointer, f"align {self.random.choice([1, 8])} {self.pick_value(pointer)}"

        kind = self.random.choice(["memcpy", "memset", "memmove", "lifetime.start", "lifetime.end"])
        if kind.startswith("lifetime"):
            size = self.random.choice(["8", "-1"])
            self.call("void", f"@llvm.{kind}.p0", [("i64", size), ("ptr", "")])
            return
        target, source = self.random.choices(POINTERS, k=2)
        length = self.random.choice(["3", "16"])
        if self.module.chance(0.3):
            length, source = self.emit("i64", f"add {self.pick_operand('i64')}, 1"), target
        name = f"@llvm.{kind}.{mangle_suffix(target)}"
        if kind == "memset":
            second = ("i8", self.random.choice(["0", "5"]))
        else:
            name, second = f"{name}.{mangle_suffix(source)}", pick_aligned(source)
        volatile = ("i1", "true" if self.module.chance(0.1) else "false")
        self.call("void", f"{name}.i64", [pick_aligned(target), second, ("i64", length), volatile])

    def add_terminator(self, index: int) -> None:
        labels = [f"label %b{successor}" for successor in self.block.successors]
        if not labels:
            result = self.signature.result
            text = "ret void" if result == "void" else f"ret {self.pick_operand(result)}"
            self.emit("void", "unreachable" if self.module.chance(0.1) else text)
        elif len(labels) > 2:
            type_ = self.random.choice(INTEGERS)
            cases = " ".join(f"{type_} {-case}, {label}" for case, label in enumerate(labels[1:]))
            self.emit("void", f"switch {self.pick_operand(type_)}, {labels[0]} [{cases}]")
        else:
            text = ", ".join([self.pick_operand("i1")] * (len(labels) - 1) + labels)
            if self.module.has_loop_controls and min(self.block.successors) <= index:
                names = self.random.sample(LOOP_PROPERTIES, self.random.randint(0, 2))
                nodes = ["SELF", *(f'!{{!"llvm.loop.{name}}}' for name in names)]
                text += ", !llvm.loop " + self.module.add_metadata(
                    f"distinct !{{{', '.join(nodes)}}}"
                )
            self.emit("void", f"br {text}")

    def make_blocks(self) -> list[Block]:
        """Each block but the first has an earlier predecessor."""
        blocks = [Block([]) for _ in range(self.random.choice([1, 3, 6, 10]))]
        for index in range(1, len(blocks)):
            blocks[self.random.randint(max(0, index - 2), index - 1)].successors.append(index)
            for _ in range(self.random.randint(0, 1)):
                self.random.choice(blocks).successors.append(index)
        for index, block in enumerate(blocks):
            self.random.shuffle(block.successors)
            for successor in block.successors:
                blocks[successor].predecessors.append(index)
        return blocks

    def generate(self) -> str:
        blocks = self.make_blocks()
        generators = [
            self.add_arithmetic, self.add_cast, self.add_memory_access, self.add_address,
            self.add_composite, self.add_select, self.add_call, self.add_builtin,
            self.add_intrinsic, self.add_memory_intrinsic,
        ]  # fmt: skip
        for index, (self.block, dominator) in enumerate(
            zip(blocks, find_dominators(blocks), strict=True)
        ):
            self.block.values = list(blocks[dominator].values if index else self.parameters)
            for _ in range(self.random.randint(0, 3) if index else 0):
                self.block.phis.append((self.random.choice(VALUE_TYPES), self.make_name()))
            self.block.values += self.block.phis
            weights = [3, 2, 4, 4, 1, 1, 2, 1, 1, 1]
            for add in self.random.choices(generators, weights, k=self.random.randint(0, 9)):
                add()
            self.add_terminator(index)

        for block in blocks:
            for type_, name in block.phis:
                values = {p: self.pick_value(type_, blocks[p]) for p in block.predecessors}
                pairs = ", ".join(f"[{values[p]}, %b{p}]" for p in block.predecessors)
                block.lines.insert(0, f"{name} = phi {type_} {pairs}")
        texts = [f"b{i}:\n  " + "\n  ".join(block.lines) + "\n" for i, block in enumerate(blocks)]
        if self.module.chance(0.4):
            texts[1:] = self.random.sample(texts[1:], len(texts) - 1)
        return "".join(texts)


def find_dominators(blocks: list[Block]) -> list[int]:
    """The immediate dominator of each block, which has a lower index. The entry gets 0."""
    dominators = [{0}] + [set(range(len(blocks))) for _ in blocks[1:]]
    for _ in blocks:
        for index, block in enumerate(blocks[1:], 1):
            shared = set.intersection(*(dominators[other] for other in block.predecessors))
            dominators[index] = shared | {index}
    return [max(found - {index}, default=0) for index, found in enumerate(dominators)]


def generate_module(seed: int) -> str:
    return ModuleGenerator(seed).generate()
