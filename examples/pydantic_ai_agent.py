"""A Pydantic AI agent that keeps its user's rules. The model is scripted, so it runs with no key."""

from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from rulekeep.adapters.pydantic_ai import RulekeepCapability


def send_email(to: str) -> str:
    """Send an e-mail."""
    print(f"sent to {to}")
    return "sent"


call = ToolCallPart("send_email", {"to": "sarah@example.com"})
steps = iter([TextPart("I will."), call, TextPart("Sarah has it.")])
model = FunctionModel(lambda messages, info: ModelResponse([next(steps)]))

rules = RulekeepCapability(store=":memory:")
agent = Agent(model, tools=[send_email], capabilities=[rules], output_type=[str, DeferredToolRequests])

result = agent.run_sync("Show me every e-mail before you send it.", conversation_id="chat-1")
print(*rules.receipts("chat-1"))
# > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."

result = agent.run_sync("Ask Sarah whether ten suits her.", message_history=result.all_messages())
print("held:", result.output.approvals[0].args)
# > held: {'to': 'sarah@example.com'}

answers = result.output.build_results(approve_all=True)
print(agent.run_sync(message_history=result.all_messages(), deferred_tool_results=answers).output)
# > sent to sarah@example.com
# > Sarah has it.
