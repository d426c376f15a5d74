"""Real servers for a farm's shared store."""

import json
from collections import Counter
from pathlib import Path

from support import tools
from support.servers import HOST, Server, free_port, program


class WebDav(Server):
    """nginx, which asks for a password. `rules` go into its `server` block."""

    PASSWORD = "dav-password-31c7"

    def __init__(self, folder: Path, rules: str = "") -> None:
        super().__init__(folder)
        self.url = f"http://farm:{self.PASSWORD}@{self.address}/cache"
        (folder / "users").write_text(f"farm:{{PLAIN}}{self.PASSWORD}\n")
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(f"""
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
  {" ".join(f"{kind}_temp_path temporary;" for kind in kinds)}
  log_format short '$request_method $status';
  access_log requests.log short;
  server {{
    listen {self.address}; root data;
    dav_methods PUT; create_full_put_path on; client_max_body_size 0;
    auth_basic farm; auth_basic_user_file users;
    {rules}
  }}
}}
""")
        self.command = [program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"]

    def objects(self) -> list[Path]:
        return sorted(path for path in (self.folder / "data").rglob("*") if path.is_file())

    def requests(self) -> Counter[str]:
        """Such as {"GET 404": 2}, since the last call."""
        log = self.folder / "requests.log"
        lines = log.read_text().splitlines()
        log.write_text("")
        return Counter(lines)


class SeaweedFs(Server):
    """An S3 server with one bucket, which takes only signed requests."""

    KEY, SECRET = "s3-key-5d02", "s3-secret-9be4"
    # A signature covers such a prefix in its encoded form.
    url = "s3://cache/language=c++"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.credentials = {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }
        identity = {
            "name": "farm",
            "credentials": [{"accessKey": self.KEY, "secretKey": self.SECRET}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        # Each volume after the first would hold up all writes for the first quarter of a minute.
        (folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")
        parts = ("master", "volume", "filer")
        self.command = [
            program("weed"), "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}",
            "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64",
            "-volume.max=20", "-filer.localSocket=filer.sock",
            "-s3", f"-s3.ip.bind={HOST}", f"-s3.port={self.port}", "-s3.port.iceberg=0",
            "-s3.config=s3.json", "-s3.localSocket=s3.sock",
            *(f"-{part}.port={free_port()}" for part in parts),
            *(f"-{part}.port.grpc={free_port()}" for part in (*parts, "s3")),
        ]  # fmt: skip

    def put(self, path: str, content: str) -> bool:
        result = tools.run(
            "curl", "-sf", "-X", "PUT", "--data-binary", content, "--max-time", "20",
            "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{self.KEY}:{self.SECRET}",
            "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", f"http://{self.address}/{path}",
            env=self.env, check=False,
        )  # fmt: skip
        return result.returncode == 0

    def is_ready(self) -> bool:
        if not super().is_ready():
            return False
        self.put("cache", "")
        # Its port opens before it has a volume to write to.
        return self.put("cache/first", "ready") and self.put("cache/second", "ready")
