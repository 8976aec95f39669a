"""A throwaway PostgreSQL server on loopback, for the benchmark and the tests."""

from __future__ import annotations

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


def find_programs() -> Path:
    """The folder with `initdb` and `postgres`: on the PATH, or where Debian puts them."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[-3]))
    if initdb := shutil.which("initdb") or next(reversed(debian), None):
        return Path(initdb).resolve().parent
    raise RuntimeError("PostgreSQL is not installed; install it, and put its initdb on the PATH")


class Server:
    def __init__(self, folder: Path, *, durable: bool) -> None:
        self.password = secrets.token_hex(8)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.url = f"postgresql+psycopg://rulekeep:{self.password}@127.0.0.1:{self.port}/postgres"
        self._folder, self._programs, self._durable = folder, find_programs(), durable
        self._process: subprocess.Popen[bytes] | None = None
        self._as_user: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            self._as_user |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        # English collation, as most servers have, orders text differently from SQLite.
        options = "-D data -U rulekeep --pwfile password -A scram-sha-256 -E UTF8 --no-sync --locale C"
        command = [self._programs / "initdb", *options.split(), "--locale-provider=icu", "--icu-locale=en"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_user)

    def connect(self) -> Any:
        """A connection of the driver's own, with autocommit."""
        import psycopg

        return psycopg.connect(self.url.replace("+psycopg", ""), autocommit=True, connect_timeout=10)

    def start(self) -> None:
        import psycopg

        command: list[str | Path] = [self._programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-k", ""]
        command += ["-p", str(self.port), *(() if self._durable else ("-F",))]
        with (log := self._folder / "log").open("ab") as output:
            self._process = subprocess.Popen(command, stdout=output, stderr=output, **self._as_user)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), self.connect():
                return
            time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")

    def stop(self) -> None:
        """As a crash would: with no checkpoint."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait(60)
            self._process = None

    @contextmanager
    def hung(self) -> Iterator[None]:
        """The server and the connections that it has now keep their sockets, and answer nothing."""
        assert self._process
        with self.connect() as connection:
            others = "backend_type = 'client backend' AND pid <> pg_backend_pid()"
            rows = connection.execute(f"SELECT pid FROM pg_stat_activity WHERE {others}").fetchall()
        pids = [self._process.pid, *(pid for (pid,) in rows)]
        try:
            _signal(pids, signal.SIGSTOP)
            yield
        finally:
            _signal(pids, signal.SIGCONT)


def _signal(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def running(*, durable: bool = False) -> Iterator[Server]:
    """A `durable` server waits for the disk at each commit, as a real one does."""
    with tempfile.TemporaryDirectory(prefix="rulekeep-postgres-") as folder:
        server = Server(Path(folder), durable=durable)
        try:
            server.start()
            yield server
        finally:
            server.stop()
