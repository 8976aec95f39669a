"""OpenAI's Agents API. The loop runs on the server, which stops only for functions and approvals."""

from __future__ import annotations

from collections.abc import Iterator

from rulekeep.adapters._clients.api import Api, Json, Reading, Result, Wanted, plain
from rulekeep.adapters._clients.responses_api import PARTS

FINAL_TEXT = "final_text"
"""The key under which a finished turn's text is handed in."""
_ANSWERED = ("function_call", "mcp_tool_call", "browser_origin_access")


class AgentsApi(Api):
    name = "Agents"

    def read(self, response: Json) -> Reading | None:
        if FINAL_TEXT in response:
            return Reading(text=response[FINAL_TEXT])
        session = response if response.get("object") == "agent.session" else plain(response.get("session"))
        if "required_actions" not in session:
            return None
        calls = [action for action in session["required_actions"] if _kind(action) in _ANSWERED]
        return Reading(calls=calls, goes_on=True)

    def wanted(self, call: Json) -> Wanted:
        if _kind(call) == "function_call":
            return Wanted(call["call_id"], call["name"], call["arguments"])
        request = call["request"]
        if _kind(call) == "browser_origin_access":
            return Wanted(call["request_id"], "browser_navigate", {"url": request["origin"]}, remote=True)
        tool = f"mcp__{request['server_label']}__{request.get('name') or 'tool'}"
        return Wanted(call["request_id"], tool, request.get("arguments") or {}, remote=True)

    def result(self, call: Json, result: Result) -> Json:
        event = f"agent.session.input.{'tool' if _kind(call) == 'function_call' else call['type']}_result"
        if _kind(call) != "function_call":
            response = {"type": _kind(call), "decision": "approve" if result.ok else "deny"}
            return {"type": event, "request_id": call["request_id"], "response": response}
        outcome = {"output": result.content(PARTS)} if result.ok else {"error": result.text}
        ids = {"turn_id": call["turn_id"], "call_id": call["call_id"]}
        return {"type": event, **ids, "success": result.ok, **outcome}

    def feedback(self, text: str) -> Json:
        return message(text)


def _kind(action: Json) -> str:
    return str(action.get("request", action)["type"])


def message(*texts: str) -> Json:
    return {"role": "user", "content": [{"type": "input_text", "text": text} for text in texts if text]}


def hosted(session: Json) -> Iterator[str]:
    if plain(session.get("environment")).get("type", "none") != "none":
        yield "the environment's shell and files"
    for tool in plain(session.get("agent")).get("tools") or ():
        if tool["type"] == "mcp":
            yield f"the MCP server {tool['server_label']} (unless it asks for approval)"
        elif tool["type"] not in ("function", "programmatic_tool_calling"):
            yield tool["type"]
