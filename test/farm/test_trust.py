"""Who may call, and what a call may ask for: with TLS on both sides of HAProxy."""

import socket

from farm.case import INPUT, KERNELS, OUTPUT, TRANSLATE, FarmCase
from support import tools
from support.modules import kernel, module
from support.nodes import Certificates, Farm
from support.servers import HOST, Server
from support.tools import Argument, Result, encoded

WRITER, READER, WRONG = "writer-token-7f21", "reader-token-c840", "wrong-token-02aa"
ACCESS = f"""# Who may call.
read-write token {WRITER}
read-only  token {READER}
read-write name  builder
read-only  name  laptop
proxy      name  proxy
"""


class Secured(FarmCase):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.tls = Certificates(cls.shared / "tls")
        (cls.shared / "access").write_text(ACCESS)
        flags = ["--toolchain", tools.DPCPP, "--access", cls.shared / "access"]
        cls.farm = cls.enterClassContext(Farm(cls.shared, *flags, tls=cls.tls))

    def setUp(self) -> None:
        super().setUp()
        self.farm.stats()

    def tearDown(self) -> None:
        logs = [path.read_text() for path in self.folder.glob("machine*/*.log")]
        for token in (WRITER, READER, WRONG):
            self.assertNotIn(token, "".join([self.farm.log(), *logs]))

    def use(self, server: Farm | Server | None = None, **settings: Argument) -> None:
        self.new_machine(server or self.farm, remote_ca=self.tls.authority, **settings)

    def certificate(self, name: str, tls: Certificates | None = None) -> dict[str, Argument]:
        certificate, key = (tls or self.tls).issue(name)
        return {"remote_cert": certificate, "remote_key": key}

    def run_job(self, job: object, *more: object, token: str = WRITER) -> Result:
        flags = ["-cacert", self.tls.authority, "-H", f"authorization: Bearer {token}"]
        return self.call(self.farm, "Run", {"job": job}, *more, flags=flags)

    def run_backend(self, *arguments: object, **backend: object) -> Result:
        backend["arguments"] = [{"text": a} if isinstance(a, str) else a for a in arguments]
        return self.run_job({"inputs": [{"content": encoded("code")}], "backends": [backend]})

    def assert_turned_away(self, warning: str) -> None:
        result = self.compile()
        self.assertIn(warning, result.stderr)
        self.assertNotIn(WRONG, result.stderr)
        self.assert_counts(remote_failures=1, tool_runs=KERNELS)
        self.assert_farm_counts(self.farm, jobs=0)

    def test_tokens_and_certificates_give_their_roles(self) -> None:
        for writer, reader, logged in [
            ({"remote_token": WRITER}, {"remote_token": READER}, "the token of line 2"),
            (self.certificate("builder"), self.certificate("laptop"), "builder"),
        ]:
            self.new_program()
            self.use(**reader)
            self.compile()
            self.assert_counts(remote_failures=0, tool_runs=KERNELS)
            self.assert_farm_counts(self.farm, tool_runs=0, images_built=0, uploaded_bytes=0)

            self.use(**writer)
            self.compile()
            self.assert_done_by_farm()
            self.assert_farm_counts(self.farm, tool_runs=KERNELS)
            self.assertIn(f"job of {logged}:", self.farm.log())

            self.use(**reader)
            self.compile()
            self.assert_done_by_farm()
            self.assert_farm_counts(self.farm, tool_runs=0)
            self.assert_output_is_right()

    def test_a_node_can_be_called_without_the_proxy(self) -> None:
        self.use(self.farm.nodes[0], **self.certificate("builder"))
        self.compile()
        self.assert_done_by_farm()

    def test_a_wrong_token_is_refused_and_the_user_is_told_once(self) -> None:
        self.use(remote_token=WRONG)
        self.assert_turned_away("the token is not known")
        self.assertEqual(self.compile().stderr, "")

    def test_a_missing_or_unknown_certificate_is_refused(self) -> None:
        for server in (self.farm, self.farm.nodes[0]):
            for settings in ({}, self.certificate("stranger")):
                self.use(server, **settings)
                self.assert_turned_away("a token or a known client certificate is needed")

    def test_a_known_name_from_another_authority_is_refused(self) -> None:
        forged = self.certificate("builder", Certificates(self.folder / "other"))
        for server in (self.farm, self.farm.nodes[0]):
            self.use(server, **forged)
            self.assert_turned_away("")

    def test_a_farm_from_another_authority_is_not_used(self) -> None:
        other = Certificates(self.folder / "other")
        self.new_machine(self.farm, remote_ca=other.authority, remote_token=WRITER)
        self.assert_turned_away("")

    def test_only_the_proxy_may_state_a_name(self) -> None:
        flags = ["-cacert", self.tls.authority, "-H", "x-client-name: builder"]
        certificate, key = self.tls.issue("stranger")
        for server in (self.farm, self.farm.nodes[0]):
            for identity in ([], ["-cert", certificate, "-key", key]):
                result = self.call(server, "GetCapabilities", {}, flags=[*flags, *identity])
                self.assert_refused(result, "Unauthenticated", "is needed")
        self.assert_farm_counts(self.farm, refusals=4)

    def test_the_network_cannot_stop_clear_or_zero_a_node(self) -> None:
        flags = ["-cacert", self.tls.authority, "-H", f"authorization: Bearer {WRITER}"]
        calls = {"Stop": {}, "MaintainCache": {"task": "TASK_CLEAR"}, "GetStats": {"zero": True}}
        for method, message in calls.items():
            result = self.call(self.farm, method, message, flags=flags)
            self.assert_refused(result, "PermissionDenied", "own socket")
            self.assertIn(f"{method} of the token of line 2: not done", self.farm.log())

    def test_a_path_in_a_flag_is_refused(self) -> None:
        path = str(self.write("private.txt", "private"))
        spirv, cpu = ["-o", OUTPUT, INPUT], [INPUT, "-o", OUTPUT]
        gpu = ["-file", INPUT, "-output", OUTPUT, "-spirv_input"]
        for tool, arguments in [
            ("TOOL_LLVM_SPIRV", [*spirv, path]),
            ("TOOL_LLVM_SPIRV", [*spirv, f"@{path}"]),
            ("TOOL_LLVM_SPIRV", [*spirv, "-o", path]),
            ("TOOL_LLVM_SPIRV", [*spirv, f"--spirv-ext={path}"]),
            ("TOOL_LLVM_SPIRV", ["-o", {"text": f"{self.folder}/"} | OUTPUT, INPUT]),
            ("TOOL_OPENCL_AOT", [*cpu, f"--bo=-I{self.folder}"]),
            ("TOOL_OPENCL_AOT", [*cpu, f"--bo=-cl-opt-disable -cl-std={path}"]),
            ("TOOL_OCLOC", [*gpu, "-out_dir", str(self.folder)]),
            # Its input would be OpenCL C, which can include a file.
            ("TOOL_OCLOC", gpu[:-1]),
        ]:
            with self.subTest(arguments):
                result = self.run_backend(*arguments, tool=tool)
                self.assert_refused(result, "PermissionDenied", "is not allowed here")
        self.assert_farm_counts(self.farm, tool_runs=0, refusals=9)

    def test_code_that_could_include_a_file_is_not_compiled(self) -> None:
        path = self.write("private.txt", "private")
        text = module(kernel("k", f'call void asm sideeffect ".incbin \\22{path}\\22", ""()'))
        bitcode = self.assemble("k.bc", text).read_bytes()
        translate = {"arguments": [{"text": "-o"}, OUTPUT, {"text": "-spirv-ext=+all"}, INPUT]}
        compile_for_cpu = {
            "tool": "TOOL_OPENCL_AOT",
            "arguments": [INPUT, {"text": "-o="} | OUTPUT, {"text": "--device=cpu"}],
        }
        for backends in ([translate, compile_for_cpu], [compile_for_cpu]):
            result = self.run_job({"inputs": [{"content": encoded(bitcode)}], "backends": backends})
            self.assert_refused(result, "PermissionDenied", "no inline assembly")

    def test_a_job_names_no_program_variable_or_farm(self) -> None:
        translator = str(tools.DPCPP_TOOLS / "llvm-spirv")
        inputs = [{"content": encoded("code")}]
        for result in [
            self.run_backend("-o", OUTPUT, INPUT, program=translator),
            self.run_backend("-o", OUTPUT, INPUT, environment=["NAME=value"]),
            self.run_job({"inputs": inputs, "farm": {"address": self.farm.address}}),
        ]:
            self.assert_refused(result, "PermissionDenied", "no program, variable or farm")
        result = self.run_backend("-o", OUTPUT, INPUT, fingerprint=encoded(bytes(32)))
        self.assert_refused(result, "PermissionDenied", "no listed toolchain")

    def test_a_blob_with_a_false_digest_is_refused_and_not_kept(self) -> None:
        job = {"inputs": [{"digest": {"blake3": encoded(bytes(32)), "size": 4}}], "link": {}}
        result = self.run_job(job, {"blob_chunk": encoded("fake")})
        self.assert_refused(result, "InvalidArgument", "does not match its digest")
        self.assert_refused(self.run_job(job), "FailedPrecondition", "is missing")
        self.assert_farm_counts(self.farm, uploaded_bytes=0)

    def test_a_reader_is_never_asked_for_a_blob(self) -> None:
        inputs = [{"digest": {"blake3": encoded(bytes(32)), "size": 4}}]
        for rest in ({}, {"link": {}}, {"backends": [TRANSLATE]}):
            answer = self.run_job({"inputs": inputs} | rest, token=READER).stdout
            self.assertIn('"incomplete": true', answer)
            self.assertNotIn("missing", answer)

    def test_doctor(self) -> None:
        for settings, finding in [
            ({"remote_token": WRITER}, r"ok +farm +127\S+ answers"),
            ({"remote_token": WRONG}, r"FAIL farm .*not known\n +Set POSTLINK_REMOTE_TOKEN"),
            (
                {"remote_cert": self.folder / "absent"},
                r"FAIL farm .*remote_cert names.*\n +Check remote_ca",
            ),
        ]:
            self.use(**settings)
            result = self.postlink("doctor", check=False)
            self.assertRegex(result.stdout, finding)
            self.assertEqual(result.returncode, int("FAIL" in finding))
            self.assertNotIn("-token-", result.stdout + self.postlink("config").stdout)
        self.new_machine(Server(self.folder / "never-started"))
        self.assertIn("Check the address", self.postlink("doctor", check=False).stdout)


