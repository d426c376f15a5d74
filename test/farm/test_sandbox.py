"""What a node's back ends can reach."""

import base64
import json
import os

from farm.case import INPUT, OUTPUT, TRANSLATE, FarmCase
from support import tools
from support.modules import kernel, module
from support.nodes import Node
from support.tools import Result, encoded

# It stands for a compiler that its input has taken over.
TRANSLATOR = """#!/bin/sh
[ "$1" != -o ] || sh "$3" > "$2"
"""
PROBE = """#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
int main(int count, char **arguments) {
  struct sockaddr_un address = {AF_UNIX};
  strcpy(address.sun_path, arguments[2]);
  printf("%d %d %d %d", truncate(arguments[1], 0), open(arguments[1], O_RDONLY | O_TRUNC),
         connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof address),
         socket(AF_INET, SOCK_STREAM, 0));
}"""


class Sandbox(FarmCase):
    def setUp(self) -> None:
        super().setUp()
        self.write_script("dpcpp/bin/compiler/llvm-spirv", TRANSLATOR)
        flags = ["--toolchain", self.folder / "dpcpp"]
        self.node = self.enterContext(Node(self.folder / "node", *flags, env={"KEY": "private"}))

    def run_as_tool(self, script: str) -> Result:
        job = {"inputs": [{"content": encoded(script)}], "backends": [TRANSLATE]}
        return self.call(self.node, "Run", {"job": job}, flags=["-plaintext"])

    def test_a_tool_reads_its_toolchain_and_writes_temporary_files(self) -> None:
        setting = self.write("dpcpp/etc/setting", "public")
        result = self.run_as_tool(f"cp '{setting}' $TMPDIR/copy && cat $TMPDIR/copy")
        (image,) = json.loads(result.stdout)["images"]
        self.assertEqual(base64.b64decode(image["code"]), b"public")

    def test_a_tool_reaches_nothing_else_of_the_node(self) -> None:
        private = self.write("private.txt", "private")
        for script in [
            f"cat '{private}'",
            f"echo changed >> '{private}'",
            f"echo changed >> '{self.folder}/dpcpp/bin/compiler/llvm-spirv'",
            f"ls '{self.node.folder}/state'",
            f"cat /proc/{self.node.process.pid}/environ",
            f"chmod 777 '{private}'",
            f"touch -c -d 2001-01-01 '{private}'",
        ]:
            with self.subTest(script):
                answer = json.loads(self.run_as_tool(script).stdout)
                self.assertIn("Permission denied", answer["outcome"]["failure"]["message"])

    def test_a_tool_truncates_no_file_and_reaches_no_socket(self) -> None:
        # Landlock allows reading this file.
        setting = self.write("dpcpp/etc/setting", "public")
        probe = self.folder / "dpcpp/bin/probe"
        self.sh("gcc", "-xc", "-", "-o", probe, input=PROBE)
        result = self.run_as_tool(f"cd '{self.node.folder}' && '{probe}' '{setting}' state/socket")
        (image,) = json.loads(result.stdout)["images"]
        self.assertEqual(base64.b64decode(image["code"]), b"-1 -1 -1 -1")
        self.assertEqual(setting.read_text(), "public")


class RealTools(FarmCase):
    def test_the_gpu_compiler_works_from_outside_the_toolchain(self) -> None:
        env = {"PATH": f"{tools.OCLOC.parent}:{os.defpath}"}
        node = self.enterContext(Node(self.folder / "node", "--toolchain", tools.DPCPP, env=env))
        flags = [{"text": flag} for flag in "-spirv_input -output_no_suffix -device pvc".split()]
        files = [{"text": "-file"}, INPUT, {"text": "-output"}, OUTPUT]
        job = {
            "inputs": [{"content": encoded(module(kernel("k")))}],
            "link": {},
            "backends": [
                TRANSLATE,
                {"tool": "TOOL_OCLOC", "arguments": files + flags},
            ],
        }
        result = self.call(node, "Run", {"job": job}, flags=["-plaintext"])
        (image,) = json.loads(result.stdout)["images"]
        self.assertTrue(base64.b64decode(image["code"]).startswith(b"\x7fELF"))
