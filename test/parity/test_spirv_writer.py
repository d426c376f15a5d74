"""The SPIR-V writer against llvm-spirv, byte for byte. TEST_SEEDS=A:B tries other modules."""

import os
import re

from parity.spirv import table_modules
from parity.spirv.case import (
    TARGETS,
    WRITER,
    WriterCase,
    get_driver_flags,
    get_writer_tables,
    make_module,
)
from parity.spirv.random_module import generate_module
from parity.spirv.table_modules import make_call, make_sample
from support import tools

SEEDS = range(*map(int, os.environ.get("TEST_SEEDS", "0:240").split(":")))


def remove_local_names(body: str) -> str:
    """Numbers the values and blocks, as the compiler does. Numbers may leave gaps."""

    def renumber(function: re.Match[str]) -> str:
        header, *lines = function[0].splitlines()
        names = re.findall(r"%(v\d+)", header)
        names += [m[1] for line in lines if (m := re.match(r" *%?([vb]\d+)( =|:)", line))]
        numbers = {name: str(number) for number, name in enumerate(names)}
        return re.sub(r"(?m)(?:(?<=%)|^)[vb]\d+\b", lambda name: numbers[name[0]], function[0])

    return re.sub(r"(?ms)^define.*?^}", renumber, body)


def make_function(instructions: str) -> str:
    return f"define spir_func void @f(ptr %p, i1 %c) {{\n{instructions}\nret void\n}}"


