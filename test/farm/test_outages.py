"""Nodes that die, hang or are stopped. The link is right, and a dead farm is left alone."""

import signal

from daemon.case import children_of, kill
from farm.case import KERNELS, FarmCase, HeldToolchain
from support.nodes import Farm, Node
from support.servers import Server, plain_environment


class Outages(FarmCase):
    def setUp(self) -> None:
        super().setUp()
        self.toolchain = HeldToolchain(self.folder / "dpcpp")
        self.farm = self.enterContext(Farm(self.folder, *self.toolchain.flags))
        self.new_machine(self.farm, toolchain=self.toolchain.prefix)

    def assert_given_up_once(self) -> None:
        self.compile()
        self.assert_counts(remote_failures=1, tool_runs=KERNELS)
        self.assert_output_is_right()
        self.new_program()
        self.compile()
        self.assert_counts(remote_calls=0, tool_runs=KERNELS)

    def test_the_work_of_a_killed_node_goes_to_the_others(self) -> None:
        # Enough that every node gets some.
        self.new_program(kernels=40)
        victim = self.farm.nodes[0]
        with self.held_link(self.toolchain, victim):
            victim.kill()
        self.assert_done_by_farm()
        self.assert_farm_counts(self.farm, tool_runs=40)
        self.assert_output_is_right()

    def test_the_farm_dies_in_mid_link(self) -> None:
        self.new_program(kernels=40)
        with self.held_link(self.toolchain, self.farm.nodes[0]):
            for node in self.farm.nodes:
                node.kill()
        self.assert_counts(tool_runs=40)
        self.assert_output_is_right()

    def test_sigterm_lets_running_jobs_finish_and_sends_new_ones_elsewhere(self) -> None:
        self.new_program(kernels=40)
        leaving = self.farm.nodes[0]
        with self.held_link(self.toolchain, leaving):
            leaving.process.terminate()
            self.wait_until(lambda: not leaving.is_ready())
            self.assertIsNone(leaving.process.poll())
        self.assertEqual(leaving.process.wait(timeout=30), 0)
        self.assert_done_by_farm()
        after = leaving.log().split("stopping once")[1]
        self.assertRegex(after, r"[1-9]\d* actions run")
        self.assertNotIn("not done", after)
        self.assert_output_is_right()

        self.new_program(kernels=40)
        self.compile()
        self.assert_done_by_farm()

    def test_a_dead_proxy(self) -> None:
        self.farm.proxy.kill()
        self.assert_given_up_once()

    def test_a_proxy_with_no_nodes(self) -> None:
        for node in self.farm.nodes:
            node.kill()
        self.assert_given_up_once()

    def test_a_hanging_proxy(self) -> None:
        with self.farm.proxy.frozen():
            self.assert_given_up_once()

    def test_nodes_that_hang_on_an_open_connection(self) -> None:
        self.compile()
        self.assert_done_by_farm()
        self.new_program()
        for node in self.farm.nodes:
            self.enterContext(node.frozen())
        self.assert_given_up_once()


class StalledNode(FarmCase):
    """The node's daemon still sends progress messages."""

    def setUp(self) -> None:
        super().setUp()
        self.toolchain = HeldToolchain(self.folder / "dpcpp")
        self.node = self.enterContext(Node(self.folder / "node", *self.toolchain.flags))
        self.new_machine(self.node, toolchain=self.toolchain.prefix)

    def test_a_link_on_stopped_workers_is_done_locally(self) -> None:
        self.compile()
        self.assert_done_by_farm()
        for worker in children_of(self.node.process.pid):
            kill(worker, signal.SIGSTOP)
            self.addCleanup(kill, worker, signal.SIGCONT)
        self.new_program()
        self.compile()
        self.assert_counts(images_built=KERNELS, tool_runs=KERNELS, remote_failures=1)
        self.assert_output_is_right()

    def test_back_ends_that_the_node_delays_run_locally(self) -> None:
        # An equal program that the node's lock does not hold.
        self.new_machine(self.node, toolchain=HeldToolchain(self.folder / "copy").prefix)
        with self.toolchain.hold_translations():
            self.compile()
            self.assertTrue(self.node.stats()["uploaded_bytes"])
        self.assert_counts(images_built=0, tool_runs=KERNELS, remote_failures=0)
        self.assert_output_is_right()


class NoFarm(FarmCase):
    def test_a_machine_without_dpcpp_says_why_it_cannot_link(self) -> None:
        never_started = Server(self.folder / "nothing")
        self.env = plain_environment() | {"PATH": str(self.folder)}
        self.new_machine(never_started)
        result = self.compile(check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"the farm at {never_started.address} was not used", result.stderr)
