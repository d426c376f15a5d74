"""Where the programs are, and how to run them. CTest and ./dev set the variables."""

import base64
import fcntl
import hashlib
import os
import subprocess
import unittest
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

TEST_DIR = Path(__file__).resolve().parent.parent
BUILD_DIR = Path(os.environ["TEST_BUILD_DIR"])
LLVM_BIN = Path(os.environ["TEST_LLVM_BIN"])
DPCPP = Path(os.environ["TEST_DPCPP"])
OLDER_DPCPP = [Path(path) for path in os.environ["TEST_OLDER_DPCPP"].split(":")]
OCLOC = Path(os.environ["TEST_OCLOC"])
# Debian 12's, which aborts on all but the simplest kernels.
SYSTEM_OCLOC = Path("/usr/bin/ocloc")

POSTLINK = BUILD_DIR / "bin" / "postlink"
POSTLINKD = BUILD_DIR / "bin" / "postlinkd"
SHIMS = BUILD_DIR / "libexec" / "postlink"
ICPX = DPCPP / "bin" / "icpx"
DPCPP_TOOLS = DPCPP / "bin" / "compiler"

measures_memory = unittest.skipIf(
    "TEST_SANITIZED" in os.environ, "a sanitizer takes more memory than the programs"
)

Argument = str | Path
Result = subprocess.CompletedProcess[str]


def environment(dpcpp: Path = DPCPP) -> dict[str, str]:
    """An environment with DPC++ and ocloc, and none of the user's settings for postlink."""
    inherited = {name: value for name, value in os.environ.items() if "POSTLINK" not in name}
    return inherited | {
        "PATH": f"{dpcpp}/bin:{OCLOC.parent}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": f"{dpcpp}/lib",
        "OCL_ICD_VENDORS": f"{dpcpp}/etc/OpenCL/vendors",
        "POSTLINK_CONFIG": os.devnull,
        "POSTLINK_FALLBACK": "never",
    }


def run(
    *command: Argument,
    env: Mapping[str, str] | None = None,
    check: bool = True,
    timeout: float = 600,
    **options: Any,
) -> Result:
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(argument) for argument in command],
        env=environment() if env is None else env,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=timeout,
        check=False,
        **options,
    )
    if check and result.returncode != 0:
        raise AssertionError(
            f"{' '.join(result.args)}\nexited with {result.returncode}\n"
            f"{result.stdout}{result.stderr}"
        )
    return result


def compile_object(source: Path, flags: Iterable[str], dpcpp: Path = DPCPP) -> Path:
    """Compiles a SYCL source once per content and flags: each compile takes seconds."""
    flags = list(flags)
    headers = sorted(source.parent.glob("*.hpp"))
    identity = hashlib.sha256(repr((flags, dpcpp, source.name)).encode())
    for path in [source, *headers]:
        identity.update(path.read_bytes())
    folder = BUILD_DIR / "sycl-objects" / identity.hexdigest()[:24]
    result = folder / f"{source.stem}.o"
    folder.mkdir(parents=True, exist_ok=True)
    # Each compile draws new ids, so an object must not be replaced while another suite links it.
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not result.exists():
            partial = folder / "unfinished.o"
            run(
                dpcpp / "bin" / "icpx", *flags, "-c", source.name, "-o", partial,
                env=environment(dpcpp), cwd=source.parent, timeout=3600,
            )  # fmt: skip
            partial.rename(result)
    return result


def compile_objects(
    sources: Iterable[Path], flags: Iterable[str], dpcpp: Path = DPCPP
) -> list[Path]:
    flags = list(flags)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda source: compile_object(source, flags, dpcpp), sources))


def encoded(content: str | bytes) -> str:
    """As JSON holds a field of bytes."""
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def disassemble(bitcode: Path) -> str:
    """The module's text, without the comments, which name its file."""
    lines = run(LLVM_BIN / "llvm-dis", bitcode, "-o", "-").stdout.splitlines()
    return "\n".join(line for line in lines if not line.startswith(";"))
