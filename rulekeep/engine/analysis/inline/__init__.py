"""What a short Python or Node program visibly does: the paths, hosts, SQL and commands that it uses."""

from __future__ import annotations

from typing import Literal

from rulekeep.engine.analysis.inline.node import trace_node
from rulekeep.engine.analysis.inline.python import trace_python
from rulekeep.engine.analysis.inline.tracer import Shell, TooLongError, Tracer
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect

__all__ = ["inline_effects"]

MAX_CODE = 200_000
"""Longer programs are not parsed."""


def inline_effects(
    code: str, language: Literal["python", "node"], world: World, shell: Shell
) -> list[Effect]:
    """The program's visible effects, and `unknown` for the rest. `shell` analyses the commands it starts."""
    tracer = Tracer(language, world, shell)
    try:
        if len(code) > MAX_CODE:
            raise TooLongError
        (trace_python if language == "python" else trace_node)(code, tracer)
    except (SyntaxError, RecursionError, MemoryError, UnicodeError, TooLongError):
        tracer.unresolved.update(["file.read", "file.write"])
    return [*tracer.effects, *tracer.suspected(code), Effect("unknown", {"name": (language,)})]
