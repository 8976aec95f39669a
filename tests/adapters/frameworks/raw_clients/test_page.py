"""The examples of docs/clients.md run."""

from anthropic import Anthropic, beta_tool
from claude_agent_sdk import ClaudeAgentOptions
from openai import OpenAI

from tests.adapters.frameworks.raw_clients.providers import connect
from tests.adapters.frameworks.raw_clients.test_openai import AgentsServer, function_call
from tests.adapters.frameworks.stage import Call
from tests.adapters.test_manual import blocks

LOOP, RUNNER, AGENTS, CLAUDE = blocks("clients.md", "python")


def test_loop_and_runner(project, provider, script, tools):
    params = {"model": "scripted", "max_tokens": 100}
    with provider.client(Anthropic) as client:
        page = {"client": client, "params": params, "tools": tools, "ask_the_user": lambda call: True}
        exec(LOOP, page)
        script.will(Call("send_email", {"to": "bo"}), "Sent.", Call("delete_file", {"path": "a"}), "Kept.")
        assert page["turn"]("Show me every e-mail before you send it.") == "Sent."
        page["runner_params"] = params | {"tools": [beta_tool(script.delete_file)], "thread": False}
        exec(RUNNER, page)
    assert (page["step"].text, script.ran) == ("Kept.", [("send_email", "bo")])


def test_agents_api(project):
    server = AgentsServer(function_call("delete_file", path="a"))
    with connect(OpenAI, server) as client:
        page = {
            "sessions": client.beta.agents.sessions,
            "session_id": "sess_1",
            "text": "Never delete files.",
        }
        exec(AGENTS, page := page | {"handlers": {"delete_file": str}})
    assert page["step"].done
    assert "Rule r1" in server.received[1]["output"]


def test_claude_agent_sdk():
    exec(CLAUDE, page := {"ClaudeAgentOptions": ClaudeAgentOptions})
    assert page["options"].hooks["PreToolUse"][0].on_failure == "block"
