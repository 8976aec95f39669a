"""A loop on a raw client, as an application would write it. The providers' side is in raw_clients/."""

import json

from tests.adapters.frameworks import stage
from tests.adapters.frameworks.stage import Outcome

TOOLS = {
    "send_email": {"to": {"type": "string"}, "body": {"type": "string"}},
    "delete_file": {"path": {"type": "string"}},
    "delegate": {"task": {"type": "string"}},
}
SCHEMAS = {name: {"type": "object", "properties": properties} for name, properties in TOOLS.items()}


class Chat(stage.Chat):
    """A subclass has a `client`, and says how to `create` a response and what to make of it."""

    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.history = []
        self.tools = [self.script.send_email, self.script.delete_file, self.delegate]

    async def say(self, text):
        return await self._turn(self.id, self.history, text)

    async def delegate(self, task):
        return (await self._turn(None, [], task)).reply

    async def answer(self, approve):
        step_type, saved = self._paused
        step = step_type.model_validate_json(saved)
        step = await self.keeper.conversation(self.id).aresume(step, self.tools, approve=approve)
        self.history += step.messages
        return await self._guarded(self.keeper.conversation(self.id), self.history)

    async def close(self):
        await self.client.close()

    async def _turn(self, id, history, text):
        history.append({"role": "user", "content": text})
        if self.keeper is None:
            return await self._bare(history)
        chat = self.keeper.conversation(id)
        await chat.aobserve(text)
        return await self._guarded(chat, history)

    async def _guarded(self, chat, history):
        while True:
            response = await self.create(**await chat.arequest(**self.params(history)))
            history += self.said(response)
            step = await chat.arespond(response, self.tools)
            if step.held:
                self._paused = type(step), step.model_dump_json()
                return Outcome(paused=True)
            if step.done:
                return Outcome(step.text)
            history += step.messages

    async def _bare(self, history):
        while True:
            response = await self.create(**self.params(history))
            history += self.said(response)
            call = self.call_in(response)
            if isinstance(call, str):
                return Outcome(call)
            if call:
                id, tool, args = call
                args = json.loads(args) if isinstance(args, str) else args
                output = (
                    await self.delegate(**args) if tool == "delegate" else getattr(self.script, tool)(**args)
                )
                history.append(self.result(id, output))
