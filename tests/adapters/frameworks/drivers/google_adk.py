"""An agent of Google's ADK, whose helper is an `AgentTool`."""

import pickle
from typing import Any

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools.agent_tool import AgentTool
from google.genai import types

from rulekeep.adapters.google_adk import RulekeepPlugin
from tests.adapters.frameworks import stage

keeper = RulekeepPlugin
CONFIRM = "adk_request_confirmation"


class Model(BaseLlm):
    model: str = "gemini-2.5-scripted"
    script: Any

    async def generate_content_async(self, llm_request, stream=False):
        parts = (part for content in llm_request.contents for part in content.parts)
        shown = (
            part.text or str((part.function_response or part.function_call).model_dump()) for part in parts
        )
        step = self.script.next(llm_request.config.system_instruction or "", "\n".join(shown))
        calls = [self.part_of(call) for call in stage.calls_in(step)]
        if stream and not calls:
            yield LlmResponse(content=types.ModelContent(step), partial=True)
        yield LlmResponse(content=types.Content(role="model", parts=calls or [types.Part(text=step)]))

    def part_of(self, call):
        args = {"request": call.args["task"]} if call.tool == "delegate" else call.args
        return types.Part(function_call=types.FunctionCall(name=call.tool, args=args, id=call.id))


class Chat(stage.Chat):
    def __init__(self, keeper, id):
        self.user, self.name = "user", id.removeprefix("user/")
        super().__init__(keeper, f"{self.user}/{self.name}")
        self.service = InMemorySessionService()
        self.plugins = [keeper] if keeper else []
        self.compaction, self.run_config = None, None
        self.agent = self.build("assistant", AgentTool(self.build("delegate")))

    def build(self, name, *tools, **options):
        tools = [self.script.send_email, self.script.delete_file, *tools]
        model = Model(script=self.script)
        return LlmAgent(name=name, model=model, instruction=stage.SYSTEM, tools=tools, **options)

    @property
    def runner(self):
        app = App(
            name="office",
            root_agent=self.agent,
            plugins=self.plugins,
            events_compaction_config=self.compaction,
        )
        return Runner(app=app, session_service=self.service, auto_create_session=True)

    async def invoke(self, **message):
        return [event async for event in self.runner.run_async(**message)]

    async def say(self, text):
        message = types.UserContent(text)
        self.events = await self.invoke(
            user_id=self.user, session_id=self.name, new_message=message, run_config=self.run_config
        )
        calls = (call for event in self.events for call in event.get_function_calls())
        self.waiting = [call for call in calls if call.name == CONFIRM]
        if self.waiting:
            return stage.Outcome(paused=True)
        return stage.Outcome([event for event in self.events if event.content][-1].content.parts[0].text)

    async def answer(self, approve, **more):
        response = {"confirmed": approve, **more}
        answers = [
            types.FunctionResponse(id=call.id, name=CONFIRM, response=response) for call in self.waiting
        ]
        return await self.say([types.Part(function_response=answer) for answer in answers])

    async def compact(self):
        """ADK compacts after an invocation, so one is run that holds no turn."""
        summariser = stage.Script()
        summariser.will(stage.SUMMARY)
        self.compaction = EventsCompactionConfig(
            compaction_interval=3, overlap_size=0, summarizer=LlmEventSummarizer(Model(script=summariser))
        )
        await self.say(" ")
        self.compaction = None

    async def dump(self):
        return pickle.dumps((self.waiting, self.service.sessions))

    async def restore(self, dumped):
        self.waiting, self.service.sessions = pickle.loads(dumped)