class Starting(FarmCase):
    def refusal(self, *flags: Argument) -> str:
        result = self.sh(tools.POSTLINKD, *flags, check=False, timeout=30)
        self.assertEqual(result.returncode, 1)
        return result.stderr

    def test_a_public_address_needs_tls_and_an_access_file(self) -> None:
        certificate, key = Certificates(self.folder / "tls").issue("node")
        tls = ["--tls-cert", certificate, "--tls-key", key]
        access = ["--access", self.write("access", ACCESS)]
        # The port is taken, so any attempt to bind would fail, and with another message.
        port = self.enterContext(socket.create_server((HOST, 0))).getsockname()[1]
        listen = ["--listen", f"0.0.0.0:{port}", "--metrics", f"{HOST}:{port}"]
        for flags in ([], tls, access):
            self.assertIn("needs --tls-cert, --tls-key and --access", self.refusal(*listen, *flags))

    def test_a_bad_access_file_or_store_is_named_without_its_secret(self) -> None:
        access = self.write("access", f"\nreadwrite token {WRITER}\n")
        for flags, expected in [
            (["--access", access], f"{access}:2: expected"),
            (["--store", f"ftp://user:{WRITER}@{HOST}/"], "must start with s3://"),
        ]:
            message = self.refusal(*flags)
            self.assertIn(expected, message)
            self.assertNotIn(WRITER, message)
