"""A fresh client on a warm farm: three nodes behind HAProxy, all on this machine."""

import asyncio
import json
import re
import struct
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median_low

from bench.measure import Run, compare, empty_cache, in_rounds, measure
from bench.program import Program
from support import tools
from support.images import Image
from support.modules import many_kernels
from support.nodes import Farm, Node
from support.servers import HOST, free_port, program

LINK_HEADER = (
    "| Fresh client, warm farm | Stock | No delay | 20 ms round trip | Calls | Round trips |\n"
    "|---|---|---|---|---|---|"
)
LOAD_HEADER = "| One node | Hits a second | Median | 99th percentile |\n|---|---|---|---|"
# So long that the noise of a link's own time is a fraction of one round trip.
LONG_DELAY = 0.25
CLIENTS = 64


async def relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def deliver() -> None:
        while (part := await under_way.get())[1]:
            await asyncio.sleep(part[0] - loop.time())
            sink.write(part[1])
        sink.close()

    delivery = asyncio.create_task(deliver())
    with suppress(ConnectionError):
        while data := await source.read(1 << 20):
            under_way.put_nowait((loop.time() + delay, data))
    under_way.put_nowait((0, b""))
    await delivery


@contextmanager
def delayed(port: int, round_trip: float) -> Iterator[str]:
    """An address that leads to the port. Only data is delayed, not TCP's own handshakes."""
    own_port = free_port()
    ready, finished = threading.Event(), threading.Event()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(HOST, port, limit=1 << 20)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                relay(reader, far_writer, round_trip / 2), relay(far_reader, writer, round_trip / 2)
            )

    async def serve() -> None:
        async with await asyncio.start_server(connect, HOST, own_port):
            ready.set()
            await asyncio.to_thread(finished.wait)

    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    try:
        if not ready.wait(30):
            raise RuntimeError("the relay did not start")
        yield f"{HOST}:{own_port}"
    finally:
        finished.set()
        thread.join()


def fresh_link(linked: Program, address: str, work: Path, warm: bool = True) -> tuple[Run, int]:
    """With the number of calls. The time includes the start of the client's daemon."""
    with empty_cache(work / "cache", POSTLINK_REMOTE=address) as env:
        run = measure(tools.POSTLINK, *linked.link(), env=env, cwd=work)
        counts = json.loads(tools.run(tools.POSTLINK, "stats", "--json", env=env).stdout)
    unwanted = ["remote_failures", "tool_runs", "images_built", *["remote_runs"] * warm]
    if any(counts[name] for name in unwanted):
        raise RuntimeError(f"the farm did not serve the whole link: {counts}")
    return run, counts["remote_calls"]


def link_row(linked: Program, farm: Farm, work: Path, repeats: int) -> str:
    """Fails unless the images are the stock link's, and the code is that of a link with no farm."""
    with empty_cache(work / "cache") as env:
        tools.run(tools.POSTLINK, *linked.link(), env=env, cwd=work)
    local_program = (work / "app").read_bytes()
    fresh_link(linked, farm.address, work, warm=False)
    farm.stats()
    stock_images: list[Image] = []
    calls: list[int] = []

    def stock() -> list[Run]:
        runs = linked.stock_links()
        stock_images[:] = linked.descriptions()
        return runs

    def ours(address: str) -> list[Run]:
        run, count = fresh_link(linked, address, work)
        calls.append(count)
        linked.expect(linked.descriptions(), stock_images, "the farm's images")
        linked.expect_same_code((work / "app").read_bytes(), local_program, "the farm's bytes")
        return [run]

    with delayed(farm.proxy.port, 0.02) as slow, delayed(farm.proxy.port, LONG_DELAY) as slowest:
        trials = [partial(ours, address) for address in (farm.address, slow, slowest)]
        serial, parallel, near, far, farthest = in_rounds(repeats, stock, *trials)
    best = min(serial, parallel)
    return (
        f"| {linked.name} | {best.seconds:.2f} s | {compare(near, best)} | {compare(far, best)} "
        f"| {max(calls)} | {(farthest.seconds - near.seconds) / LONG_DELAY:.1f} |"
    )


def request_body(job: str) -> bytes:
    """One gRPC message, from Protobuf's text form."""
    message = subprocess.run(
        [program("protoc"), "--encode=postlink.v1.RunRequest", "proto/postlink.proto"],
        cwd=tools.TEST_DIR.parent, input=f"job {{ {job} }}".encode(),
        stdout=subprocess.PIPE, check=True,
    ).stdout  # fmt: skip
    return struct.pack(">BI", 0, len(message)) + message


def load_row(work: Path, requests: int = 30000) -> str:
    """Each call is a whole job, and its answer is the SPIR-V of ten kernels."""
    (work / "body").write_bytes(
        request_body(f"""
            inputs {{ content: {json.dumps(many_kernels(10))} }}
            link {{ options {{ split: SPLIT_SOURCE }} }}
            backends {{
              arguments [{{ text: "-o" }}, {{ file: FILE_OUTPUT }}, {{ file: FILE_INPUT }}]
            }}
            send_progress: true""")
    )
    with Node(work / "loaded", "--toolchain", tools.DPCPP, "--max-rate", "1000000") as node:

        def load(count: int, clients: int) -> str:
            (work / "times").unlink(missing_ok=True)
            return tools.run(
                program("h2load"), f"-n{count}", f"-c{clients}", "-d", "body", "--log-file=times",
                "-H", "content-type: application/grpc", "-H", "te: trailers",
                f"http://{node.address}/postlink.v1.Postlink/Run", cwd=work,
            ).stdout  # fmt: skip

        load(1, 1)
        node.stats()
        summary = load(requests, CLIENTS)
        if (hits := node.stats()["job_hits"]) != requests:
            raise RuntimeError(f"only {hits} of {requests} calls were hits:\n{summary}")
    rate = float(re.findall(r"finished in \S+ ([\d.]+) req/s", summary)[0])
    times = sorted(
        int(line.split()[2]) / 1000 for line in (work / "times").read_text().splitlines()
    )
    return (
        f"| {CLIENTS} clients | {rate:,.0f} | {median_low(times):.1f} ms "
        f"| {times[len(times) * 99 // 100]:.1f} ms |"
    )
