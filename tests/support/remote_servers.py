"""A real Redis and a real S3 server (MinIO) on loopback, and the variables that lead a client to nothing else."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

REMOTE = "CUTLASS_DSL_FIXED_CACHE_REMOTE"
PASSWORD = "dummy-s3cret"
_PATH = os.pathsep.join([str(Path(__file__).resolve().parents[2] / ".venvs/servers/bin"), *os.get_exec_path()])


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class Server(contextlib.ExitStack):
    @classmethod
    def lack(cls):
        """Why it cannot be used here, if so."""
        if not (shutil.which(cls.PROGRAM, path=_PATH) and find_spec(cls.LIBRARY)):
            return f"needs the program {cls.PROGRAM}, which .ci/run installs, and the library {cls.LIBRARY}"
        return None

    def own_variables(self):
        return {}

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            command = [shutil.which(self.PROGRAM, path=_PATH), *self.arguments(folder)]
            with open(folder / "log", "w") as log:
                options = {
                    "cwd": folder,
                    "env": {"HOME": str(folder), **self.own_variables()},
                    "stdout": log,
                    "stderr": log,
                }
                self.process = stack.enter_context(subprocess.Popen(command, **options))
            stack.callback(self.process.kill)
            self.variables, deadline = self.variables_for(self.port), time.monotonic() + 120
            while True:
                try:
                    self.prepare()
                    break
                except Exception:
                    assert self.process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                    time.sleep(0.2)
            self.push(stack.pop_all())
        return self


class Redis(Server):
    PROGRAM, LIBRARY = "redis-server", "redis"

    @staticmethod
    def variables_for(port):
        return {REMOTE: f"redis://:{PASSWORD}@127.0.0.1:{port}"}

    def arguments(self, folder):
        (self.port,) = free_ports(1)
        return ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD, "--save", ""]

    def prepare(self):
        import redis

        self.client = redis.Redis.from_url(self.variables[REMOTE])
        self.client.ping()

    def names(self):
        return [name.decode() for name in self.client.scan_iter()]


class S3(Server):
    PROGRAM, LIBRARY = "minio", "botocore"

    @staticmethod
    def variables_for(port):
        return {
            REMOTE: "s3://kernels/a/prefix",
            **dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"], f"http://127.0.0.1:{port}"),
            "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "false",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_SESSION_TOKEN": "",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"], os.devnull),
            **dict.fromkeys(["no_proxy", "NO_PROXY"], "127.0.0.1"),
        }

    def arguments(self, folder):
        (self.port,) = free_ports(1)
        return ["server", "--address", f"127.0.0.1:{self.port}", folder / "data"]

    def own_variables(self):
        """With no check for updates, no reports and no console, it talks to nobody else."""
        quiet = dict.fromkeys(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"], "off")
        return quiet | {"MINIO_ROOT_USER": "dummy", "MINIO_ROOT_PASSWORD": PASSWORD, "MINIO_CI_CD": "1"}

    def prepare(self):
        from unittest import mock

        import botocore.session

        socket.create_connection(("127.0.0.1", self.port)).close()
        with mock.patch.dict(os.environ, self.variables):
            self.client = botocore.session.get_session().create_client("s3")
        with contextlib.suppress(self.client.exceptions.BucketAlreadyOwnedByYou):
            self.client.create_bucket(Bucket="kernels")

    def names(self):
        return [each["Key"] for each in self.client.list_objects_v2(Bucket="kernels", Prefix="a/").get("Contents", ())]
