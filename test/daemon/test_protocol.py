"""A stock gRPC client can use the daemon, and cannot upset it with a malformed request."""

import base64
import json
import os
import struct
from typing import Any

from daemon.case import DaemonCase, is_running
from support.modules import kernel, many_kernels, module
from support.tools import Result, encoded

RUN = "postlink.v1.Postlink/Run"


def job(**fields: Any) -> dict[str, Any]:
    return {"job": {"inputs": [INPUT], "link": {}} | fields}


def messages_in(text: str) -> list[Any]:
    return list(json.loads("[" + text.replace("\n}\n{", "\n},\n{") + "]"))


INPUT = {"content": encoded(module(kernel("k")))}
ABSENT = {"digest": {"blake3": encoded(bytes(32)), "size": 4}}
FILES = [{"file": "FILE_INPUT"}, {"file": "FILE_OUTPUT"}]


class Protocol(DaemonCase):
    def setUp(self) -> None:
        super().setUp()
        self.postlink("start")
        self.grpcurl = ["grpcurl", "-plaintext", "-d", "@", f"unix://{self.daemon_dir}/socket"]

    def call(self, method: str, *messages: object, check: bool = True) -> Result:
        text = "\n".join(map(json.dumps, messages))
        return self.sh(*self.grpcurl, method, input=text, check=check, timeout=60)

    def test_health_and_reflection(self) -> None:
        self.assertIn('"SERVING"', self.call("grpc.health.v1.Health/Check", {}).stdout)
        self.assertIn("postlink.v1.Postlink\n", self.call("list").stdout)
        answer = json.loads(self.call("postlink.v1.Postlink/GetCapabilities", {}).stdout)
        self.assertEqual(answer["process_id"], self.daemon())

    def test_a_job(self) -> None:
        answers = messages_in(self.call(RUN, job(link={"options": {"textual": True}})).stdout)
        (image,) = [image for answer in answers for image in answer.get("images", [])]
        self.assertEqual(image["entry_points"], ["k"])
        self.assertIn(b"spir_kernel void @k", base64.b64decode(image["code"]))
        self.assertNotIn("failure", answers[-1]["outcome"])

    def test_responses_are_compressed_only_on_request(self) -> None:
        large = {"inputs": [{"content": encoded(many_kernels(500))}]}
        (plain,) = messages_in(self.call(RUN, job(**large)).stdout)
        (packed,) = messages_in(self.call(RUN, job(**large, compressResponses=True)).stdout)
        self.assertEqual(list(packed), ["zstd_response"])
        self.assertLess(len(packed["zstd_response"]), len(plain["images"][0]["code"]))

    def test_a_health_watch_does_not_keep_the_daemon_from_stopping(self) -> None:
        watcher = self.spawn(*self.grpcurl, "grpc.health.v1.Health/Watch")
        assert watcher.stdout
        self.assertEqual(watcher.stdout.readline(), "{\n")
        daemon = self.daemon()
        self.postlink("stop")
        self.wait_until(lambda: not is_running(daemon))

    def test_malformed_requests(self) -> None:
        leaf = {"input": 0}
        deep: dict[str, Any] = leaf
        for _ in range(200):
            deep = {"children": [deep]}
        huge = {"digest": ABSENT["digest"] | {"size": 1 << 40}}
        invalid = "InvalidArgument"
        cases: list[tuple[str, str, list[object]]] = [
            (invalid, "must be a job", []),
            (invalid, "must be a job", [{"blobChunk": encoded("x")}]),
            (invalid, "must be a job", [job(link={"tree": deep})]),
            (invalid, "no inputs", [job(inputs=[])]),
            (invalid, "input 1", [job(inputs=[INPUT, {}])]),
            (invalid, "input 0", [job(inputs=[INPUT | ABSENT])]),
            (invalid, "32 bytes", [job(inputs=[{"digest": {"blake3": encoded("short")}}])]),
            (invalid, "link tree", [job(link={"tree": {"input": 1}})]),
            (invalid, "link tree", [job(link={"tree": {"children": [leaf, leaf]}})]),
            (invalid, "link tree", [job(link={"tree": {}})]),
            (invalid, "no tree", [job(link={"tree": leaf, "comparison": "COMPARISON_EXACT"})]),
            (invalid, "bfloat16", [job(link={"bfloat16NativeInput": 9})]),
            (invalid, "0 to 3", [job(link={"options": {"optimizationLevel": 4}})]),
            (invalid, "one argument", [job(backends=[{}])]),
            (invalid, "at most 8", [job(backends=[{"arguments": FILES}] * 9)]),
            (invalid, "absolute", [job(backends=[{"arguments": FILES, "program": "tool"}])]),
            (invalid, "its digest", [job(inputs=[ABSENT]), {"blobChunk": encoded("else")}]),
            (invalid, "its digest", [job(inputs=[ABSENT]), {"blobChunk": encoded("too long")}]),
            (invalid, "a chunk", [job(inputs=[ABSENT]), {"zstdBlobChunk": encoded("no frame")}]),
            (invalid, "a chunk", [job(inputs=[ABSENT]), job()]),
            ("FailedPrecondition", "not sent", [job(inputs=[ABSENT])]),
            ("ResourceExhausted", "8 GiB", [job(inputs=[huge])]),
        ]
        daemon = self.daemon()
        for number, (code, cause, messages) in enumerate(cases):
            with self.subTest(number=number, cause=cause):
                errors = self.call(RUN, *messages, check=False).stderr
                self.assertIn(f"Code: {code}", errors)
                self.assertIn(cause, errors)
        self.assertEqual(self.daemon(), daemon)
        self.assert_counts(refusals=len(cases), worker_crashes=0)

    def post(self, message: bytes) -> str:
        """Sends a RunRequest as it is, and returns the headers. JSON would take minutes."""
        body = self.write("body", struct.pack(">BI", 0, len(message)) + message)
        return self.sh(
            "curl", "-s", "--http2-prior-knowledge", "--unix-socket", self.daemon_dir / "socket",
            "-H", "content-type: application/grpc", "-H", "te: trailers", "-X", "POST", "-T", body,
            "-D", "-", "-o", os.devnull, f"http://localhost/{RUN}", check=False,
        ).stdout  # fmt: skip

    def test_requests_past_the_limits_of_the_protocol(self) -> None:
        def first_field(content: bytes) -> bytes:
            size = len(content)
            length = [size >> shift & 0x7F | 0x80 for shift in (0, 7, 14, 21)] + [size >> 28]
            return bytes([0x0A, *length]) + content

        daemon = self.daemon()
        answer = self.post(first_field(first_field(b"") * 1_000_001))
        self.assertRegex(answer, r"grpc-status: 8\s+grpc-message: .* more than 1000000 inputs")
        answer = self.post(first_field(bytes(256 << 20)))
        self.assertRegex(answer, r"grpc-status: 8\s+grpc-message: .* larger than max")
        self.assertEqual(self.daemon(), daemon)
