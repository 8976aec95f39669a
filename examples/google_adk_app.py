"""A Google ADK app that keeps its user's rules. The model is scripted, so it runs with no key."""

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai.types import FunctionResponse, ModelContent, Part, UserContent

from rulekeep.adapters.google_adk import RulekeepPlugin


def send_email(to: str) -> str:
    """Send an e-mail."""
    print(f"sent to {to}")
    return "sent"


call = Part.from_function_call(name="send_email", args={"to": "sarah@example.com"})
steps = iter(["I will.", call, "Sarah has it."])


class ScriptedModel(BaseLlm):
    async def generate_content_async(self, llm_request, stream=False):
        yield LlmResponse(content=ModelContent(next(steps)))


rules = RulekeepPlugin(store=":memory:")
agent = LlmAgent(name="assistant", model=ScriptedModel(model="scripted"), tools=[send_email])
app = App(name="office", root_agent=agent, plugins=[rules])
runner = Runner(app=app, session_service=InMemorySessionService(), auto_create_session=True)


def say(message):
    return list(runner.run(user_id="ann", session_id="chat-1", new_message=UserContent(message)))


say("Show me every e-mail before you send it.")
print(*rules.receipts("ann/chat-1"))
# > Rule r1 saved (enforced, for this session): "Show me every e-mail before you send it."

events = say("Ask Sarah whether ten suits her.")
held = next(c for e in events for c in e.get_function_calls() if c.name == "adk_request_confirmation")
print("held:", held.args["originalFunctionCall"]["args"])
# > held: {'to': 'sarah@example.com'}

events = say(
    Part(function_response=FunctionResponse(id=held.id, name=held.name, response={"confirmed": True}))
)
print(events[-1].content.parts[0].text)
# > sent to sarah@example.com
# > Sarah has it.
