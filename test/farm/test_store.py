"""The shared store, on nginx's WebDAV. Whatever it does, the link is right."""

import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from farm.case import KERNELS, FarmCase
from support import tools
from support.modules import kernel, module
from support.nodes import Farm
from support.servers import HOST
from support.stores import WebDav

# One for each translation, and one for the link.
RESULTS = KERNELS + 1


class Store(FarmCase):
    def start(self, *flags: str, rules: str = "", **env: str) -> None:
        self.store = self.enterContext(WebDav(self.folder / "dav", rules))
        self.start_farm("--store", self.store.url, *flags, **env)

    def start_farm(self, *flags: str, **env: str) -> None:
        farm = Farm(
            self.folder / f"farm{next(self.machines)}", "--toolchain", tools.DPCPP, *flags, env=env
        )
        self.farm = self.enterContext(farm)

    def link(self) -> None:
        self.new_machine(self.farm)
        self.compile()
        self.assert_done_by_farm()
        self.assert_output_is_right()

    def fill_store(self) -> None:
        self.link()
        self.farm.lose_disks()
        self.store.requests()

    def test_a_hit_is_one_request(self) -> None:
        # These are for another server, and must not replace the URL's password.
        self.start(AWS_ACCESS_KEY_ID="unrelated", AWS_SECRET_ACCESS_KEY="unrelated")
        self.fill_store()
        self.assertEqual(len(self.store.objects()), RESULTS)
        self.link()
        self.assert_farm_counts(self.farm, tool_runs=0, images_built=0, store_hits=RESULTS)
        self.assertEqual(self.store.requests(), {"GET 200": RESULTS})

    def test_a_large_blob_is_an_object_of_its_own_and_may_expire_first(self) -> None:
        text = random.Random(1).randbytes(9 << 19).hex()
        table = f'@table = addrspace(1) constant [{len(text)} x i8] c"{text}"\n'
        use = "%byte = load volatile i8, ptr addrspace(1) @table"
        self.write("large.ll", module(table, kernel("k", use)))

        def build() -> bytes:
            self.new_machine(self.farm)
            self.postlink("compile", "large.ll", "-o", "out")
            self.assert_done_by_farm()
            return (self.folder / "out" / "images_0.bc").read_bytes()

        self.start()
        image = build()
        self.farm.lose_disks()
        blob, result = self.store.objects()
        self.assertEqual((blob.parent.name, result.parent.name), ("blobs", "results"))
        self.assertLessEqual(blob.stat().st_mtime_ns, result.stat().st_mtime_ns)
        self.assertTrue(build() == image)
        self.assert_farm_counts(self.farm, images_built=0, store_hits=1)

        self.farm.lose_disks()
        blob.unlink()
        self.assertTrue(build() == image)
        self.assert_farm_counts(self.farm, images_built=1, store_hits=0)

    def test_damaged_objects_are_misses_and_are_replaced(self) -> None:
        self.start()
        self.fill_store()
        paths = self.store.objects()
        contents = [path.read_bytes() for path in paths]
        for number, (path, good) in enumerate(zip(paths, contents, strict=True)):
            flipped = good[:-20] + bytes([good[-20] ^ 1]) + good[-19:]
            another = contents[number - 1]
            path.write_bytes([flipped, good[:-1], b"", another, b"<html>"][number % 5])
        self.link()
        self.assert_farm_counts(self.farm, damaged_entries=RESULTS, tool_runs=KERNELS, store_hits=0)
        self.farm.lose_disks()
        self.link()
        self.assert_farm_counts(self.farm, damaged_entries=0, tool_runs=0)

    def test_a_store_that_is_down(self) -> None:
        self.start()
        self.store.kill()
        self.link()
        counts = self.assert_farm_counts(self.farm, tool_runs=KERNELS)
        self.assertGreater(counts["store_failures"], 0)
        self.assertIn("shared store:", self.farm.log())
        self.assertNotIn(self.store.PASSWORD, self.farm.log())

    def test_a_slow_store_is_not_waited_for_and_still_gets_the_results(self) -> None:
        self.start()
        with self.store.frozen():
            self.new_machine(self.farm)
            self.compile()
        self.assert_done_by_farm()
        self.assert_output_is_right()
        self.assertIn("shared store: it is too slow", self.farm.log())
        self.wait_until(lambda: len(self.store.objects()) == RESULTS)

    def test_a_store_that_refuses_writes_still_gives_hits(self) -> None:
        full = "if (-f $document_root/../full) { set $full $request_method; }"
        self.start(rules=f"set $full no; {full} if ($full = PUT) {{ return 507; }}")
        self.fill_store()
        (self.store.folder / "full").touch()
        stored = (self.folder / "program.ll").read_text()
        self.new_program()
        self.link()
        self.wait_until(lambda: "PUT gave HTTP status 507" in self.farm.log())
        self.farm.stats()
        self.write("program.ll", stored)
        self.link()
        self.assert_farm_counts(self.farm, tool_runs=0, store_hits=RESULTS)

    def test_a_read_only_node_never_writes(self) -> None:
        self.start()
        self.fill_store()
        self.start_farm("--store", self.store.url, "--store-read-only")
        self.link()
        self.new_program()
        self.link()
        self.assert_farm_counts(self.farm, tool_runs=KERNELS, store_hits=RESULTS)
        self.farm.proxy.kill()
        for node in self.farm.nodes:
            node.drain()
        self.assertEqual(self.store.requests(), {"GET 200": RESULTS, "GET 404": RESULTS})

    def test_s3_requests_send_what_they_sign_and_are_retried_after_a_503(self) -> None:
        """Amazon's S3 asks for both. SeaweedFS does neither, so a stand-in plays it."""
        seen = []

        class Busy(BaseHTTPRequestHandler):
            def answer(self) -> None:
                self.rfile.read(int(self.headers.get("Content-Length", 0)))
                is_retry = any(old[:2] == (self.command, self.path) for old in seen)
                seen.append((self.command, self.path, self.headers))
                self.send_response({"GET": 404, "PUT": 200}[self.command] if is_retry else 503)
                self.end_headers()

            do_GET = do_PUT = answer

            def log_message(self, *_: object) -> None:
                pass

        ThreadingHTTPServer.request_queue_size = 64
        server = self.enterContext(ThreadingHTTPServer((HOST, 0), Busy))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        self.addCleanup(server.shutdown)
        self.start_farm(
            "--store", "s3://bucket/prefix", AWS_ENDPOINT_URL=f"http://{HOST}:{server.server_port}",
            AWS_ACCESS_KEY_ID="key", AWS_SECRET_ACCESS_KEY="secret", AWS_SESSION_TOKEN="session",
            AWS_REGION="eu-west-1",
        )  # fmt: skip
        self.link()
        self.wait_until(lambda: len(seen) == 4 * RESULTS)
        self.assert_farm_counts(self.farm, store_failures=0)
        for _, path, headers in seen:
            self.assertTrue(path.startswith("/bucket/prefix/"))
            self.assertIn("/eu-west-1/s3/aws4_request", headers["Authorization"])
            signed = re.findall(r"SignedHeaders=([^,]+)", headers["Authorization"])[0].split(";")
            self.assertIn("x-amz-security-token", signed)
            self.assertEqual([name for name in signed if name not in headers], [])
