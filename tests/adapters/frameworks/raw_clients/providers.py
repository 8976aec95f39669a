"""Anthropic's and OpenAI's servers as a transport for the real clients, with a script for the model.

Like the real ones, they show the model nothing from before the last compaction, and refuse a request with
an altered compaction item or an unanswered call.
"""

import json

import httpx2

from tests.adapters.frameworks.stage import SUMMARY, Call
from tests.adapters.real_hosts import model_wire

BLOCK = {"type": "compaction", "content": SUMMARY, "encrypted_content": "opaque", "signature": "signed"}
ITEM = {"type": "compaction", "id": "cmp_1", "encrypted_content": "opaque"}


def connect(client, handle):
    http = httpx2.AsyncClient if client.__name__.startswith("Async") else httpx2.Client
    transport = httpx2.MockTransport(handle)
    return client(
        api_key="made-up", base_url="http://127.0.0.1", http_client=http(transport=transport), max_retries=0
    )


def event_stream(events):
    return httpx2.Response(
        200, text=model_wire.event_stream(events), headers={"content-type": "text/event-stream"}
    )


class Provider:
    def __init__(self, script):
        self.script = script
        self.bodies = []
        self.is_full = False
        """Set it, and the next request that allows compaction is compacted."""

    def client(self, client):
        return connect(client, self._handle)

    def _handle(self, request):
        self.bodies.append(body := json.loads(request.content))
        answer = getattr(self, f"_{request.url.path.rpartition('/')[2]}")(body)
        return event_stream(answer) if isinstance(answer, list) else httpx2.Response(200, json=answer)

    def _compacts(self, body):
        compacts = self.is_full and "context_management" in body
        self.is_full &= not compacts
        return compacts

    def _next(self, wire, body, system, messages):
        step = self.script.next(system, json.dumps(messages))
        step = model_wire.Use(step.tool, step.args) if isinstance(step, Call) else model_wire.Say(step)
        return wire(step, len(self.bodies), "scripted", body.get("stream"))

    def _messages(self, body):
        if self._compacts(body) or "compaction" in body:
            empty = model_wire.anthropic(model_wire.Say(""), 0, "scripted", False)
            return empty | {"content": [BLOCK], "stop_reason": "compaction"}
        blocks = [block for message in body["messages"] for block in _parts(message["content"])]
        blocks = _since_compaction(blocks, BLOCK)
        _require_answers(blocks, ("tool_use", "id"), ("tool_result", "tool_use_id"))
        system = "\n".join(block["text"] for block in _parts(body.get("system", [])))
        return self._next(model_wire.anthropic, body, system, blocks)

    def _responses(self, body):
        compacts = self._compacts(body)
        items = [ITEM] if compacts else _since_compaction(_parts(body["input"]), ITEM)
        _require_answers(items, ("function_call", "call_id"), ("function_call_output", "call_id"))
        seen = [SUMMARY if item == ITEM else item for item in items]
        response = self._next(model_wire.openai_responses, body, body.get("instructions", ""), seen)
        return response | {"output": [ITEM, *response["output"]]} if compacts else response

    def _compact(self, body):
        return {"id": "resp_0", "object": "response.compaction", "created_at": 0, "output": [ITEM]}

    def _completions(self, body):
        system, *rest = body["messages"]
        calls = [call["id"] for message in rest for call in message.get("tool_calls") or ()]
        assert calls == [message["tool_call_id"] for message in rest if message["role"] == "tool"]
        text = "\n".join(part["text"] for part in _parts(system["content"]))
        return self._next(model_wire.openai_chat, body, text, rest)


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _since_compaction(items, original):
    places = [place for place, item in enumerate(items) if item.get("type") == "compaction"]
    assert all(items[place] == original for place in places)
    return items[places[-1] :] if places else items


def _require_answers(items, call, result):
    calls, results = ([item[id] for item in items if item.get("type") == kind] for kind, id in (call, result))
    assert calls == results
