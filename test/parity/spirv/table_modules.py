"""Module bodies for each row of the SPIR-V writer's tables."""

import re

GLOBAL = "ptr addrspace(1)"
EVENT = 'target("spirv.Event")'

# The name's pattern, then signatures. A parameter with a value is passed that constant.
INSTRUCTION_SIGNATURES = [
    ("ConvertFTo[US]|ConvertFToBF16INTEL", ["i16(float)", "<4 x i16>(<4 x float>)"]),
    ("Convert[SU]ToF|ConvertBF16ToFINTEL", ["float(i16)"]),
    ("[US]Convert|SatConvert.*", ["i8(i64)"]),
    ("FConvert", ["half(double)"]),
    ("GenericCastToPtrExplicit", [f"{GLOBAL}(ptr addrspace(4), i32 5)"]),
    ("Dot", ["float(<4 x float>, <4 x float>)"]),
    ("BitCount|BitReverse", ["i32(i32)"]),
    ("Is.*|SignBitSet", ["i1(half)", "i32(float)", "<2 x i8>(<2 x double>)"]),
    ("F?(Ord|Unord).*|LessOrGreater", ["i1(float, float)", "<2 x i32>(<2 x half>, <2 x half>)"]),
    ("ControlBarrier", ["void(i32 2, i32, i32 912)"]),
    ("MemoryBarrier", ["void(i32 2, i32)"]),
    ("AtomicLoad", [f"{t}({GLOBAL}, i32 1, i32)" for t in ("i32", "i64", "float")]),
    ("AtomicStore", [f"void({GLOBAL}, i32 1, i32, {t})" for t in ("i32", "i64", "double")]),
    ("AtomicCompareExchange", [f"{t}({GLOBAL}, i32, i32, i32, {t}, {t})" for t in ("i32", "i64")]),
    ("AtomicF.*", [f"{t}({GLOBAL}, i32 1, i32, {t})" for t in ("half", "float", "double")]),
    ("Atomic.*", [f"{t}({GLOBAL}, i32 1, i32, {t})" for t in ("i32", "i64")]),
    ("GroupAsyncCopy", [f"{EVENT}(i32 2, ptr addrspace(3), {GLOBAL}, i64, i64 1, {EVENT})"]),
    ("GroupWaitEvents", ["void(i32 2, i32 1, ptr addrspace(4))"]),
    ("Group(NonUniform)?(All|Any)", ["i1(i32 3, i1)"]),
    ("GroupNonUniformElect", ["i1(i32 3)"]),
    ("GroupNonUniformBallot", ["<4 x i32>(i32 3, i1)"]),
    ("GroupNonUniformBallotFindLSB", ["i32(i32 3, <4 x i32>)"]),
    ("GroupNonUniformBallotBitCount", ["i32(i32 3, i32 1, <4 x i32>)"]),
    ("GroupBroadcast|GroupNonUniformShuffle.*", ["float(i32 3, float, i32)"]),
    ("GroupLogical.*", ["i1(i32 3, i32 1, i1)"]),
    ("Group(NonUniform)?F.*", ["float(i32 3, i32 1, float)"]),
    ("Group.*", ["i32(i32 3, i32 2, i32)"]),
    ("SubgroupShuffle(Up|Down)INTEL", ["float(float, float, i32)"]),
    ("SubgroupShuffle.*", ["float(float, i32)"]),
    ("SubgroupBlockReadINTEL", [f"<2 x i32>({GLOBAL})"]),
    ("SubgroupBlockWriteINTEL", [f"void({GLOBAL}, i32)"]),
    ("SpecConstant", ["i1(i32 3, i1 1)", "i1(i32 3, i8 0)",
                      "i64(i32 0, i64 -2)", "half(i32 1, half 1.0)"]),
    ("SpecConstantComposite", ["[2 x i8](i8 1, i8 undef)", "<2 x i8>(i8 1, i8 2)"]),
]  # fmt: skip

OPENCL_SIGNATURES = [
    ("printf", ["i32(ptr addrspace(2))"]),
    ("vload.*n", [f"<4 x float>(i64, {GLOBAL}, i32 4)"]),
    ("vload_half", [f"float(i64, {GLOBAL})"]),
    ("vstore.*_r", [f"void(<4 x float>, i64, {GLOBAL}, i32 1)"]),
    ("vstore.*", [f"void(<4 x float>, i64, {GLOBAL})"]),
    ("prefetch", [f"void({GLOBAL}, i64)"]),
    # The translator does not check the operands of the others.
    (".*", ["float(float, i32, float, i32 1)"]),
]

