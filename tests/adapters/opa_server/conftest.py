"""A real OPA on loopback. `opa` must be on the PATH; .ci/opa installs it."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import requests


class Opa:
    """It is spoken to as a gateway would, without rulekeep's own client."""

    def __init__(self, *options):
        assert shutil.which("opa"), "opa is not on the PATH; run .ci/opa"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self._options = list(map(str, options))
        self._http = requests.Session()
        self._http.trust_env = False
        self.start()

    def start(self):
        command = [
            "opa",
            "run",
            "--server",
            "--skip-version-check",
            "--log-level=error",
            "--addr",
            self.address,
        ]
        self.process = subprocess.Popen([*command, *self._options])
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(requests.ConnectionError):
                return self._http.get(f"{self.url}/health", timeout=10)
            time.sleep(0.02)
        self.stop()
        raise AssertionError("OPA did not start")

    def stop(self):
        self._http.close()
        self.process.kill()
        self.process.wait()

    def ask(self, given, rule="rulekeep/decision"):
        url = f"{self.url}/v1/data/{rule}?strict-builtin-errors=true"
        answer = self._http.post(url, json={"input": given}, timeout=30)
        assert answer.ok, answer.text
        return answer.json().get("result")

    def load(self, name, source):
        answer = self._http.put(f"{self.url}/v1/policies/{name}", data=source.encode(), timeout=30)
        assert answer.ok, answer.text


@pytest.fixture
def start_opa():
    started = []

    def start(*options):
        started.append(Opa(*options))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture
def opa(start_opa):
    return start_opa()


@pytest.fixture(scope="module")
def shared_opa():
    server = Opa()
    yield server
    server.stop()
