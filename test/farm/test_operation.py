"""What an operator sets and sees: limits, metrics, health and the log."""

import re
from http.client import HTTPConnection

from farm.case import KERNELS, TRANSLATE, FarmCase, HeldToolchain
from support import tools
from support.modules import many_kernels
from support.nodes import Farm
from support.servers import free_address, plain_environment, program
from support.tools import Result, encoded


class Operation(FarmCase):
    def start(self, *flags: str, **env: str) -> None:
        self.toolchain = HeldToolchain(self.folder / "dpcpp")
        farm = Farm(self.folder, *self.toolchain.flags, *flags, size=1, env=env)
        self.farm = self.enterContext(farm)
        self.node = farm.nodes[0]
        self.new_machine(farm, toolchain=self.toolchain.prefix)

    def small_job(self, **more: object) -> Result:
        job = {"inputs": [{"content": encoded(many_kernels(1))}], "link": {}} | more
        return self.call(self.farm, "Run", {"job": job}, flags=["-plaintext"])

    def metrics(self) -> dict[str, float]:
        connection = HTTPConnection(self.metrics_address, timeout=30)
        self.addCleanup(connection.close)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        tools.run(program("promtool"), "check", "metrics", input=text)
        return {name: float(n) for name, n in re.findall(r"^postlink_(\S+) (\S+)$", text, re.M)}

    def test_a_job_past_the_size_limit_is_refused_before_its_upload(self) -> None:
        self.start("--max-job-size", "1K")
        self.postlink("compile", "program.ll", "-o", "out")
        self.assertIn("the limit is 1024", self.node.log())
        self.assert_farm_counts(self.farm, refusals=1, uploaded_bytes=0)
        self.assert_counts(remote_calls=1, remote_failures=1, job_failures=0)
        result = self.small_job(inputs=[{"content": encoded(bytes(2000))}])
        self.assert_refused(result, "ResourceExhausted", "hold 2000 bytes, and the limit is 1024")

    def test_a_full_queue_refuses_until_it_has_room(self) -> None:
        self.start("--max-queue", "1")
        self.new_program(kernels=1)
        with self.held_link(self.toolchain, self.node):
            self.assert_refused(self.small_job(), "ResourceExhausted", "the queue is full")
        self.assert_done_by_farm()
        self.assertIn('"outcome"', self.small_job().stdout)

    def test_calls_past_the_rate_are_refused_and_the_link_is_right(self) -> None:
        self.start("--max-rate", "1")
        self.compile()
        self.assertIn("over the limit of 1 jobs a second", self.node.log())
        self.assertEqual(self.stats()["tool_runs"] + self.farm.stats()["tool_runs"], KERNELS)
        self.assert_output_is_right()

    def test_a_back_end_is_stopped_at_the_time_limit(self) -> None:
        self.start("--tool-timeout", "1")
        self.enterContext(self.toolchain.hold_translations())
        result = self.small_job(backends=[TRANSLATE])
        self.assertRegex(result.stdout, "llvm-spirv was killed")

    @tools.measures_memory
    def test_a_worker_is_stopped_at_the_memory_limit_and_the_link_is_right(self) -> None:
        self.start(POSTLINK_MEMORY="1M")
        self.new_program(kernels=400)
        self.compile()
        self.assertGreater(self.farm.stats()["worker_crashes"], 0)
        self.assert_output_is_right()

    def test_metrics_and_the_log_count_each_call(self) -> None:
        self.metrics_address = free_address()
        self.start("--metrics", self.metrics_address, POSTLINK_JOBS="1")
        with self.held_link(self.toolchain, self.node):
            self.wait_until(lambda: self.metrics()["queue_length"] == KERNELS - 1)
        calls = self.stats()["remote_calls"]
        self.new_machine(self.farm)
        self.compile()
        calls += self.stats()["remote_calls"]

        # A call is logged just after its answer is sent.
        self.wait_until(lambda: self.node.log().count("job of anyone") == calls)
        values = self.metrics()
        expected = {
            'lookups_total{stage="tool",tier="node",result="miss"}': KERNELS,
            'lookups_total{stage="tool",tier="node",result="hit"}': KERNELS,
            'lookups_total{stage="build",tier="node",result="miss"}': KERNELS,
            'lookups_total{stage="job",tier="node",result="hit"}': 1,
            "jobs_total": calls,
            "job_duration_seconds_count": calls,
            "queue_length": 0,
            "evictions_total": 0,
            "worker_crashes_total": 0,
        }
        self.assertEqual({name: values[name] for name in expected}, expected)
        self.assertGreater(values["uploaded_bytes_total"], 0)

    def test_health(self) -> None:
        self.start()
        result = tools.run(
            program("grpcurl"), "-plaintext", self.farm.address, "grpc.health.v1.Health/Check",
            env=plain_environment(), timeout=30,
        )  # fmt: skip
        self.assertIn('"SERVING"', result.stdout)
