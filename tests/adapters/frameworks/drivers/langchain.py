"""A `create_agent` agent, run with `ainvoke`."""

import pickle
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from rulekeep.adapters.langchain import RulekeepMiddleware
from tests.adapters.frameworks import stage

keeper = RulekeepMiddleware
SHELVES = ("storage", "writes", "blobs", "transcripts", "transcript_entries")


class Model(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        system = [message.text for message in messages if isinstance(message, SystemMessage)]
        rest = [message.text for message in messages if not isinstance(message, SystemMessage)]
        step = self.script.next("\n".join(system), "\n".join(rest))
        calls = [{"name": call.tool, "args": call.args, "id": call.id} for call in stage.calls_in(step)]
        message = AIMessage("", tool_calls=calls) if calls else AIMessage(step)
        return ChatResult(generations=[ChatGeneration(message=message)])


class Chat(stage.Chat):
    def __init__(self, keeper, id):
        super().__init__(keeper, id)
        self.model = Model(script=self.script)
        self.saver = InMemorySaver()
        self.config = {"configurable": {"thread_id": id}}
        self.before, self.after = [], []
        self.helper = self.build(self.tools, None)
        self.extra_tools = []

    @property
    def tools(self):
        return [self.script.send_email, self.script.delete_file]

    def build(self, tools, saver):
        middleware = [*self.before, *filter(None, [self.keeper]), *self.after]
        return create_agent(
            self.model, tools, system_prompt=stage.SYSTEM, middleware=middleware, checkpointer=saver
        )

    @property
    def agent(self):
        return self.build([*self.tools, self.delegate, *self.extra_tools], self.saver)

    async def delegate(self, task: str) -> str:
        """Hand a task to a helper."""
        return (await self.helper.ainvoke({"messages": [("user", task)]}))["messages"][-1].text

    async def invoke(self, given):
        return await self.agent.ainvoke(given, self.config)

    async def run(self, given):
        self.state = await self.invoke(given)
        if "__interrupt__" in self.state:
            return stage.Outcome(paused=True)
        return stage.Outcome(self.state["messages"][-1].text)

    async def say(self, text):
        outcome = await self.run({"messages": [("user", text)]})
        self.before = []
        return outcome

    async def answer(self, approve):
        waiting = (await self.agent.aget_state(self.config)).interrupts
        return await self.run(Command(resume={interrupt.id: approve for interrupt in waiting}))

    async def compact(self):
        summariser = FakeListChatModel(responses=[stage.SUMMARY])
        self.before = [SummarizationMiddleware(summariser, trigger=("messages", 5), keep=("messages", 1))]

    async def dump(self):
        return pickle.dumps({name: dict(getattr(self.saver, name)) for name in SHELVES})

    async def restore(self, dumped):
        for name, shelf in pickle.loads(dumped).items():
            getattr(self.saver, name).update(shelf)
