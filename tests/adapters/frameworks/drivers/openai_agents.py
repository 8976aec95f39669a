"""An agent of the OpenAI Agents SDK, with a compacting session whose API is a mock."""

import json

import httpx2
from agents import (
    Agent,
    OpenAIResponsesCompactionSession,
    Runner,
    RunState,
    SQLiteSession,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from openai import AsyncOpenAI

from rulekeep.adapters.openai_agents import RulekeepRunner
from tests.adapters.frameworks import stage

keeper = RulekeepRunner
set_tracing_disabled(True)


def compacted(request):
    item = {"type": "compaction", "id": "cmp_1", "encrypted_content": stage.SUMMARY}
    return httpx2.Response(200, json={"id": "resp_1", "object": "response.compaction", "output": [item]})


class Chat(stage.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.runner = keeper or Runner
        self.model = ScriptedModel([ModelStep.respond(self.respond)] * 30)
        self.history = SQLiteSession(id)
        self.options = {"session": self.history}
        self.helper = self.build("helper")
        self.agent = self.build("assistant", self.helper.as_tool("delegate", "Hand a task to a helper."))

    def build(self, name, *tools, **options):
        own = [function_tool(self.script.send_email), function_tool(self.script.delete_file)]
        return Agent(name, instructions=stage.SYSTEM, model=self.model, tools=[*own, *tools], **options)

    def respond(self, request):
        step = self.script.next(request.system_instructions or "", str(request.input))
        calls = [self.item_of(call) for call in stage.calls_in(step)]
        return ModelStep(calls or [assistant_message(step)])

    def item_of(self, call):
        if not isinstance(call, stage.Call):
            return call
        args = {"input": call.args["task"]} if call.tool == "delegate" else call.args
        return function_call(call.tool, args, call_id=call.id)

    async def invoke(self, given):
        return await self.runner.run(self.agent, given, **self.options)

    async def say(self, text):
        self.result = await self.invoke(text)
        if self.result.interruptions:
            self.state = self.result.to_state()
            return stage.Outcome(paused=True)
        return stage.Outcome(self.result.final_output)

    async def answer(self, approve):
        for item in self.state.get_interruptions():
            (self.state.approve if approve else self.state.reject)(item)
        return await self.say(self.state)

    async def compact(self):
        mock = httpx2.AsyncClient(transport=httpx2.MockTransport(compacted))
        async with AsyncOpenAI(api_key="made-up", http_client=mock) as client:
            session = OpenAIResponsesCompactionSession(
                self.id, self.history, client=client, compaction_mode="input"
            )
            await session.run_compaction({"force": True})

    async def dump(self):
        return json.dumps([self.state.to_string(), await self.history.get_items()]).encode()

    async def restore(self, dumped):
        state, items = json.loads(dumped)
        await self.history.add_items(items)
        self.state = await RunState.from_string(self.agent, state)

    async def close(self):
        self.history.close()
