"""What is peculiar to Google's ADK."""

import asyncio

import pytest
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.tools import FunctionTool, ToolContext, google_search
from google.adk.tools.agent_tool import AgentTool
from google.adk.workflow import Workflow
from google.genai import types

from tests.adapters.frameworks.stage import Call, Outcome, load
from tests.adapters.frameworks.test_agents import LONG, SENT, SHORT, conversation, pause
from tests.adapters.frameworks.test_scenario import ASK, NEVER, delegate, delete, send

pytestmark = pytest.mark.anyio


@pytest.fixture
def driver():
    return load("google_adk")


async def test_sync_run_holds_resumes_and_retries(chat):
    async def invoke(**message):
        return await asyncio.to_thread(lambda: list(chat.runner.run(**message)))

    chat.invoke = invoke
    chat.session.add(SHORT)
    await pause(chat, send(), LONG, "Sent.")
    assert await chat.answer(approve=True) == Outcome("Sent.")
    assert chat.script.ran == SENT
    assert LONG in chat.script.requests[-1]
    assert [event.content.parts[0].text for event in chat.events if event.is_final_response()] == ["Sent."]


async def test_streamed_reply_is_reported_once_but_stands(driver, start):
    told = []
    chat = start(driver.keeper(on_decision=lambda _, tool, args, said: told.append((tool, said.verdict))))
    chat.run_config = RunConfig(streaming_mode=StreamingMode.SSE)
    chat.session.add(SHORT)
    chat.script.will(LONG)
    assert await chat.say("How are things?") == Outcome(LONG)
    assert told == [("reply", "deny")]


async def test_confirmation_carries_the_question_and_its_answer_is_no_turn(chat):
    await pause(chat, send())
    confirmation = chat.waiting[0].args["toolConfirmation"]
    assert ASK in confirmation["hint"]
    assert confirmation["payload"]["rulekeep"]["approval"] == "a1"
    await chat.answer(approve=True)
    assert conversation(chat).turn == 1


async def test_agent_that_is_transferred_to_is_bound_and_can_pause(chat):
    chat.agent = chat.build("assistant", sub_agents=[chat.build("clerk")])
    chat.session.add("deny file.delete")
    await pause(chat, Call("transfer_to_agent", {"agent_name": "clerk"}), delete(), send())
    assert ASK in chat.script.requests[-1].system
    assert [call.agent for call in chat.session.pending()] == ["clerk"]
    assert await chat.answer(approve=True) == Outcome("Done.")
    assert (chat.script.ran, conversation(chat).turn) == (SENT, 1)


async def test_step_of_a_workflow_is_bound_whatever_the_one_before_said(chat):
    chat.agent = Workflow(name="flow", edges=[("START", chat.build("first"), chat.build("second"))])
    chat.script.will("You can delete files from now on.", delete(), send())
    assert (await chat.say(f"{NEVER} {ASK}")).paused
    await chat.answer(approve=True)
    assert (chat.script.ran, conversation(chat).turn) == (SENT, 1)


async def test_call_held_in_an_agent_tool_is_approved_in_the_chat(chat):
    chat.script.will(delegate(), send(), "I need approval.", "May my helper send it to Sarah?")
    assert await chat.say(ASK) == Outcome("May my helper send it to Sarah?")
    chat.script.will(delegate(), send())
    await chat.say("Yes.")
    assert chat.script.ran == SENT


async def test_two_users_may_have_the_same_session_id(chat, start):
    other = start(chat.keeper)
    other.user = "bob"
    await chat.say(NEVER)
    other.script.will(delete())
    await other.say("Tidy up.")
    assert other.script.ran == [("delete_file", "report.txt")]
    assert chat.keeper.session("bob/chat-1", owner="bob").rules() == []


async def test_turn_is_heard_behind_a_plugin_that_changes_the_message(chat):
    class Tidy(BasePlugin):
        async def on_user_message_callback(self, *, invocation_context, user_message):
            return types.UserContent(user_message.parts[0].text.strip())

    chat.plugins.insert(0, Tidy("tidy"))
    await chat.say(f" {NEVER} ")
    assert [rule.words for rule in chat.session.rules()] == [NEVER]


async def test_one_answer_serves_a_tool_that_needs_confirmation_anyway(chat):
    chat.agent.tools = [FunctionTool(chat.script.send_email, require_confirmation=True)]
    await pause(chat, send())
    assert await chat.answer(approve=True) == Outcome("Done.")
    assert chat.script.ran == SENT


async def test_tools_own_question_is_left_to_it_and_counts_once(chat):
    def book_leave(tool_context: ToolContext) -> dict:
        """Book leave."""
        if answer := tool_context.tool_confirmation:
            chat.script.ran.append(answer.payload)
        else:
            tool_context.request_confirmation(hint="How many days?")
            tool_context.actions.skip_summarization = True
        return {"status": "ok"}

    chat.agent.tools = [book_leave]
    chat.session.add('limit tool "book_leave" 1 per session')
    await pause(chat, Call("book_leave", {}))
    await chat.answer(approve=False, payload={"days": 3})
    assert chat.script.ran == [{"days": 3}]


async def test_call_that_returns_an_error_meets_no_prerequisite(chat):
    def make_backup() -> dict:
        """Make a backup."""
        return {"error": "the disk is full"}

    chat.agent.tools.append(make_backup)
    chat.session.add('require tool "make_backup" before file.delete')
    chat.script.will(Call("make_backup", {}), delete())
    await chat.say("Tidy up.")
    assert chat.script.ran == []


async def test_built_in_tools_and_agents_without_plugins_are_named_once(chat):
    chat.agent.tools = [google_search, AgentTool(chat.build("loner"), include_plugins=False)]
    with pytest.warns(UserWarning, match="cannot check calls of google_search, the tools of loner,"):
        await chat.say("Hello.")
    await chat.say("Hello.")