# The name's pattern, the suffix, and the signature.
INTRINSIC_SIGNATURES = [
    ("fpbuiltin.fdiv.f32", "", "float(float, float 2.0)"),
    ("fpbuiltin.sqrt.f32", "", "float(float)"),
    ("copysign|m..(imum|num)|pow", ".f32", "float(float, float 2.0)"),
    ("fma|fmuladd", ".f32", "float(float, float 2.0, float 3.0)"),
    ("powi", ".f32.i32", "float(float, i32 3)"),
    (r".*\.sat|[su]m(in|ax)|expect", ".i32", "i32(i32, i32 3)"),
    ("abs|ct[lt]z", ".i32", "i32(i32, i1 1)"),
    ("ctpop|bitreverse|bswap", ".i32", "i32(i32)"),
    ("fsh[lr]", ".i32", "i32(i32, i32, i32)"),
    ("assume", "", "void(i1)"),
    ("trap", "", "void()"),
    ("memcpy|memmove", ".p0.p0.i64", "void(ptr, ptr, i64 4, i1 0)"),
    ("memset", ".p0.i64", "void(ptr, i8 1, i64 4, i1 0)"),
    ("lifetime.*", ".p0", "void(i64 4, ptr)"),
    ("experimental.noalias.scope.decl", "", "void(metadata !{!{!\"scope\"; !{!\"domain\"}}})"),
    (".*", ".f32", "float(float)"),
]  # fmt: skip

# Where each attribute may stand. The others stand on a function.
PARAMETER_ATTRIBUTES = {
    "align": "ptr align 4", "byval": "ptr byval(i32)", "captures": "ptr captures(address)",
    "dead_on_unwind": "ptr dead_on_unwind", "dereferenceable": "ptr dereferenceable(4)",
    "dereferenceable_or_null": "ptr dereferenceable_or_null(4)",
    "initializes": "ptr initializes((0, 4))", "noalias": "ptr noalias",
    "nofpclass": "float nofpclass(nan inf)", "nonnull": "ptr nonnull", "noundef": "ptr noundef",
    "range": "i32 range(i32 0, 4)", "readnone": "ptr readnone", "readonly": "ptr readonly",
    "returned": "ptr returned", "signext": "i8 signext", "sret": "ptr sret(i32)",
    "writable": "ptr writable", "writeonly": "ptr writeonly", "zeroext": "i8 zeroext",
}  # fmt: skip
FUNCTION_ATTRIBUTES = {"memory": "memory(none)", "optnone": "noinline optnone"}
ATTRIBUTE_VALUES = {
    "denormal-fp-math": "preserve-sign,preserve-sign", "denormal-fp-math-f32": "ieee,ieee",
    "frame-pointer": "all", "fpbuiltin-max-error": "2.5",
}  # fmt: skip
METADATA_VALUES = {
    "align": "!{i64 4}", "dereferenceable": "!{i64 4}", "range": "!{i32 0, i32 4}",
    "prof": '!{!"branch_weights", i32 1, i32 2}',
    "tbaa": '!{!{!"int", !{!"root"}, i64 0}, !{!"int", !{!"root"}, i64 0}, i64 0}',
}  # fmt: skip


def make_call(name: str, signature: str, flags: str = "", attributes: str = "") -> str:
    """Declares `name` and calls it from a kernel."""
    match = re.fullmatch(r'(ptr addrspace\(\d\)|target\(".*?"\)|[^(]*)\((.*)\)', signature)
    assert match
    result, types, arguments, parameters = match[1], [], [], []
    for index, text in enumerate(filter(None, match[2].split(", "))):
        constant = re.fullmatch(r"(i\d+|half|float|metadata) (.*)", text)
        types.append(constant[1] if constant else text)
        arguments.append(text.replace(";", ",") if constant else f"{text} %a{index}")
        parameters += [] if constant else arguments[-1:]
    flags = flags if re.search("half|float", result) else ""
    return f"""
        declare {result} @{name}({", ".join(types)})
        define spir_kernel void @kernel({", ".join(parameters)}) {{
          call {flags} {result} @{name}({", ".join(arguments)}) {attributes}
          ret void
        }}"""


def make_builtin_calls(
    prefix: str, name: str, signatures: list[tuple[str, list[str]]]
) -> list[str]:
    matching = next(rows for pattern, rows in signatures if re.fullmatch(pattern, name))
    mangled = f"_Z{len(prefix + name)}{prefix}{name}v"
    return [make_call(mangled, signature, "nsz afn") for signature in matching]


