"""A Claude Agent SDK agent that keeps its user's rules. The model is scripted, so it runs with no key."""

import asyncio
import json
import os
import tempfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, create_sdk_mcp_server, tool

from rulekeep.adapters.claude_agent_sdk import RulekeepHooks


@tool("send_email", "Send an e-mail.", {"to": str})
async def send_email(arguments):
    print(f"sent to {arguments['to']}")
    return {"content": [{"type": "text", "text": "sent"}]}


async def run(options, prompt=None):
    async with ClaudeSDKClient(options) as client:
        if prompt:
            await client.query(prompt)
        return [message async for message in client.receive_response()][-1]


async def main(folder):
    rules = RulekeepHooks(store=":memory:")
    options = ClaudeAgentOptions(
        mcp_servers={"office": create_sdk_mcp_server("office", tools=[send_email])},
        allowed_tools=["mcp__office"],
        permission_mode="default",
        tools=[],
        setting_sources=[],
        cwd=folder,
    )

    result = await run(rules.attach(options), "Show me every e-mail before you send it. Write to Sarah.")
    print(*await rules.areceipts(result.session_id))
    # > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."
    held = result.deferred_tool_use
    print("held:", held.input)
    # > held: {'to': 'sarah@example.com'}

    result = await run(rules.attach(replace(options, resume=result.session_id), approve={held.id: True}))
    print(result.result)
    # > sent to sarah@example.com
    # > Sarah has it.


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if b'"tool_result"' in request:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Sarah has it."}
        else:
            block = {"type": "tool_use", "id": "toolu_1", "name": "mcp__office__send_email", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": '{"to": "sarah@example.com"}'}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": block["type"],
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        }
        stop_reason = "end_turn" if block["type"] == "text" else "tool_use"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, event in {
            "message_start": {"message": message},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop_reason}, "usage": usage},
            "message_stop": {},
        }.items():
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **event})}\n\n".encode())

    def log_message(self, *_):
        pass


with tempfile.TemporaryDirectory() as home, ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    # Claude Code inherits the environment. With this one it sees no account of yours, and reaches no network.
    os.environ.clear()
    os.environ.update(PATH=os.defpath, HOME=home, TMPDIR=home, HTTPS_PROXY=url, NO_PROXY="127.0.0.1")
    os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="made-up")
    os.environ.update(CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    asyncio.run(main(home))
    server.shutdown()
