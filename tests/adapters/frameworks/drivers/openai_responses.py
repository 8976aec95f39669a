"""OpenAI's client on the Responses API, with `compact_threshold`."""

from openai import AsyncOpenAI

from rulekeep.adapters.openai import RulekeepLoop
from tests.adapters.frameworks.drivers import _loop
from tests.adapters.frameworks.raw_clients.providers import Provider
from tests.adapters.frameworks.stage import SYSTEM

keeper = RulekeepLoop


class Chat(_loop.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.provider = Provider(self.script)
        self.client = self.provider.client(AsyncOpenAI)
        self.create = self.client.responses.create

    async def compact(self):
        self.provider.is_full = True

    def params(self, history):
        return {
            "model": "scripted",
            "instructions": SYSTEM,
            "input": history,
            "tools": [{"type": "function", "name": n, "parameters": s} for n, s in _loop.SCHEMAS.items()],
            "context_management": [{"type": "compaction", "compact_threshold": 1000}],
        }

    def said(self, response):
        return response.output

    def call_in(self, response):
        item = response.output[-1]
        return (
            (item.call_id, item.name, item.arguments)
            if item.type == "function_call"
            else response.output_text
        )

    def result(self, id, output):
        return {"type": "function_call_output", "call_id": id, "output": output}
