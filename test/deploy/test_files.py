"""Each file in deploy/ is accepted by the tool that reads it."""

import json
import re
import textwrap

from deploy.case import DEPLOY, DeployCase
from support import tools
from support.servers import free_address
from support.tools import Result

CHART = DEPLOY / "helm"


class Files(DeployCase):
    def test_systemd_units(self) -> None:
        for name in ("postlinkd.service", "postlink-proxy.service"):
            text = (DEPLOY / "systemd" / name).read_text()
            unit = self.write(name, text.replace("/usr/bin/postlinkd", str(tools.POSTLINKD)))
            # It only warns of a key that it does not know.
            said = self.sh("systemd-analyze", "verify", "--man=no", unit).stderr
            self.assertNotIn(name, said)
            self.sh("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)

    def test_haproxy(self) -> None:
        self.sh("haproxy", "-c", "-dW", "-f", DEPLOY / "haproxy.cfg")

    def test_each_alert_fires_on_its_fault_and_not_on_a_healthy_node(self) -> None:
        self.sh("promtool", "check", "rules", "--lint-fatal", DEPLOY / "alerts.yaml")
        self.sh("promtool", "test", "rules", tools.TEST_DIR / "deploy" / "alert_cases.yaml")

    def test_compose(self) -> None:
        self.write("node.env", "POSTLINK_JOBS=2\n")
        self.env |= {"FARM": str(self.folder), "OWNER": "1000:1000"}
        result = self.sh("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format=json")
        project = json.loads(result.stdout)
        nodes = re.findall(r"server \w+ (\w+):", (DEPLOY / "haproxy.cfg").read_text())
        self.assertEqual(set(project["services"]), {"proxy", *nodes})
        needed = set(re.findall(r"/etc/postlink/[\w.]+", (DEPLOY / "Containerfile").read_text()))
        for name in nodes:
            node = project["services"][name]
            self.assertEqual({secret["target"] for secret in node["secrets"]}, needed)
            self.assertEqual(node["environment"], {"POSTLINK_JOBS": "2"})
            self.assertNotIn("ports", node)

    def test_a_certificate_cannot_replace_the_authority(self) -> None:
        before = (self.folder / "ca.key").read_bytes()
        self.assertEqual(self.sh(DEPLOY / "issue-certificate", "ca", check=False).returncode, 2)
        self.assertEqual((self.folder / "ca.key").read_bytes(), before)
        self.assertEqual((self.folder / "node.key").stat().st_mode & 0o077, 0)


class Chart(DeployCase):
    def render(self, *values: str) -> str:
        flags = [f"--set={value}" for value in ("image=postlink:test", *values)]
        self.sh("helm", "lint", "--strict", CHART, *flags)
        return self.sh("helm", "template", "farm", CHART, *flags).stdout

    def start_cluster(self) -> None:
        etcd, peer, self.cluster = free_address(), free_address(), free_address()
        self.serve(
            etcd, "etcd", "--data-dir=etcd", f"--listen-client-urls=http://{etcd}",
            f"--advertise-client-urls=http://{etcd}", f"--listen-peer-urls=http://{peer}",
        )  # fmt: skip
        self.write("tokens.csv", "test,admin,1,system:masters\n")
        self.serve(
            self.cluster, "kube-apiserver", f"--etcd-servers=http://{etcd}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            f"--secure-port={self.cluster.split(':')[1]}", "--endpoint-reconciler-type=none",
            "--tls-cert-file=proxy.crt", "--tls-private-key-file=proxy.key", "--cert-dir=.",
            "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
            "--service-account-key-file=node.crt", "--service-account-signing-key-file=node.key",
            "--service-account-issuer=https://localhost", "--service-cluster-ip-range=10.0.0.0/24",
        )  # fmt: skip
        self.wait_until(lambda: self.kubectl("get", "--raw=/readyz").returncode == 0, 120)
        # Makes it warn of any pod that the strictest standard would refuse.
        label = ("label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
        self.wait_until(lambda: self.kubectl(*label).returncode == 0)

    def kubectl(self, *arguments: str, text: str = "") -> Result:
        return self.sh(
            "kubectl", "--kubeconfig=/dev/null", f"--server=https://{self.cluster}", "--token=test",
            "--certificate-authority=ca.crt", *arguments, input=text, check=False,
        )  # fmt: skip

    def test_the_api_server_accepts_it(self) -> None:
        def dry_run(text: str) -> Result:
            return self.kubectl("create", "--dry-run=server", "--validate=strict", "-f-", text=text)

        self.start_cluster()
        plain = self.render()
        full = self.render(
            "store.url=s3://cache/farm", "store.secret=store", "node.storageClassName=fast",
            "node.extraArgs={--max-queue=5}", "proxy.serviceType=LoadBalancer",
        )  # fmt: skip
        for text in (plain, full):
            result = dry_run(text)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertEqual(result.stdout.count("server dry run"), text.count("\nkind: "))
        self.assertIn("unknown field", dry_run(plain.replace("replicas:", "replica:")).stderr)
        weakened = plain.replace("runAsNonRoot: true", "runAsNonRoot: false")
        self.assertIn("would violate PodSecurity", dry_run(weakened).stderr)

    def test_the_proxy_lists_every_pod(self) -> None:
        block = self.render("node.replicas=5").split("haproxy.cfg: |\n")[1].split("\n---")[0]
        config = self.write("haproxy.cfg", textwrap.dedent(block) + "\n")
        self.sh("haproxy", "-c", "-dW", "-f", config)
        self.assertEqual(
            re.findall(r"^ +server \w+ (\S+)", block, re.MULTILINE),
            [f"farm-node-{n}.farm-node.default.svc.cluster.local:7421" for n in range(5)],
        )

    def test_the_pods_and_the_image_give_flags_that_start_a_node(self) -> None:
        image = re.findall(r'"(--[^"]+)"', (DEPLOY / "Containerfile").read_text())
        pod = re.findall(r"- (--.+)", self.render())
        for flags in (image, pod):
            address = free_address()
            places = {
                "0.0.0.0:7421": address, "0.0.0.0:9420": free_address(), "/opt/dpcpp": tools.DPCPP,
                "/etc/postlink": self.folder, "/var/cache/postlink": self.folder,
            }  # fmt: skip
            for old, new in places.items():
                flags = [flag.replace(old, str(new)) for flag in flags]
            self.serve(address, tools.POSTLINKD, *flags)
