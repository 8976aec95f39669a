"""What the store keeps of a stopped call: a summary, a fingerprint and, while it waits, its arguments."""

from __future__ import annotations

import hashlib
import json
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from rulekeep.engine.analysis.world import Call
from rulekeep.rules.content import mask
from rulekeep.rules.render import inert

_LONGEST_ARGUMENTS = 200_000
_SHORTEST_ARGUMENT = 200
_MOST_ARGUMENTS = 50
_COMMENTARY = frozenset({"description", "justification", "explanation", "timeout", "timeout_ms"})
"""Arguments beside a shell command that a model words anew when it repeats the call."""


def summary_of(call: Call) -> str:
    args = _essential(call.args)
    values = {name: mask(_as_text(value)[:2000]) for name, value in args.items()}
    shown = (
        [*values.values()] if len(values) == 1 else [mask(f"{k}={inert(v, 80)}") for k, v in values.items()]
    )
    return inert(", ".join(shown), 240)


def arguments_of(call: Call) -> dict[str, str]:
    """Each argument as text for the user to read before answering. What does not fit is counted."""
    shown, room = {}, _LONGEST_ARGUMENTS
    for name, value in islice(call.args.items(), _MOST_ARGUMENTS):
        whole = _as_text(value)
        part = whole[: max(room, _SHORTEST_ARGUMENT)]
        room -= len(part)
        rest = f"\n[and {len(whole) - len(part):,} more characters]" if len(part) < len(whole) else ""
        label = f"{inert(name, 100)}="  # A secret is often only told by its name.
        shown[label[:-1]] = mask(label + part.encode(errors="replace").decode()).removeprefix(label) + rest
    if len(call.args) > _MOST_ARGUMENTS:
        shown["..."] = f"[and {len(call.args) - _MOST_ARGUMENTS:,} more arguments]"
    return shown


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        return reprlib.repr(value)


def _essential(args: Mapping[str, object]) -> Mapping[str, object]:
    is_shell = "command" in args or "cmd" in args
    return {name: value for name, value in args.items() if not (is_shell and name in _COMMENTARY)}


def fingerprint_of(call: Call, cwd: Path) -> str:
    digest = hashlib.sha256()
    for token in _tokens([call.tool, str(cwd), _essential(call.args)]):
        digest.update(token.encode(errors="backslashreplace") + b"\0")
    return digest.hexdigest()[:32]


def _tokens(root: object) -> Iterator[str]:
    """The value written out flat, whatever its depth and the order of its keys."""
    stack = [root]
    seen: dict[int, tuple[int, object]] = {}
    while stack:
        value = stack.pop()
        if not (isinstance(value, Mapping | list | tuple | set | frozenset) and value):
            yield repr(value)
        elif id(value) in seen:
            yield f"again {seen[id(value)][0]}"
        else:
            seen[id(value)] = len(seen), value
            yield f"{'map' if isinstance(value, Mapping) else 'list'} {len(value)}"
            if isinstance(value, Mapping):
                stack += [part for item in sorted(value.items(), key=lambda i: repr(i[0])) for part in item]
            else:
                stack += value if isinstance(value, Sequence) else sorted(value, key=repr)
