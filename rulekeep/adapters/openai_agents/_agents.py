"""Reaching every agent of a run.

The SDK guards tool by tool, and has no hook for a whole run. A walk from the first agent would miss MCP
tools, agents that a handoff or a tool makes on the way, and clones. So the two methods through which
the SDK asks any agent for its tools and its instructions are wrapped. Outside a `RulekeepRunner`'s run
agents behave as before.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from agents import Agent

from rulekeep.adapters.openai_agents._requests import with_rules
from rulekeep.adapters.openai_agents._tools import guarded_tools
from rulekeep.adapters.openai_agents._turn import Turn, current

Method = Callable[..., Awaitable[Any]]
Amend = Callable[[Turn | None, Any], Awaitable[Any]]

_AMENDS: dict[str, Amend] = {"get_all_tools": guarded_tools, "get_system_prompt": with_rules}
_wrappers: set[Method] = set()
_lock = threading.Lock()


def bind() -> None:
    """Also reaches a subclass that overrides a method, so amending twice must change nothing."""
    with _lock:
        for kind in _family(Agent):
            for name, amend in _AMENDS.items():
                if (method := getattr(kind, name)) not in _wrappers:
                    _wrappers.add(wrapper := _amended(method, amend))
                    setattr(kind, name, wrapper)


def _family(kind: type[Any]) -> Iterator[type]:
    yield kind
    for subclass in kind.__subclasses__():
        yield from _family(subclass)


def _amended(method: Method, amend: Amend) -> Method:
    @functools.wraps(method)
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        given = await method(*args, **kwargs)
        if turn := current.get():
            await turn.hear()
        return await amend(turn, given)

    return wrapper
