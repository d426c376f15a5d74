"""Large inputs, long lives and the memory budget."""

import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor

from daemon.case import LINK_FLAGS, DaemonCase, children_of, status_of
from support import tools
from support.modules import archive_header, call, function, kernel, many_kernels, module


def private_kibibytes(process: int) -> int:
    return int(status_of(process).get("RssAnon", "0").split()[0])


class Limits(DaemonCase):
    @tools.measures_memory
    def test_a_module_over_the_limit_is_refused_unread(self) -> None:
        path = self.module()
        os.truncate(path, (8 << 30) + 4)

        def restrict() -> None:
            resource.setrlimit(resource.RLIMIT_DATA, (512 << 20, 512 << 20))

        message = self.failed_link(path, preexec_fn=restrict).stderr
        self.assertIn(f"{path} is over the limit of 8 GiB", message)
        self.assertEqual(self.daemons(), [])

    def test_a_library_over_4_gib(self) -> None:
        self.write("empty.c", "")
        self.sh("cc", "-c", "empty.c", "-o", "host.o")
        section = f"__CLANG_OFFLOAD_BUNDLE__sycl-spir64-unknown-unknown={self.module()}"
        self.sh("objcopy", "--add-section", section, "host.o", "fat.o")
        host, fat = ((self.folder / name).read_bytes() for name in ("host.o", "fat.o"))
        # The first member ends in a hole, which takes no room on the disk.
        size = (4 << 30) + 4
        with open(self.folder / "large.a", "wb") as archive:
            archive.write(b"!<arch>\n" + archive_header("host.o", size) + host)
            archive.seek(size - len(host), os.SEEK_CUR)
            archive.write(archive_header("fat.o", len(fat)) + fat)
        self.postlink("compile", "large.a", "-o", "images")
        symbols = (self.folder / "images" / "images_0.sym").read_text()
        self.assertEqual(sorted(symbols.split()), ["k0", "k1", "k2"])

    def test_100000_kernels(self) -> None:
        self.postlink("compile", self.write("all.ll", many_kernels(100_000)), "-o", "images")
        symbols = [path.read_text() for path in (self.folder / "images").glob("*.sym")]
        self.assertEqual((len(symbols), len(set("".join(symbols).split()))), (10_000, 100_000))

    def test_a_call_chain_100000_deep(self) -> None:
        depth = 100_000
        chain = (
            f"define spir_func void @f{n}(ptr addrspace(1) %p) noinline {{\n"
            f"{call(f'f{n + 1}')}ret void }}\n"
            for n in range(depth)
        )
        callees = self.assemble("chain.bc", module(*chain, function(f"f{depth}")))
        declaration = "declare spir_func void @f0(ptr addrspace(1))"
        caller = self.assemble("kernel.bc", module(declaration, kernel("k", call("f0"))))
        self.postlink("compile", caller, callees, "--emit=ll", "-o", "images")
        image = self.folder / "images" / "images_0.ll"
        self.assertEqual(image.read_text().count("\ndefine "), depth + 2)
        self.shim(*LINK_FLAGS, "-emit-only-kernels-as-entry-points", "-S", image)
        self.assertEqual((self.folder / "x_0.ll").read_text().count("\ndefine "), depth + 2)
        self.assert_counts(worker_crashes=0)


class Resources(DaemonCase):
    @tools.measures_memory
    def test_memory_and_descriptors_stay_flat(self) -> None:
        requests = int(os.environ.get("TEST_REQUESTS", "500"))
        self.env["POSTLINK_MAX_SIZE"] = "1M"
        self.hold_translations()
        self.release()
        known, bad = self.bulky_module(), self.write("bad.bc", "no module")

        def request(number: int) -> None:
            match number % 5:
                case 0:
                    self.link(known)
                case 1:
                    self.link(self.write(f"{number}.ll", many_kernels(3, number)))
                case 2:
                    self.failed_link(bad)
                case 3:
                    self.finish(self.start_translation(f"image {number}", f"{number}.spv"))
                case 4:
                    self.postlink("stats")

        def use_after(numbers: range) -> tuple[int, int]:
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(request, numbers))
            self.stats()
            daemon = self.daemon()
            return private_kibibytes(daemon), len(os.listdir(f"/proc/{daemon}/fd"))

        memory, descriptors = use_after(range(200))
        daemon = self.daemon()
        later_memory, later_descriptors = use_after(range(200, requests))
        self.assertEqual(self.daemon(), daemon)
        # A connection may still be closing, and SQLite's page cache fills up to 2 MiB.
        self.assertLessEqual(later_descriptors, descriptors + 4)
        self.assertLessEqual(later_memory, memory + 4096)

    def test_the_memory_setting_limits_what_runs_at_once(self) -> None:
        # A first run of an ahead-of-time compiler is expected to need 256 MiB.
        self.env |= {"POSTLINK_JOBS": "8", "POSTLINK_MEMORY": "600M"}
        self.hold_translations("opencl-aot")
        clients = [self.start_translation(str(n), f"{n}.out", "opencl-aot") for n in range(8)]
        self.wait_for_jobs(8)
        self.wait_until(lambda: len(self.tool_runs()) >= 2)
        time.sleep(0.5)
        self.assertEqual(len(self.tool_runs()), 2)
        self.release()
        for client in clients:
            self.finish(client)
        self.assertEqual(len(self.tool_runs()), 8)

    @tools.measures_memory
    def test_eight_links_at_once_stay_within_the_memory_setting(self) -> None:
        budget = 128 << 10
        self.env |= {"POSTLINK_JOBS": "8", "POSTLINK_MEMORY": f"{budget}K"}
        sources = [self.write(f"{n}.ll", many_kernels(8000, n << 16)) for n in range(8)]
        self.postlink("start")
        daemon, peak = self.daemon(), 0
        clients = [
            self.spawn(self.shims / "sycl-post-link", "-symbols", "-o", f"{n}.table", source)
            for n, source in enumerate(sources)
        ]
        while any(client.poll() is None for client in clients):
            peak = max(peak, sum(map(private_kibibytes, [daemon, *children_of(daemon)])))
            time.sleep(0.01)
        for client in clients:
            self.finish(client)
        self.assertLessEqual(peak, budget)

    def test_the_inputs_of_waiting_links_count_too(self) -> None:
        self.env |= {"POSTLINK_JOBS": "8", "POSTLINK_MEMORY": "20M"}
        self.hold_translations()
        size = 4 << 20
        clients = [self.start_translation(str(n) * size, f"{n}.spv") for n in range(8)]
        self.wait_until(self.tool_runs)
        time.sleep(1)
        # Half the budget is for inputs.
        self.assertLessEqual(self.stats()["uploaded_bytes"], 2 * size)
        clients.pop().kill()
        self.release()
        for client in clients:
            self.finish(client)

    def test_work_that_is_over_the_budget_by_itself_still_runs(self) -> None:
        source = self.module(40)
        expected = self.expected(source)
        self.assertEqual(self.link(source, env={"POSTLINK_MEMORY": "1M"}), expected)
