"""One machine's work is every machine's: three nodes behind HAProxy, on an S3 store."""

from concurrent.futures import ThreadPoolExecutor

from bench.workload import source_of
from farm.case import KERNELS, FarmCase
from support import tools
from support.case import images_written_to
from support.images import images_in
from support.linking import CPU_AOT, PER_KERNEL, objects_of
from support.nodes import Farm
from support.servers import plain_environment
from support.stores import SeaweedFs


class Sharing(FarmCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.store = cls.enterClassContext(SeaweedFs(cls.shared / "s3"))
        flags = ["--toolchain", tools.DPCPP, "--store", cls.store.url]
        cls.farm = cls.enterClassContext(Farm(cls.shared, *flags, env=cls.store.credentials))

    def setUp(self) -> None:
        super().setUp()
        self.farm.stats()
        self.new_machine(self.farm)

    def test_another_checkout_runs_no_back_end_even_after_the_nodes_lose_their_disks(self) -> None:
        self.use_translator()

        def compile_in(checkout: str) -> None:
            source = self.write(f"{checkout}/a.cpp", source_of(0, 2))
            self.sh("icpx", "-fsycl", CPU_AOT, "-c", source, "-o", f"{checkout}/a.o")

        with ThreadPoolExecutor() as pool:
            list(pool.map(compile_in, ["one", "elsewhere/two"]))

        self.launch(CPU_AOT, PER_KERNEL, "one/a.o")
        self.assert_done_by_farm()
        self.assert_farm_counts(self.farm, tool_runs=8, store_failures=0)

        for loses_disks in (False, True):
            if loses_disks:
                self.farm.lose_disks()
            self.new_machine(self.farm)
            self.launch(CPU_AOT, PER_KERNEL, "elsewhere/two/a.o")
            self.assert_done_by_farm()
            counts = self.assert_farm_counts(self.farm, tool_runs=0, tool_hits=8, store_failures=0)
            self.assertEqual(counts["store_hits"], 9 if loses_disks else 0)
            # The path is in the object, so the link itself is new to the farm at first.
            self.assertEqual(counts["job_hits"], 1 if loses_disks else 0)
            self.sh("./ours")

        for secret in (self.store.KEY, self.store.SECRET):
            self.assertNotIn(secret, self.farm.log())

    def test_the_farm_writes_spirv_without_the_translator(self) -> None:
        self.new_machine(self.farm, salt="writer")
        self.assert_links_like_stock(*objects_of("demo"))
        self.assert_done_by_farm()
        self.assert_farm_counts(self.farm, spirv_written=2, tool_runs=0)

    def test_a_link_on_the_farm_equals_the_stock_one(self) -> None:
        self.assert_links_like_stock(*objects_of("demo"))
        self.assert_done_by_farm()
        self.launch(*objects_of("demo"))
        self.assert_counts(job_hits=1, remote_calls=0)

    def test_back_ends_spread_over_the_nodes_in_a_bounded_number_of_calls(self) -> None:
        self.new_program(kernels=80)
        self.compile()
        runs = [node.stats()["tool_runs"] for node in self.farm.nodes]
        self.assertEqual(sum(runs), 80)
        self.assertNotIn(0, runs)

        calls = self.stats()["remote_calls"]
        self.assertLessEqual(calls, 33)

        # Often enough to show if the proxy loses one answer in fifty, which costs a further call.
        for _ in range(6):
            self.new_machine(self.farm)
            self.compile()
            self.assert_counts(remote_hits=160, remote_runs=0, remote_calls=calls)
        self.assert_farm_counts(self.farm, tool_runs=0, images_built=0, uploaded_bytes=0)

    def test_32_clients_cause_each_action_once(self) -> None:
        def link(number: int) -> dict[str, bytes]:
            flags = ["--split=kernel", "--emit=spv", "-o", f"out{number}"]
            self.postlink("compile", "program.ll", *flags, env=machines[number])
            return images_written_to(self.folder / f"out{number}")

        self.new_program(kernels=4)
        machines = []
        for _ in range(32):
            self.new_machine(self.farm)
            machines.append(dict(self.env))
            self.stats()
        with ThreadPoolExecutor(len(machines)) as pool:
            outputs = list(pool.map(link, range(len(machines))))

        for self.env in machines:
            self.assert_done_by_farm()
        self.assert_farm_counts(self.farm, summaries_made=1, images_built=4, tool_runs=4)
        self.assertEqual(outputs, outputs[:1] * len(machines))
        self.assert_output_is_right("out0")

    def test_an_images_back_ends_are_one_call(self) -> None:
        self.use_translator()
        self.launch(CPU_AOT, *objects_of("devglobal-image-scope", CPU_AOT))
        image_count = len(images_in(self.folder / "ours"))
        counts = self.stats()
        self.assertLessEqual(counts["remote_calls"], 1 + image_count)
        self.assertEqual((counts["remote_runs"], counts["tool_runs"]), (3 * image_count, 0))

    def test_a_client_of_another_build_shares_the_back_ends(self) -> None:
        self.compile()
        self.farm.stats()
        self.new_machine(self.farm)
        programs = self.install_other_build()
        flags = ["--split=kernel", "--emit=spv", "-o", "other"]
        result = self.sh(programs / "postlink", "compile", "program.ll", *flags)
        self.assertIn("runs another build of postlink", result.stderr)
        self.assert_counts(images_built=KERNELS, tool_runs=0, remote_hits=KERNELS)
        self.assert_farm_counts(self.farm, tool_runs=0, tool_hits=KERNELS)
        self.assert_output_is_right("other")

    def test_a_machine_without_dpcpp_emits_spirv(self) -> None:
        self.env = plain_environment() | {"PATH": str(self.folder)}
        self.new_machine(None)
        self.assertIn("needs DPC++'s llvm-spirv", self.compile(check=False).stderr)
        self.new_machine(self.farm)
        self.compile()
        self.assert_done_by_farm()
        self.assert_farm_counts(self.farm, tool_runs=KERNELS)
        self.assert_output_is_right()

    def test_a_mistake_in_the_code_is_reported_as_with_no_farm(self) -> None:
        self.write("program.ll", "define void @f( {")
        with_farm = self.compile(check=False)
        self.assert_farm_counts(self.farm, job_failures=1)
        self.new_machine(None)
        alone = self.compile(check=False)
        self.assertEqual((with_farm.returncode, with_farm.stderr), (1, alone.stderr))

    def test_variables_that_the_farm_lacks_keep_the_compile_here(self) -> None:
        self.use_translator()
        self.env["CL_CONFIG_USE_VECTORIZER"] = "false"
        result = self.launch(CPU_AOT, *objects_of("specconst-padded-aot"))
        self.assertRegex(result.stderr, "opencl-aot runs here .* CL_CONFIG_USE_VECTORIZER differs")
        counts = self.stats()
        self.assertEqual(counts["images_built"], 0)
        self.assertGreater(counts["tool_runs"], 0)
        self.sh("./ours")

        # From then on the farm translates each image, and this machine compiles it.
        self.env["POSTLINK_SALT"] = "second"
        self.farm.stats()
        self.launch(CPU_AOT, *objects_of("specconst-padded-aot"))
        counts = self.stats()
        self.assert_farm_counts(self.farm, tool_runs=counts["tool_runs"])
        self.assertGreater(counts["tool_runs"], 0)
        self.sh("./ours")
