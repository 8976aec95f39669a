"""A LangChain agent that keeps its user's rules. The model is scripted, so it runs with no key."""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langsmith import configure

from rulekeep.adapters.langchain import RulekeepMiddleware

configure(enabled=False)  # No tracing.


def send_email(to: str) -> str:
    """Send an e-mail."""
    print(f"sent to {to}")
    return "sent"


class ScriptedModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


call = {"name": "send_email", "args": {"to": "sarah@example.com"}, "id": "1"}
model = ScriptedModel(messages=iter(["I will.", AIMessage("", tool_calls=[call]), "Sarah has it."]))

rules = RulekeepMiddleware(store=":memory:")
agent = create_agent(model, [send_email], middleware=[rules], checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "chat-1"}}

agent.invoke({"messages": "Show me every e-mail before you send it."}, thread)
print(*rules.receipts("chat-1"))
# > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."

result = agent.invoke({"messages": "Ask Sarah whether ten suits her."}, thread)
print("held:", result["__interrupt__"][0].value["args"])
# > held: {'to': 'sarah@example.com'}

result = agent.invoke(Command(resume=True), thread)
print(result["messages"][-1].text)
# > sent to sarah@example.com
# > Sarah has it.
