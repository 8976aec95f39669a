"""Running one tool function under a session's rules, from sync or from async code."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rulekeep.adapters._arguments import Binder
from rulekeep.adapters._clients.api import Json
from rulekeep.adapters._frameworks import Run, ToolCall
from rulekeep.engine.calls import Decision
from rulekeep.errors import UsageError

Function = Callable[..., Any]
Tools = Mapping[str, Function] | Iterable[Function]


def by_name(tools: Tools) -> dict[str, Function]:
    if isinstance(tools, str) or not isinstance(tools, Iterable):
        raise UsageError("tools is not a list or a dict; pass the functions as in [send_email]")
    pairs = tools.items() if isinstance(tools, Mapping) else ((None, tool) for tool in tools)
    named = {}
    for name, tool in pairs:
        if not callable(tool):
            raise UsageError(f"a tool is a {type(tool).__name__}; pass the functions, not their definitions")
        named[name or getattr(tool, "name", None) or Binder(tool).name] = tool
    return named


def is_async(function: Function) -> bool:
    kinds = (function, getattr(function, "func", None), type(function).__call__)
    return any(map(inspect.iscoroutinefunction, kinds))


def as_bound(function: Function, arguments: Json) -> Json:
    """Arguments that do not fit are checked as they came. The call will tell the model what is wrong."""
    with suppress(TypeError, UsageError):
        return Binder(function).arguments((), arguments) | arguments
    return arguments


class Refusal(Exception):
    def __init__(self, decision: Decision) -> None:
        super().__init__(decision.reason)
        self.decision = decision


@dataclass(frozen=True, slots=True)
class Execution:
    """Both forms return what the function does, and raise what it raises, or `Refusal`."""

    run: Run
    call: ToolCall
    function: Function | None
    """None for a call that the provider runs, once it has leave."""
    arguments: Json
    answer: bool | None = None
    succeeded: Callable[[object], bool] = lambda _: True

    def now(self) -> Any:
        self._admit()
        if self.function is None:
            return None
        ok = False
        try:
            with self.run.calling():
                output = self.function(**self.arguments)
            if inspect.iscoroutine(output):
                output.close()
                raise UsageError(f"{self.call.tool} is async, so it did not run; use the async methods")
            ok = self.succeeded(output)
            return output
        finally:
            self.run.record(self.call.id, ok=ok)

    async def awaited(self) -> Any:
        await asyncio.to_thread(self._admit)
        if self.function is None:
            return None
        ok = False
        try:
            with self.run.calling():
                if is_async(self.function):
                    output = self.function(**self.arguments)
                else:
                    output = await asyncio.to_thread(self.function, **self.arguments)
                output = await output if inspect.isawaitable(output) else output
            ok = self.succeeded(output)
            return output
        finally:
            await asyncio.to_thread(self.run.record, self.call.id, ok=ok)

    def _admit(self) -> None:
        if (decision := self.run.decide(self.call, self.answer)).verdict != "allow":
            raise Refusal(decision)
