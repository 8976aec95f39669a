"""The `propose` tool for an adapter, which serves many sessions with one tool."""

from __future__ import annotations

from rulekeep.adapters._frameworks.run import enclosing_run
from rulekeep.adapters._tool import Tool
from rulekeep.grammar.model import prompts


def tool() -> Tool:
    """It works in the session of the run that calls it."""

    def propose(quote: str = "", policy: str | None = None, **_: object) -> str:
        run = enclosing_run()
        return run.propose(quote, policy) if run else "Not recorded: this call did not go through rulekeep."

    return Tool(prompts.TOOL_NAME, prompts.tool_description(), prompts.tool_schema(), propose)
