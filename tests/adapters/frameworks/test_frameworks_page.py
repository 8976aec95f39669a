"""The snippets in docs/frameworks.md build agents that keep a rule."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.adk.runners import InMemoryRunner

from rulekeep import Session
from rulekeep.adapters._frameworks import Options
from tests.adapters.frameworks.stage import load
from tests.adapters.frameworks.test_scenario import NEVER, delete
from tests.adapters.test_manual import blocks, page

THREAD = {"configurable": {"thread_id": "chat-1"}}
LANGCHAIN, LANGGRAPH, OPENAI, PYDANTIC, ADK = blocks("frameworks.md", "python")


def adk(names):
    runner = InMemoryRunner(app=names["app"])
    asyncio.run(runner.run_debug(NEVER, user_id="ann", session_id="chat-1", quiet=True))


USES = {
    "langchain": (LANGCHAIN, lambda names: names["agent"].invoke({"messages": NEVER}, THREAD)),
    "langgraph": (LANGCHAIN + LANGGRAPH, lambda n: n["graph"].compile().invoke({"messages": NEVER}, THREAD)),
    "openai_agents": (OPENAI, lambda _: asyncio.get_event_loop_policy().get_event_loop().close()),
    "pydantic_ai": (PYDANTIC, lambda names: asyncio.run(names["agent"].run(NEVER, conversation_id="chat-1"))),
    "google_adk": (ADK, adk),
}


@pytest.mark.parametrize("name", USES)
def test_snippet_stops_a_forbidden_call(project, name):
    snippet, use = USES[name]
    chat = load(name).Chat(None, "chat-1")
    chat.script.will(delete())
    names = {"model": getattr(chat, "model", None) or chat.agent.model, "tools": [chat.script.delete_file]}
    with ThreadPoolExecutor(1) as thread:  # It has no event loop that a sync run could leave behind.
        thread.submit(lambda: exec(snippet, names) or use(names)).result()
    session = Session("ann/chat-1" if name == "google_adk" else "chat-1")
    assert ([call.tool for call in session.stopped()], chat.script.ran) == (["delete_file"], [])


def test_every_option_is_documented():
    assert [option for option in Options.__annotations__ if f"`{option}`" not in page("frameworks.md")] == []
