"""The hook's usual path: hand the event's bytes to the resident process, and print what comes back.

It runs before every tool call, so it imports only what is built into the interpreter. Even `os` would
cost more than the whole exchange. Whatever goes wrong here is left to `client_recovery`.
"""

import _socket
import marshal
import sys
import time

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

TAKEN = b"+"
"""The resident's first byte: it is alive and has the request. The answer follows."""
RECEIPT_S = 4.0
DEADLINE_S = 25.0
"""For the whole event. Hosts are told to wait 30 s, and let the call run after that."""

PATHS = ("RULEKEEP_STORE", "RULEKEEP_RULES")
_NO_SETTINGS = (b"RULEKEEP_HOME", b"RULEKEEP_SESSION", b"RULEKEEP_UNATTENDED")
_PRIME = 2**61 - 2373


class Hung(Exception):
    """The resident did not take the request in time, and will not work on it."""


class Overdue(Exception):
    """The resident took the request, and has not answered by the deadline."""


def run(host: str, installed_home: str) -> None:
    """What the installed script calls. It ends the process, without the interpreter's slow clean-up."""
    relay(host, variable("RULEKEEP_HOME") or installed_home, installed_home)
    system._exit(0)


def relay(host: str, home: str, installed_home: str = "") -> None:
    """Answer the event on standard input. `home` is rulekeep's folder."""
    deadline = time.monotonic() + DEADLINE_S
    payload = sys.stdin.buffer.read()
    try:
        folder = system.getcwd()
    except OSError:
        folder = ""
    request = marshal.dumps((host, folder, system.environ, payload))
    try:
        answer = exchange(f"{home}/run", socket_name(), request, deadline)
    except Exception as failure:
        from rulekeep.adapters._hooks.client_recovery import recover

        answer = recover(failure, request, deadline, home, installed_home)
    sys.stdout.buffer.write(answer)
    sys.stdout.flush()


def variable(name: str) -> str:
    if sys.platform == "win32":
        return system.environ.get(name, "")
    return system.environ.get(name.encode(), b"").decode(sys.getfilesystemencoding(), "surrogateescape")


def is_relative(name: str) -> bool:
    """Whether the variable names a file by way of the current folder."""
    path = variable(name).strip().removeprefix("sqlite:///")
    return path[:1] not in "/~" and "://" not in path


def socket_name() -> str:
    """A resident reads its settings from the environment that it began in. Other settings get another."""
    environment = system.environ
    names = [name for name in environment if name.startswith(b"RULEKEEP_") and name not in _NO_SETTINGS]
    if b"RULEKEEP_STORE" in environment:
        names += [name for name in environment if name.startswith(b"PG")]
    if b"RULEKEEP_COMPILER" in environment:
        names += [name for name in environment if name.endswith(b"_API_KEY")]
    settings = [(name, environment.get(name)) for name in sorted([b"HOME", *names])]
    folder = system.getcwd() if any(map(is_relative, PATHS)) else ""
    identity = (system.uname().nodename, __file__, settings, folder)
    return f"{int.from_bytes(ascii(identity).encode()) % _PRIME:016x}.sock"


def exchange(folder: str, name: str, request: bytes, deadline: float) -> bytes:
    """`deadline` is on the monotonic clock."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(RECEIPT_S)
        try:
            at_address(folder, name, connection.connect)
            connection.sendall(request)
            connection.shutdown(_socket.SHUT_WR)
            if connection.recv(1) != TAKEN:
                raise ConnectionResetError
        except (TimeoutError, BlockingIOError):
            raise Hung from None
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        parts = []
        try:
            while part := connection.recv(65536):
                parts.append(part)
        except TimeoutError:
            raise Overdue from None
    finally:
        connection.close()
    answer: bytes = marshal.loads(b"".join(parts))  # Raises if the resident died halfway.
    return answer


def at_address(folder: str, name: str, use: "Callable[[str], object]") -> None:
    """A socket's path may have about 100 bytes. A longer one is reached from within its folder."""
    path = f"{folder}/{name}"
    if len(path.encode(errors="replace")) < 100:
        use(path)
        return
    here = system.open(".", system.O_RDONLY)
    try:
        system.chdir(folder)
        use(name)
    finally:
        system.fchdir(here)
        system.close(here)
