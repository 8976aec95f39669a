"""OpenAI's Responses API."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rulekeep.adapters._clients.api import Api, Json, Reading, Result, Wanted, plain
from rulekeep.grammar.model import prompts

PARTS = ("input_text", "input_image", "input_file")
_CALLS = ("function_call", "custom_tool_call", "apply_patch_call", "mcp_approval_request")
_LEFT_TO_THE_LOOP = ("computer_call", "local_shell_call")
_UNSEEN = ("web_search", "file_search", "code_interpreter", "image_generation", "computer", "local_shell")
_PATCH_HEADINGS = {"create_file": "Add", "delete_file": "Delete"}


class ResponsesApi(Api):
    name = "Responses"

    def read(self, response: Json) -> Reading | None:
        if response.get("object") not in ("response", "response.compaction"):
            return None
        items = [plain(item) for item in response.get("output") or ()]
        if response["object"] == "response.compaction":
            return Reading(compaction=last_compaction(items), goes_on=True)
        messages = [item for item in items if item["type"] == "message"]
        final = [message for message in messages if message.get("phase") != "commentary"] or messages
        answered = {item.get("call_id") for item in items if item["type"].endswith("_output")}
        calls = [item for item in items if _is_call(item) and item.get("call_id", "") not in answered]
        return Reading(
            text="".join(
                part.get("text") or part.get("refusal") or "" for m in final for part in m["content"]
            ),
            calls=calls,
            compaction=last_compaction(items),
            goes_on=response.get("status") in ("queued", "in_progress")
            or any(item["type"] in _LEFT_TO_THE_LOOP for item in items),
            cut_off=response.get("status") == "incomplete" and calls[-1:] == items[-1:],
        )

    def wanted(self, call: Json) -> Wanted:
        match call["type"]:
            case "mcp_approval_request":
                tool = f"mcp__{call['server_label']}__{call['name']}"
                return Wanted(call["id"], tool, call["arguments"], remote=True)
            case "shell_call":
                return Wanted(call["call_id"], "shell", {"commands": call["action"]["commands"]})
            case "apply_patch_call":
                operation = call["operation"]
                return Wanted(call["call_id"], "apply_patch", operation, ("apply_patch", _patch(operation)))
        arguments = {"input": call["input"]} if call["type"] == "custom_tool_call" else call["arguments"]
        name = ".".join(filter(None, (call.get("namespace"), call["name"])))
        return Wanted(call["call_id"], call["name"], arguments, (name, None))

    def result(self, call: Json, result: Result) -> Json:
        if call["type"] == "mcp_approval_request":
            leave = {"type": "mcp_approval_response", "approval_request_id": call["id"], "approve": result.ok}
            return leave if result.ok else leave | {"reason": result.text}
        item = {"type": f"{call['type']}_output", "call_id": call["call_id"]}
        item |= {"caller": call["caller"]} if call.get("caller") else {}
        if call["type"] == "apply_patch_call":
            return item | {"status": "completed" if result.ok else "failed", "output": result.text}
        if call["type"] == "shell_call" and not isinstance(result.output, list):
            out, err = (result.text, "") if result.ok else ("", result.text)
            outcome = {"type": "exit", "exit_code": 0 if result.ok else 1}
            return item | {"output": [{"stdout": out, "stderr": err, "outcome": outcome}]}
        return item | {"output": result.output if call["type"] == "shell_call" else result.content(PARTS)}

    def succeeded(self, call: Json, output: object) -> bool:
        if call["type"] != "shell_call" or not isinstance(output, list):
            return True
        return all(plain(plain(part).get("outcome")).get("exit_code") == 0 for part in output)


def _is_call(item: Json) -> bool:
    return item["type"] in _CALLS or (item["type"] == "shell_call" and _is_local(item))


def _is_local(shell: Json) -> bool:
    return bool(plain(shell.get("environment")).get("type", "local") == "local")


def _patch(operation: Json) -> Json:
    heading = f"*** {_PATCH_HEADINGS.get(operation['type'], 'Update')} File: {operation['path']}"
    lines = ("*** Begin Patch", heading, operation.get("diff"), "*** End Patch")
    return {"input": "\n".join(filter(None, lines))}


def last_compaction(items: list[Json]) -> str:
    return next((item["encrypted_content"] for item in reversed(items) if item["type"] == "compaction"), "")


def with_rules(params: Json, rules: str) -> Json:
    """In `instructions`, which no compaction replaces and which `previous_response_id` does not carry on."""
    return params | {"instructions": "\n\n".join(filter(None, (params.get("instructions"), rules)))}


def propose_tool() -> Json:
    described = {"description": prompts.tool_description(), "parameters": prompts.tool_schema()}
    return {"type": "function", "name": prompts.TOOL_NAME, "strict": False, **described}


def hosted(tools: list[Any]) -> Iterator[str]:
    for tool in map(plain, tools):
        kind = tool.get("type", "")
        if kind == "mcp" and (tool.get("require_approval") or "always") != "always":
            yield f"the MCP server {tool.get('server_label')}"
        elif kind.startswith(_UNSEEN) or (kind == "shell" and not _is_local(tool)):
            yield kind
