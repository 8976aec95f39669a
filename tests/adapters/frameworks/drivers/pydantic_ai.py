"""A Pydantic AI agent, which is compacted at the start of a run."""

import json
import pickle
from dataclasses import dataclass

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, models
from pydantic_ai import messages as m
from pydantic_ai.capabilities import AbstractCapability, CompactionResult
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from rulekeep.adapters.pydantic_ai import RulekeepCapability
from tests.adapters.frameworks import stage

keeper = RulekeepCapability
models.ALLOW_MODEL_REQUESTS = False


@dataclass
class Summariser(AbstractCapability):
    async def compact_history(self, ctx, request):
        part = m.CompactionPart(stage.SUMMARY)
        messages = [m.ModelRequest([part]), request.messages[-1]]
        return CompactionResult(messages=messages, part=part, handler="test")


class Chat(stage.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.history = []
        self.options = {}
        self.helper = self.build()
        self.agent = self.build(self.delegate, output_type=[str, DeferredToolRequests])

    def build(self, *tools, capabilities=(), **options):
        return Agent(
            FunctionModel(self.respond, stream_function=self.stream),
            instructions=stage.SYSTEM,
            tools=[self.script.send_email, self.script.delete_file, *tools],
            capabilities=[*filter(None, [self.keeper]), Summariser(), *capabilities],
            **options,
        )

    async def respond(self, messages, info):
        parts = (part for message in messages for part in message.parts)
        step = self.script.next(info.instructions, "\n".join(str(getattr(p, "content", "")) for p in parts))
        calls = [m.ToolCallPart(call.tool, call.args, call.id) for call in stage.calls_in(step)]
        return m.ModelResponse(calls or [m.TextPart(step)])

    async def stream(self, messages, info):
        response = await self.respond(messages, info)
        yield response.text or {
            index: DeltaToolCall(call.tool_name, json.dumps(call.args), tool_call_id=call.tool_call_id)
            for index, call in enumerate(response.tool_calls)
        }

    async def delegate(self, task: str) -> str:
        """Hand a task to a helper."""
        return (await self.helper.run(task)).output

    async def invoke(self, text, **options):
        result = await self.agent.run(text, **options)
        return result.output, result.all_messages()

    async def say(self, text, **options):
        options |= {"message_history": self.history, "conversation_id": self.id, **self.options}
        self.output, self.history = await self.invoke(text, **options)
        self.options.pop("compact", None)
        paused = isinstance(self.output, DeferredToolRequests)
        return stage.Outcome(paused=True) if paused else stage.Outcome(self.output)

    async def answer(self, approve):
        approvals = {call.tool_call_id: approve for call in self.output.approvals}
        return await self.say(None, deferred_tool_results=DeferredToolResults(approvals=approvals))

    async def compact(self):
        self.options["compact"] = True

    async def dump(self):
        return pickle.dumps((self.output, m.ModelMessagesTypeAdapter.dump_json(self.history)))

    async def restore(self, dumped):
        self.output, history = pickle.loads(dumped)
        self.history = m.ModelMessagesTypeAdapter.validate_json(history)