class SpirvWriter(WriterCase):
    def test_every_row_of_the_tables(self) -> None:
        for table, names in get_writer_tables().items():
            with self.subTest(table=table):
                bodies = {
                    f"{name}-{index}": body
                    for name in names
                    for index, body in enumerate(table_modules.make_bodies(table, name))
                }
                self.assertEqual(self.compare_modules(bodies), {})

    def test_accuracy_for_each_target(self) -> None:
        bodies = [
            *table_modules.make_intrinsic_calls("fpbuiltin.fdiv.f32"),
            *table_modules.make_intrinsic_calls("fpbuiltin.sqrt.f32"),
            make_call("llvm.sqrt.f32", "float(float)", attributes=", !fpmath !{float 3.0}"),
        ]
        for target in TARGETS:
            named = {f"{target}-{index}": body for index, body in enumerate(bodies)}
            self.assertEqual(self.compare_modules(named, target), {})

    def test_special_cases(self) -> None:
        bodies = {"empty": ""}
        for suffix in ("_Rint_sat", "_Rint_rte", "_Rint_sat_rtz", "_rtp", "_Rint_rtn"):
            name = f"__spirv_ConvertFToS{suffix}"
            bodies[suffix] = make_call(f"_Z{len(name)}{name}f", "i32(float)")
        classes = ["", "nofpclass(nan)", "nofpclass(pinf)", "nofpclass(nan inf)"]
        for index, (result, parameter, type_) in enumerate(
            (r, p, t) for r in classes for p in classes for t in ("float", "double")
        ):
            bodies[f"excluded-classes-{index}"] = (
                f"declare {result} {type_} @_Z15__spirv_ocl_sinf({type_} {parameter})\n"
                + make_function(f"call {type_} @_Z15__spirv_ocl_sinf({type_} 1.0)")
            )
        bodies["variadic"] = (
            "declare i32 @_Z18__spirv_ocl_printfPU3AS2Kcz(ptr addrspace(2), ...)\n"
            '@format = internal addrspace(2) constant [3 x i8] c"%p\\00"\n'
        ) + make_function(
            "load i32, ptr %p\ncall i32 (ptr addrspace(2), ...)"
            " @_Z18__spirv_ocl_printfPU3AS2Kcz(ptr addrspace(2) @format, ptr %p)"
        )
        bodies["two-memmoves"] = make_function(
            "%n = load i64, ptr %p\n"
            + "call void @llvm.memmove.p0.p0.i64(ptr align 1 %p, ptr align 1 %p, i64 %n, i1 0)\n"
            * 2
        )
        bodies["unreachable-block"] = make_function("ret void\ndead:\nbr label %dead\nlast:")
        bodies["unnamed-variable"] = "@0 = private addrspace(1) constant i8 1"
        bodies["weak"] = (
            "@a = weak addrspace(1) global i8 1\n@b = extern_weak addrspace(1) global i8"
        )
        self.assertEqual(self.compare_modules(bodies), {})

    def test_random_modules(self) -> None:
        declined = {}
        for index, target in enumerate(TARGETS):
            bodies = {}
            for seed in SEEDS[index :: len(TARGETS)]:
                body = generate_module(seed)
                bodies[f"seed-{seed}"] = remove_local_names(body) if seed % 2 else body
            declined |= self.compare_modules(bodies, target)
        self.assertLess(len(declined), len(SEEDS) * 0.25, declined)

    def test_random_modules_with_debug_information(self) -> None:
        paths = []
        for seed in SEEDS[::4]:
            arguments = ["-S", "-passes=debugify"]
            text = self.sh(
                tools.LLVM_BIN / "opt", *arguments, input=make_module(generate_module(seed))
            ).stdout
            # As the compiler does, leave variables without a location.
            text = re.sub(r"(?m)(= alloca .*), !dbg !\d+$", r"\1", text)
            text = re.sub(r"(?m)^!llvm.debugify.*$", "", text).replace(
                "DW_LANG_C,", "DW_LANG_C_plus_plus_14,"
            )
            paths.append(self.assemble(f"seed-{seed}.bc", text))
        declined = self.compare_files(paths)
        self.assertLess(len(declined), len(paths) * 0.5, declined)

    def test_debug_operations_and_types(self) -> None:
        body = (tools.TEST_DIR / "parity" / "spirv" / "debug_entries.ll").read_text()
        self.assertEqual(self.compare_modules({"entries": body}), {})

    def test_names_what_it_declines(self) -> None:
        cases = {
            "attribute 'VCFunction'": make_sample(attribute='"VCFunction"'),
            "metadata 'stall_enable'": make_sample(symbol_metadata="!stall_enable !{i32 1}"),
            "metadata 'llvm.index.group'": make_sample(instruction_metadata="llvm.index.group"),
            "loop property 'llvm.loop.ii.count'": make_sample(loop="llvm.loop.ii.count"),
            "builtin '__spirv_ImageRead'": make_call("_Z17__spirv_ImageReadi", "i32(i32)"),
            "intrinsic 'llvm.umul.with.overflow'": make_call(
                "llvm.umul.with.overflow.i32", "{i32,i1}(i32, i32)"
            ),
            "instruction 'shl' on i1": make_function("shl i1 %c, %c"),
            "instruction 'fence'": make_function("fence acquire"),
            "indirect call": make_function("call void %p()"),
            "inline assembly": make_function('call void asm "nop", ""()'),
            "address of function 'f'": make_function("store ptr @f, ptr %p"),
            "type 'bfloat'": make_function("load bfloat, ptr %p"),
            "type '<5 x i8>'": make_function("load <5 x i8>, ptr %p"),
            "address space 5": "define void @f(ptr addrspace(5) %p) { ret void }",
            "SPIR-V instruction of 70003 words": (
                f'@text = addrspace(1) constant [70000 x i8] c"{"x" * 70000}"'
            ),
        }
        declined = self.compare_modules({str(n): body for n, body in enumerate(cases.values())})
        self.assertEqual(list(declined.values()), list(cases))

    def test_declines_other_flags(self) -> None:
        path = self.assemble("sample.bc", make_module(make_sample()))
        flags = get_driver_flags("spir64")
        for arguments, construct in [
            ([*flags, "-spirv-fp-contract=off"], "translator flag '-spirv-fp-contract=off'"),
            ([*flags[:-1], flags[-1] + ",+SPV_KHR_bfloat16"], "translator flag '-spirv-ext'"),
            (flags[1:], "translator flags other than the driver's"),
        ]:
            self.assertEqual(self.sh(WRITER, *arguments, path).stdout, f"declined {construct}\n")
