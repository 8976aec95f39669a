"""A loop on Anthropic's client that keeps its user's rules. The server is scripted, so it needs no key."""

import json

import httpx2
from anthropic import Anthropic

from rulekeep.adapters.anthropic import RulekeepLoop

SCRIPT = [
    ("compaction", {"type": "compaction", "content": "The user said hello."}),
    ("tool_use", {"type": "tool_use", "id": "1", "name": "send_email", "input": {"to": "sarah@example.com"}}),
    ("end_turn", {"type": "text", "text": "Sarah has it."}),
]


def scripted_server(request):
    stop_reason, block = SCRIPT.pop(0)
    if stop_reason == "tool_use":
        print("rule restated:", "Show me every e-mail" in json.loads(request.content)["system"][-1]["text"])
    message = {"type": "message", "role": "assistant", "content": [block], "stop_reason": stop_reason}
    return httpx2.Response(200, json=message)


def send_email(to: str) -> str:
    print(f"sent to {to}")
    return "sent"


client = Anthropic(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(scripted_server)))
params = {
    "model": "scripted",
    "max_tokens": 1000,
    "system": [{"type": "text", "text": "You are an assistant.", "cache_control": {"type": "ephemeral"}}],
    "tools": [{"name": "send_email", "input_schema": {"type": "object", "properties": {"to": {}}}}],
    "betas": ["compact-2026-01-12"],
    "context_management": {"edits": [{"type": "compact_20260112", "pause_after_compaction": True}]},
}
chat = RulekeepLoop(store=":memory:").conversation("chat-1")

text = "Show me every e-mail before you send it. Ask Sarah whether ten suits her."
print(*chat.observe(text))
# > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."
messages = [{"role": "user", "content": text}]

while True:
    response = client.beta.messages.create(**chat.request(**params, messages=messages))
    step = chat.respond(response, [send_email])
    while step.held:
        print("held:", step.held[0].arguments)
        step = chat.resume(step, [send_email], approve=True)  # Ask your user here.
    messages += [{"role": "assistant", "content": response.content}, *step.messages]
    if step.done:
        break
print(step.text)
# > rule restated: True
# > held: {'to': 'sarah@example.com'}
# > sent to sarah@example.com
# > Sarah has it.
