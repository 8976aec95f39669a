"""What the client does when no resident answered: start one, else do without, else say why it failed."""

from __future__ import annotations

import marshal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from rulekeep.adapters._hooks import client, resident_control
from rulekeep.adapters._hooks.client import Hung, Overdue
from rulekeep.adapters._hooks.resident_control import Place

_STARTS = 2
_LONGEST_START_S = 3 * client.RECEIPT_S


class Unanswered(Exception):
    """Nothing more can be tried."""


def recover(failure: Exception, request: bytes, deadline: float, home: str, installed_home: str) -> bytes:
    place = Place(Path(home).expanduser().absolute(), installed_home)
    try:
        return _answer(failure, request, deadline, place)
    except Exception as error:
        from rulekeep.adapters._hooks import failing, mode
        from rulekeep.adapters._hooks.caller import Caller
        from rulekeep.engine.causes import cause_of

        if (now := mode.current(place.home).name) == "paused":
            return b""
        host, _, _, payload = marshal.loads(request)
        cause = str(error) if isinstance(error, Unanswered) else cause_of(error)
        return failing.failure(host, payload, Caller.this_process(), cause, stop=now != "watching")


def _answer(failure: Exception, request: bytes, deadline: float, place: Place) -> bytes:
    # Whatever keeps a resident from running, such as a platform without Unix sockets, ends this block.
    with suppress(Exception):
        name = client.socket_name()
        for starts_left in reversed(range(_STARTS + 1)):
            if isinstance(failure, Hung | Overdue):
                place.abandon(name)
            has_time = deadline - time.monotonic() > _LONGEST_START_S
            if not (starts_left and has_time and resident_control.idle_seconds()):
                break
            place.start(name)
            try:
                return client.exchange(str(place.folder), name, request, deadline)
            except (OSError, EOFError, Hung, Overdue) as error:
                failure = error
    return _without_resident(request, place, deadline - time.monotonic())


def _without_resident(request: bytes, place: Place, patience: float) -> bytes:
    """In a process of its own, so that neither a crash nor a hang in it can take the hook along."""
    late = Unanswered(f"it took more than {client.DEADLINE_S:g} seconds")
    if patience <= 0:
        raise late
    try:
        done = subprocess.run(
            resident_control.COMMAND,
            input=request,
            capture_output=True,
            env=place.environment(),
            timeout=patience,
        )
    except subprocess.TimeoutExpired:
        raise late from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        raise Unanswered(said[-1][:300] if said else f"it ended with code {done.returncode}")
    answer: bytes = marshal.loads(done.stdout)
    return answer
