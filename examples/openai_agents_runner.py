"""An agent of the OpenAI Agents SDK that keeps its user's rules. The model is scripted: it needs no key."""

import asyncio

from agents import Agent, RunState, SQLiteSession, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from rulekeep.adapters.openai_agents import RulekeepRunner

set_tracing_disabled(True)


@function_tool
def send_email(to: str) -> str:
    """Send an e-mail."""
    print(f"sent to {to}")
    return "sent"


call = function_call("send_email", {"to": "sarah@example.com"}, call_id="1")
model = ScriptedModel([[assistant_message("I will.")], [call], [assistant_message("Sarah has it.")]])
agent = Agent("assistant", model=model, tools=[send_email])
runner = RulekeepRunner(store=":memory:")


async def main() -> None:
    chat = SQLiteSession("chat-1")
    await runner.run(agent, "Show me every e-mail before you send it.", session=chat)
    print(*await runner.areceipts("chat-1"))
    # > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."

    result = await runner.run(agent, "Ask Sarah whether ten suits her.", session=chat)
    print("held:", result.interruptions[0].arguments)
    # > held: {"to":"sarah@example.com"}

    saved = result.to_state().to_string()  # With a store on disk, any process can go on from here.
    state = await RunState.from_string(agent, saved)
    state.approve(state.get_interruptions()[0])
    print((await runner.run(agent, state, session=chat)).final_output)
    # > sent to sarah@example.com
    # > Sarah has it.


asyncio.run(main())
