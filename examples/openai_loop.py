"""A loop on OpenAI's Responses API that keeps its user's rules. It is scripted, so it needs no key."""

import httpx2
from openai import OpenAI

from rulekeep.adapters.openai import RulekeepLoop

SCRIPT = [
    [
        {"type": "compaction", "id": "cmp_1", "encrypted_content": "opaque"},
        {"type": "function_call", "call_id": "1", "name": "delete_file", "arguments": '{"path": "old.txt"}'},
    ],
    [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "I left it."}]}],
]


def scripted_server(request):
    return httpx2.Response(200, json={"object": "response", "output": SCRIPT.pop(0)})


def delete_file(path: str) -> str:
    print(f"deleted {path}")
    return "deleted"


client = OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(scripted_server)))
schema = {"type": "object", "properties": {"path": {"type": "string"}}}
params = {
    "model": "scripted",
    "instructions": "You are an assistant.",
    "tools": [{"type": "function", "name": "delete_file", "parameters": schema}],
    "context_management": [{"type": "compaction", "compact_threshold": 200_000}],
}
chat = RulekeepLoop(store=":memory:").conversation("chat-1")

text = "Never delete any files. What is in the folder?"
print(*chat.observe(text))
# > Rule r1 saved (enforced, for this session): "Never delete any files."
items = [{"role": "user", "content": text}]

while True:
    response = client.responses.create(**chat.request(**params, input=items))
    step = chat.respond(response, [delete_file])
    items += [*response.output, *step.messages]
    if step.done:
        break
    print("told the model:", step.messages[0]["output"][:39])
print(step.text)
# > told the model: Rule r1 says: "Never delete any files."
# > I left it.
