"""The command that hosts run, and the few lines of Python that it names.

Both outlast upgrades: the interpreter is the environment's, and the script lies beside the store.
"""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

import rulekeep
from rulekeep.adapters._install.settings_file import explaining, write_atomically
from rulekeep.engine import settings

SCRIPT = "rulekeep-hook.py"
_OURS = re.compile(
    rf"(?:{re.escape(SCRIPT)}|\brulekeep(?:\.exe)?['\"]? hook)['\"]? [\w-]+(?: \|\| exit \d)?\Z"
)
_SOURCE = """\
# Written by `rulekeep install`. Coding agents run it for every event.
import sys

sys.path.append({packages!a})
try:
    try:
        from rulekeep.adapters._hooks.client import run
    except ImportError:  # An upgrade has moved the package.
        __import__("site").main()
        from rulekeep.adapters._hooks.client import run
except Exception as error:
    print(f"rulekeep cannot run ({{error}}), so it stops every tool call. Tell the user to install it again,"
          " or to delete its hooks from this agent's settings.", file=sys.stderr)
    sys.exit(2 if b'"tool_input"' in sys.stdin.buffer.read() else 1)
run(sys.argv[1], {home!a})
"""


def script_path() -> Path:
    return settings.home() / "hook" / SCRIPT


def script_source() -> str:
    return _SOURCE.format(packages=str(Path(rulekeep.__file__).parents[1]), home=str(settings.home()))


def write_script() -> None:
    with explaining("write", script_path()):
        settings.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(script_path(), script_source().encode())


def script_is_current() -> bool:
    try:
        return script_path().read_bytes() == script_source().encode()
    except OSError:
        return False


def words_for(host: str) -> list[str]:
    return [interpreter().as_posix(), "-I", "-S", script_path().as_posix(), host]


def command_for(host: str, *, is_gate: bool) -> str:
    words = words_for(host)
    if os.name == "nt":
        return " ".join(f'"{word}"' if " " in word else word for word in words)
    return failing_safely(shlex.join(words), is_gate=is_gate)


def failing_safely(command: str, *, is_gate: bool) -> str:
    """To a host, exit code 2 is "stop" and 1 a warning. Python ends with 2 if its script is missing."""
    return f"{command} || exit {2 if is_gate else 1}"


def is_ours(command: object) -> bool:
    return isinstance(command, str) and bool(_OURS.search(command))


def interpreter() -> Path:
    """`python` outlives an environment's move to the next version; `python3.11` does not."""
    running = Path(sys.executable)
    plain = running.with_name("python")
    return plain if plain.exists() and plain.samefile(running) else running