def make_intrinsic_calls(name: str) -> list[str]:
    _, suffix, signature = next(row for row in INTRINSIC_SIGNATURES if re.fullmatch(row[0], name))
    accuracies = ["2.5", "3.0"] if "fpbuiltin" in name else [""]
    return [
        make_call(
            f"llvm.{name}{suffix}",
            signature,
            flags,
            accuracy and f'"fpbuiltin-max-error"="{accuracy}"',
        )
        for flags in (["nsz", "afn"] if "float" in signature else [""])
        for accuracy in accuracies
    ]


def make_sample(
    attribute: str = "", symbol_metadata: str = "", instruction_metadata: str = "", loop: str = ""
) -> str:
    """A kernel with a variable, a call, a loop and floating-point code, to attach one name to."""
    variable_attribute = "#0" if attribute.startswith('"') else ""
    variable_metadata = f", {symbol_metadata}" if symbol_metadata else ""

    def attach(*kinds: str) -> str:
        kind = instruction_metadata
        is_specific = kind in (*METADATA_VALUES, "nonnull")
        if not kind or (kind not in kinds and is_specific):
            return ""
        return f", !{kind} {METADATA_VALUES.get(kind, '!{}')}"

    return f"""
        @variable = addrspace(1) global i32 0{variable_metadata} {variable_attribute}
        declare spir_func float @_Z15__spirv_ocl_sinf(float) #0
        define spir_func float @callee(float %x) #0 {symbol_metadata} {{
          %y = call spir_func float @_Z15__spirv_ocl_sinf(float %x) #0{attach()}
          %z = fdiv float %y, %x
          ret float %z
        }}
        define spir_kernel void @kernel(ptr %p) #0 {symbol_metadata} {{
          br label %loop
        loop:
          %q = load ptr, ptr %p{attach("align", "dereferenceable", "nonnull")}
          %n = load i32, ptr addrspace(1) @variable{attach("range", "tbaa")}
          %v = call spir_func float @callee(float 1.0) #0
          store float %v, ptr %q{attach("tbaa")}
          %c = icmp eq i32 %n, 0
          br i1 %c, label %loop, label %exit, !llvm.loop !1{attach("prof")}
        exit:
          ret void
        }}
        attributes #0 = {{ {attribute or "nounwind"} }}
        !1 = distinct !{{!1{f', !{{!"{loop}", i32 1}}' if loop else ""}}}"""


def make_enum_attribute_uses(name: str) -> list[str]:
    if name == "immarg":
        return make_intrinsic_calls("abs")
    if name == "builtin":
        return [make_call("callee", "void()", attributes="builtin")]
    if name not in PARAMETER_ATTRIBUTES:
        return [make_sample(attribute=FUNCTION_ATTRIBUTES.get(name, name))]
    parameter = PARAMETER_ATTRIBUTES[name]
    result, value = ("ptr", "ptr %a") if name == "returned" else ("void", "void")
    return [
        f"""
        define spir_func {result} @callee({parameter} %a) {{ ret {value} }}
        define spir_kernel void @kernel({parameter.split()[0]} %a) {{
          call spir_func {result} @callee({parameter} %a)
          ret void
        }}"""
    ]


def make_bodies(table: str, name: str) -> list[str]:
    value = ATTRIBUTE_VALUES.get(name, "true" if name.endswith("math") else "1")
    return {
        "instruction": lambda: make_builtin_calls("__spirv_", name, INSTRUCTION_SIGNATURES),
        "opencl": lambda: make_builtin_calls("__spirv_ocl_", name, OPENCL_SIGNATURES),
        "intrinsic": lambda: make_intrinsic_calls(name),
        "variable": lambda: [f"@__spirv_BuiltIn{name} = external addrspace(1) constant i32"],
        "enum_attribute": lambda: make_enum_attribute_uses(name),
        "string_attribute": lambda: [make_sample(attribute=f'"{name}"="{value}"')],
        "named_metadata": lambda: [make_sample() + f'\n!{name} = !{{!2}}\n!2 = !{{!"text"}}'],
        "module_flag": lambda: [
            make_sample() + f'\n!llvm.module.flags = !{{!2}}\n!2 = !{{i32 1, !"{name}", i32 2}}'
        ],
        "symbol_metadata": lambda: [make_sample(symbol_metadata=f"!{name} !{{i32 1}}")],
        "instruction_metadata": lambda: [make_sample(instruction_metadata=name)],
        "loop_property": lambda: [make_sample(loop=name)],
    }[table]()
