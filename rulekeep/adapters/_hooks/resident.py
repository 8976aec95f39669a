"""The resident process: keeps the engine loaded, and answers hooks' clients over a private socket.

It holds nothing that the store does not, so it can end at any moment. Without arguments it answers the
one request on standard input.
"""

from __future__ import annotations

import faulthandler
import gc
import marshal
import os
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from rulekeep.adapters._hooks import client
from rulekeep.adapters._hooks.resident_control import STATUS, STOP, Place, idle_seconds

_PACKAGE = Path(__file__).parents[2]
_THREADS = 12
_TICK_S = 2.0
_MOST_BYTES = 145_000_000
_SHORTEST_LIFE_S = 600

Request = tuple[str, str, dict[bytes, bytes], bytes]


class Resident:
    def __init__(self, listener: socket.socket, place: Place, name: str, inode: int) -> None:
        self._listener = listener
        self._place = place
        self._socket, self._inode = place.folder / name, inode
        self._release, self._sources = _release(), _sources()
        self._born = self._last_event = time.monotonic()
        self._clients: set[socket.socket] = set()
        self._loaded = threading.Event()
        self._retired = threading.Event()
        self._workers = ThreadPoolExecutor(_THREADS)

    def serve(self) -> None:
        threading.Thread(target=self._accept, daemon=True).start()
        try:
            _watchdog()
            _load()
            self._loaded.set()
            self._wait_while_wanted()
        finally:
            self._retire()
            self._loaded.set()
            _watchdog()
            self._workers.shutdown()

    def _wait_while_wanted(self) -> None:
        compared, is_warm = time.monotonic(), False
        while not self._retired.wait(_TICK_S) and self._has_socket():
            _watchdog()
            if self._clients:
                continue
            if not is_warm:
                self._loaded.clear()
                _warm_up()
                self._loaded.set()
                is_warm = True
            if time.monotonic() - self._last_event > idle_seconds() or self._has_grown():
                return
            if self._last_event > compared:
                compared = time.monotonic()
                if _sources() != self._sources:
                    return

    def _has_grown(self) -> bool:
        """Python seldom gives memory back, so after a huge event or a long day a fresh start is cheaper."""
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return peak > _MOST_BYTES and time.monotonic() - self._born > _SHORTEST_LIFE_S

    def _accept(self) -> None:
        try:
            while True:
                with suppress(ConnectionAbortedError):
                    self._workers.submit(self._attend, self._listener.accept()[0])
        except (OSError, RuntimeError):
            self._retire()
            self._listener.close()

    def _attend(self, connection: socket.socket) -> None:
        """After any failure the connection closes without an answer, and the client tries elsewhere."""
        with connection:
            connection.settimeout(client.DEADLINE_S)
            request = marshal.loads(b"".join(iter(lambda: connection.recv(65536), b"")))
            if request in (STATUS, STOP):
                self._obey(request, connection)
            elif _release() != self._release:
                self._retire()
            else:
                # This raises if the client has given up on us, so that no event is handled twice.
                connection.sendall(client.TAKEN)
                self._work(request, connection)

    def _work(self, request: Request, connection: socket.socket) -> None:
        self._clients.add(connection)
        try:
            self._loaded.wait()
            connection.sendall(marshal.dumps(_answer(request)))
        finally:
            self._last_event = time.monotonic()
            self._clients.discard(connection)

    def _obey(self, order: str, connection: socket.socket) -> None:
        connection.sendall(client.TAKEN + marshal.dumps(b"%d" % os.getpid()))
        if order == STOP:
            connection.detach()  # Left open, so that the other side sees when this process has ended.
            self._retire()

    def _has_socket(self) -> bool:
        try:
            return self._socket.stat().st_ino == self._inode
        except OSError:
            return False

    def _retire(self) -> None:
        """Take no more clients. Those that are here still get their answers."""
        with suppress(OSError), self._place.locked():
            if self._has_socket():
                self._socket.unlink()
            self._inode = 0  # The number may be given to the next resident's socket.
        self._retired.set()


def _load() -> None:
    import rulekeep.adapters._hooks.answering  # noqa: F401


def _warm_up() -> None:
    """Load the grammar and the catalogues while the user is still typing the first prompt."""
    from rulekeep.engine.session import BaseSession
    from rulekeep.errors import RulekeepError

    with suppress(RulekeepError):  # A real event will report it.
        scratch = BaseSession("warm-up", store=":memory:", compiler=False)
        scratch.observe("Never push to main.")
        scratch.check("Bash", {"command": "git status"})
    gc.freeze()  # Or each full collection would walk them all, in the middle of some event.


def _answer(request: Request) -> bytes:
    from rulekeep.adapters._hooks.answering import answer
    from rulekeep.adapters._hooks.caller import Caller

    host, folder, environment, payload = request
    env = {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
    return answer(host, payload, Caller(cwd=Path(folder or Path.home()), home=Path.home(), env=env))


def _watchdog() -> None:
    """End the process unless this is called again in time. It works even if Python itself is stuck."""
    faulthandler.dump_traceback_later(client.DEADLINE_S + _TICK_S, exit=True)


def _release() -> tuple[int, int] | None:
    """An installer writes every file anew, so one of them tells of an upgrade before each event."""
    try:
        status = os.stat(__file__)  # noqa: PTH116 (a third of the time)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _sources() -> set[tuple[str, int]]:
    """In a checkout any one file can change. Comparing them all is too slow to do before an event."""
    found = set()
    for folder, folders, files in os.walk(_PACKAGE):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in files:
            with suppress(OSError):
                found.add((name, Path(folder, name).stat().st_mtime_ns))
    return found


def main() -> None:
    match sys.argv[1:]:
        case [descriptor, name, inode]:
            if not os.fork():  # The client waits for the parent, and so has no child left to look after.
                place = Place(Path(os.environ["RULEKEEP_HOME"]))
                Resident(socket.socket(fileno=int(descriptor)), place, name, int(inode)).serve()
        case _:
            sys.stdout.buffer.write(marshal.dumps(_answer(marshal.loads(sys.stdin.buffer.read()))))


if __name__ == "__main__":
    main()
