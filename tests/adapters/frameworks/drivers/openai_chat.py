"""OpenAI's client on Chat Completions, where the application trims the history itself."""

from openai import AsyncOpenAI

from rulekeep.adapters.openai import RulekeepLoop
from tests.adapters.frameworks.drivers import _loop
from tests.adapters.frameworks.raw_clients.providers import Provider
from tests.adapters.frameworks.stage import SUMMARY, SYSTEM

keeper = RulekeepLoop


class Chat(_loop.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.client = Provider(self.script).client(AsyncOpenAI)
        self.create = self.client.chat.completions.create

    async def compact(self):
        self.history[:] = [{"role": "user", "content": SUMMARY}]

    def params(self, history):
        functions = [{"name": name, "parameters": schema} for name, schema in _loop.SCHEMAS.items()]
        return {
            "model": "scripted",
            "messages": [{"role": "system", "content": SYSTEM}, *history],
            "tools": [{"type": "function", "function": function} for function in functions],
        }

    def said(self, response):
        return [response.choices[0].message]

    def call_in(self, response):
        message = response.choices[0].message
        calls = message.tool_calls
        return (
            (calls[0].id, calls[0].function.name, calls[0].function.arguments) if calls else message.content
        )

    def result(self, id, output):
        return {"role": "tool", "tool_call_id": id, "content": output}
