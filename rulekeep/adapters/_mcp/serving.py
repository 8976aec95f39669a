"""The server that lets an agent read the rules and propose one. None of its tools can loosen."""

from __future__ import annotations

import asyncio
from importlib.metadata import version
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from rulekeep.adapters import _json
from rulekeep.adapters._mcp.target import Target
from rulekeep.engine.causes import cause_of
from rulekeep.errors import UsageError, suggest
from rulekeep.grammar.model import prompts

_LIST = types.Tool(
    name="rulekeep_list_rules",
    description="List the rules that the user has given and that still apply, in the user's own words.",
    input_schema={"type": "object", "properties": {}, "additionalProperties": False},
    annotations=types.ToolAnnotations(read_only_hint=True, open_world_hint=False),
)
_PROPOSE = types.Tool(
    name=prompts.TOOL_NAME,
    description=prompts.tool_description(),
    input_schema=prompts.tool_schema(),
    annotations=types.ToolAnnotations(destructive_hint=False, idempotent_hint=True, open_world_hint=False),
)
_INSTRUCTIONS = (
    f"rulekeep keeps the user's rules outside the conversation. Call {_LIST.name} when you start work, "
    "and again after the conversation was summarised. Only the user can lift a rule."
)
_BUDGET = 100_000


def serve(target: Target) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_LIST, _PROPOSE])

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, data = await asyncio.to_thread(_call, target, params.name, params.arguments or {})
        except Exception as error:
            return types.CallToolResult(content=[types.TextContent(text=cause_of(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data)

    server: Server[Any] = Server(
        "rulekeep",
        version=version("rulekeep"),
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _call(target: Target, tool: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if tool not in (names := (_LIST.name, _PROPOSE.name)):
        raise UsageError(f'there is no tool "{tool}"; {suggest(tool, names)}')
    session = target.run().session()
    if tool == _LIST.name:
        rules = [_json.rule(rule) for rule in session.rules()]
        return session.render(budget=_BUDGET) or "No rules are in force.", {"rules": rules}
    if "quote" not in arguments:
        raise UsageError('there is no "quote"; give the user\'s exact words')
    change = session.propose(arguments["quote"], arguments.get("policy"))
    return change.receipt, _json.change(change)
