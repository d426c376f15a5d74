"""Generates SYCL programs of any number of kernels, seeded, in files of 50."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import tools

KERNELS_PER_FILE = 50

PREAMBLE = """#include <cmath>
#include <sycl/sycl.hpp>
SYCL_EXTERNAL float blend(float a, float b, int unused);
template <class T> [[gnu::noinline]] T clampTo(T value, T limit) {
  return value > limit ? limit : value < -limit ? -limit : value;
}
"""
STATEMENTS = [
    "x = x * {a}.5f + in[(i + {b}) % n];",
    "for (int j = 0; j < n; j += {b}) x += in[j] * (x - {a}.0f);",
    "x = sycl::fma(sycl::sin(x), {a}.25f, sycl::sqrt(sycl::fabs(x) + {b}.0f));",
    "x = x > {a}.0f ? std::log(x) : std::exp(x / {b}.0f);",
    "x = blend(x, in[(i * {b}) % n], n);",
    "x = clampTo(x, {a}.0f);",
    "x += sycl::reduce_over_group(item.get_sub_group(), x * {a}.0f, sycl::plus<>());",
    "out[i] = x + {a}.0f; sycl::group_barrier(item.get_group()); x = out[i ^ 1];",
    '_Pragma("unroll") for (int j = 0; j < 6; ++j) x = x * in[(i + j * {b}) % n] + {a}.0f;',
]
ESIMD_PREAMBLE = """#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>
namespace es = sycl::ext::intel::esimd;
"""
ESIMD_STATEMENTS = [
    "v.select<8, 2>(0) = es::sqrt(es::simd<float, 8>(v.select<8, 2>(1)));",
    "v = es::max(v, {a}.0f) * es::simd<float, 16>(p + {a});",
    "v += es::gather<float, 16>(p, es::simd<unsigned, 16>(0, 4 * {a}));",
    "v.merge(es::exp(v), v > {a}.0f);",
    "es::barrier(); v += es::reduce<float>(v, std::plus<>());",
]
MAIN = """
float blend(float a, float b, int) { return a * 0.75f + b * 0.25f; }
int main() {
  sycl::queue q;
  float *data = sycl::malloc_shared<float>(128, q);
  q.fill(data, 1.0f, 128).wait();
  part0::launch0(q, data, data + 64, 64);
  q.wait();
}
"""


def source_of(part: int, kernels: int, edited: bool = False) -> str:
    """With `edited`, one number in the first kernel differs."""
    chance = random.Random(part)
    text = f"{PREAMBLE}namespace part{part} {{\n"
    for kernel in range(kernels):
        body = "\n    ".join(
            statement.format(a=chance.randint(1, 99), b=chance.randint(2, 9))
            for statement in chance.choices(STATEMENTS, k=chance.randint(3, 9))
        )
        size = "[[sycl::reqd_sub_group_size(16)]]" if kernel % 5 == 4 else ""
        text += f"""void launch{kernel}(sycl::queue &q, const float *in, float *out, int n) {{
  q.parallel_for<class K{kernel}>(sycl::nd_range<1>(n, 16), [=](sycl::nd_item<1> item) {size} {{
    int i = item.get_global_id(0);
    float x = in[i] + {2 if edited and kernel == 0 else 1}.0f;
    {body}
    out[i] = x;
  }});
}}
"""
    return text + "}\n" + (MAIN if part == 0 else "")


def esimd_object(folder: Path, kernels: int) -> Path:
    chance = random.Random(kernels)
    text = ESIMD_PREAMBLE
    for kernel in range(kernels):
        body = " ".join(
            statement.format(a=chance.randint(1, 99))
            for statement in chance.choices(ESIMD_STATEMENTS, k=6)
        )
        text += f"""void launch{kernel}(sycl::queue &q, float *p) {{
  q.parallel_for(sycl::nd_range<1>(4, 4), [=](sycl::nd_item<1> i) SYCL_ESIMD_KERNEL {{
    es::simd<float, 16> v(p + 16 * i.get_global_id(0)); {body} v.copy_to(p);
  }});
}}
"""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "esimd.cpp").write_text(text)
    return tools.compile_object(folder / "esimd.cpp", ["-fsycl", "-O2"])


def objects_of(
    folder: Path, kernels: int, flags: list[str], kernels_per_file: int = KERNELS_PER_FILE
) -> tuple[list[Path], Path, Path]:
    """The program's objects, one of them, and that one after an edit."""
    sizes = [min(kernels_per_file, kernels - n) for n in range(0, kernels, kernels_per_file)]
    middle = len(sizes) // 2
    (folder / "edited").mkdir(parents=True, exist_ok=True)
    sources = [folder / f"part{part}.cpp" for part in range(len(sizes))]
    for part, (source, size) in enumerate(zip(sources, sizes, strict=True)):
        source.write_text(source_of(part, size))
    sources.append(folder / "edited" / sources[middle].name)
    sources[-1].write_text(source_of(middle, sizes[middle], edited=True))
    *objects, edited = tools.compile_objects(sources, ["-fsycl", "-O2", *flags])
    return objects, objects[middle], edited


def linked_module(objects: list[Path], folder: Path) -> Path:
    """The module that the driver would give to sycl-post-link."""
    folder.mkdir(parents=True, exist_ok=True)
    module = folder / "linked.bc"
    catcher = folder / "sycl-post-link"
    catcher.write_text('#!/bin/bash\ncp "${@: -1}" "$(dirname "$0")/linked.bc"\nexit 1\n')
    catcher.chmod(0o755)
    tools.run(tools.ICPX, "-fsycl", "-B", folder, *objects, "-o", folder / "none", check=False)
    return module


def multiplied(objects: list[Path], copies: int, folder: Path) -> Path:
    """A linked module with renamed copies of each object's kernels.

    Compiling 20,000 kernels would take a quarter of an hour.
    """
    folder.mkdir(parents=True, exist_ok=True)
    section = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown"

    def copies_of(path: Path) -> list[Path]:
        code = folder / f"{path.stem}.bc"
        objcopy = tools.LLVM_BIN / "llvm-objcopy"
        tools.run(objcopy, f"--dump-section={section}={code}", path, "/dev/null")
        text = tools.disassemble(code).replace("define dso_local", "define weak_odr dso_local")
        results = [folder / f"{path.stem}-{copy}.bc" for copy in range(copies)]
        for copy, result in enumerate(results):
            renamed = text.replace("part", f"p{copy:03}")
            tools.run(tools.LLVM_BIN / "llvm-as", "-o", result, input=renamed)
        return results

    with ThreadPoolExecutor(2) as pool:
        modules = [module for group in pool.map(copies_of, objects) for module in group]
    libraries = [tools.DPCPP / "lib" / f"libsycl-{name}cmath.bc" for name in ("", "fallback-")]
    link = tools.DPCPP_TOOLS / "llvm-link"
    tools.run(link, *modules, "-o", folder / "program.bc")
    tools.run(link, "-only-needed", folder / "program.bc", *libraries, "-o", folder / "linked.bc")
    return folder / "linked.bc"
