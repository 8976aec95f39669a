"""Anthropic's client, with compaction on the server."""

from anthropic import AsyncAnthropic

from rulekeep.adapters.anthropic import RulekeepLoop
from tests.adapters.frameworks.drivers import _loop
from tests.adapters.frameworks.raw_clients.providers import Provider
from tests.adapters.frameworks.stage import SYSTEM

keeper = RulekeepLoop


class Chat(_loop.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.provider = Provider(self.script)
        self.client = self.provider.client(AsyncAnthropic)
        self.create = self.client.beta.messages.create

    async def compact(self):
        self.provider.is_full = True

    def params(self, history):
        return {
            "model": "scripted",
            "max_tokens": 100,
            "system": SYSTEM,
            "messages": history,
            "tools": [{"name": name, "input_schema": schema} for name, schema in _loop.SCHEMAS.items()],
            "betas": ["compact-2026-01-12"],
            "context_management": {"edits": [{"type": "compact_20260112", "pause_after_compaction": True}]},
        }

    def said(self, response):
        return [{"role": "assistant", "content": response.content}]

    def call_in(self, response):
        block = response.content[-1]
        return (
            (block.id, block.name, block.input) if block.type == "tool_use" else getattr(block, "text", None)
        )

    def result(self, id, output):
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": output}]}
