"""Starting, finding and stopping a store's resident processes. Their sockets lie in its `run` folder."""

from __future__ import annotations

import marshal
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from rulekeep.adapters._hooks import client

COMMAND = (sys.executable, "-E", "-P", "-m", "rulekeep.adapters._hooks.resident")
"""`-E` and `-P` keep the project's own Python files and settings out of it."""
IDLE_VARIABLE = "RULEKEEP_RESIDENT_SECONDS"
IDLE_S = 1800
STATUS, STOP = "status", "stop"


def idle_seconds() -> int:
    """How long a resident outlives its last event; 0 for no resident. `doctor` reports a bad value."""
    seconds = os.environ.get(IDLE_VARIABLE, "").strip()
    return int(seconds) if seconds.isdecimal() else IDLE_S


@dataclass(frozen=True)
class Place:
    home: Path
    installed_home: str = ""
    """Where the script lies that the host ran."""

    @property
    def folder(self) -> Path:
        return self.home / "run"

    def environment(self) -> dict[str, str]:
        own = {"RULEKEEP_HOME": str(self.home), "RULEKEEP_INSTALLED_HOME": self.installed_home}
        for name in filter(client.is_relative, client.PATHS):
            own[name] = str(Path(os.environ[name].strip().removeprefix("sqlite:///")).absolute())
        # Otherwise glibc keeps a heap for each thread, and NumPy a thread and its buffers for each core.
        return {**os.environ, **own, "MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}

    def start(self, name: str) -> None:
        """See that the socket is listened on. It is handed to the new process, so nobody polls for it."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self.folder.chmod(0o700)
        with self.locked(), socket.socket(socket.AF_UNIX) as listener:
            if self._is_listened_on(name):
                return
            (self.folder / name).unlink(missing_ok=True)
            client.at_address(str(self.folder), name, listener.bind)
            listener.listen(128)
            subprocess.run(
                [*COMMAND, str(listener.fileno()), name, str((self.folder / name).stat().st_ino)],
                pass_fds=[listener.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env=self.environment(),
                start_new_session=True,
                timeout=2 * client.RECEIPT_S,
                check=True,
            )

    def _is_listened_on(self, name: str) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(client.RECEIPT_S)
            try:
                client.at_address(str(self.folder), name, probe.connect)
            except OSError:
                return False
        return True

    def abandon(self, name: str) -> None:
        """Take a hung resident's socket away, and it ends itself. One too new to have hung is its heir's."""
        with self.locked(), suppress(FileNotFoundError):
            if abs(time.time() - (self.folder / name).stat().st_mtime) >= client.RECEIPT_S:
                (self.folder / name).unlink()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The right to create and remove sockets. The system takes it back from a holder that dies."""
        import fcntl

        deadline = time.monotonic() + client.RECEIPT_S
        with (self.folder / "lock").open("ab") as file:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{file.name} is held by another process")
                time.sleep(0.01)
            yield

    def running(self) -> list[int]:
        """The ids of the residents that answer."""
        return self._tell_all(STATUS)

    def stop(self) -> list[int]:
        """End the residents, and wait until they have let go of the store. The next event starts one."""
        return self._tell_all(STOP)

    def _tell_all(self, order: str) -> list[int]:
        found = []
        for path in sorted(self.folder.glob("*.sock")):
            with suppress(OSError, EOFError, client.Hung, client.Overdue):
                deadline = time.monotonic() + client.DEADLINE_S
                found.append(
                    int(client.exchange(str(self.folder), path.name, marshal.dumps(order), deadline))
                )
        return found
