"""The one tool that is safe to give an agent."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rulekeep.engine.session import BaseSession
from rulekeep.errors import UsageError
from rulekeep.grammar.model import prompts


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool in the terms that every agent framework takes."""

    name: str
    description: str
    schema: dict[str, Any]
    """The JSON Schema of its arguments."""
    function: Callable[..., str]
    """Has the tool's name and description too, for frameworks that read them off a function."""


def propose_tool(session: BaseSession) -> Tool:
    def propose(quote: str, policy: str | None = None) -> str:
        try:
            return session.propose(quote, policy).receipt
        except UsageError as error:
            return f"Not recorded: {error}"

    propose.__name__ = propose.__qualname__ = prompts.TOOL_NAME
    propose.__doc__ = prompts.tool_description()
    return Tool(propose.__name__, propose.__doc__, prompts.tool_schema(), propose)
