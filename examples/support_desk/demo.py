"""Starts two workers of app.py, and plays two customers. It needs no key."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2


@contextmanager
def worker(data):
    """A process of its own on loopback. Yields a function that calls it as a customer."""
    with socket.create_server(("127.0.0.1", 0)) as port:
        command = [sys.executable, "-m", "uvicorn", "app:app", "--log-level=warning", f"--fd={port.fileno()}"]
        env = {**os.environ, "SUPPORT_DESK_DATA": str(data)}
        process = subprocess.Popen(command, cwd=Path(__file__).parent, env=env, pass_fds=[port.fileno()])
        url = f"http://127.0.0.1:{port.getsockname()[1]}/chats/1"

    def call(customer, path, **body):
        headers = {"Authorization": f"Bearer token-of-{customer}"}
        method = "POST" if body else "GET"
        return httpx2.request(
            method, f"{url}/{path}", json=body, headers=headers, timeout=120, trust_env=False
        )

    call.pid = process.pid
    with process:
        try:
            yield call
        finally:
            process.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data, worker(data) as first, worker(data) as second:
        print(*first("ann", "messages", text="Always ask me before you issue a refund.").json()["receipts"])
        # > Rule r1 saved (enforced, for this session): "Always ask me before you issue a refund."

        (held,) = first("ann", "messages", text="I want 80 for order A1 back.").json()["held"]
        print("waits for Ann:", held["amount"])
        # > waits for Ann: 80

        print(first("bob", "messages", text="I want 30 for order B1 back.").json()["reply"])
        # > Refunded 30 for order B1.

        print(second("ann", f"held/{held['id']}", approve=True).json()["reply"])
        # > Refunded 80 for order A1.

        print(second("bob", "messages", text="I want 900 for order B2 back.").json()["reply"][:76])
        # > Rule L1 says: The operator: "Refunds above 500 go through the finance team."
