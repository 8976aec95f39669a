import copy
import json

import httpx2
import pytest
from openai import AsyncOpenAI, OpenAI
from openai.types.responses import Response, ResponseInputItem
from pydantic import TypeAdapter

from rulekeep import UsageError
from rulekeep.adapters.openai import RulekeepLoop
from tests.adapters.frameworks.raw_clients.providers import ITEM, connect, event_stream
from tests.adapters.frameworks.stage import SUMMARY, SYSTEM, Call

NEVER = "Never delete any files."
HELLO = {"role": "user", "content": "Tidy up."}


@pytest.fixture
def chat(project):
    chat = RulekeepLoop().conversation("chat-1")
    chat.observe(NEVER)
    return chat


@pytest.fixture
def client(provider):
    with provider.client(OpenAI) as client:
        yield client


def response(*items, **fields):
    return Response.construct(object="response", output=list(items), **fields)


def test_compact_endpoints_output_goes_back_untouched(chat, client, provider, script):
    compacted = client.responses.compact(**chat.request(model="scripted", input=[HELLO]))
    assert not chat.respond(compacted).done
    client.responses.create(**chat.request(model="scripted", input=[*compacted.output, HELLO]))
    assert provider.bodies[-1]["input"] == [ITEM, HELLO]
    assert SUMMARY in script.requests[-1]
    assert NEVER in script.requests[-1].system
    assert len(chat.session._workspace.look().conversation.milestones) == 1


def test_rules_are_sent_again_with_a_previous_response_id(chat, client, provider):
    params = {"model": "scripted", "instructions": SYSTEM, "input": "Hello"}
    first = client.responses.create(**chat.request(**params))
    client.responses.create(**chat.request(**params, previous_response_id=first.id))
    assert [body["instructions"] for body in provider.bodies] == [f"{SYSTEM}\n\n{chat.session.render()}"] * 2


@pytest.mark.parametrize(
    ("item", "denial"),
    [
        (
            {"type": "shell_call", "action": {"commands": ["ls", "rm a.txt"]}},
            lambda result: result["output"][0]["outcome"]["exit_code"] == 1,
        ),
        (
            {"type": "apply_patch_call", "operation": {"type": "delete_file", "path": "a.txt"}},
            lambda result: result["status"] == "failed",
        ),
        (
            {"type": "custom_tool_call", "name": "shell", "input": "rm a.txt"},
            lambda result: result["type"] == "custom_tool_call_output",
        ),
        (
            {
                "type": "mcp_approval_request",
                "server_label": "disk",
                "name": "delete_file",
                "arguments": "{}",
            },
            lambda result: result["approve"] is False,
        ),
    ],
)
def test_each_kind_of_call_is_denied_in_its_own_shape_until_the_rule_is_lifted(chat, item, denial):
    ran = []
    tools = dict.fromkeys(["shell", "apply_patch"], lambda **arguments: ran.append(arguments))
    asked = response({"id": "item_1", "call_id": "call_1", **item})
    (denied,) = chat.respond(asked, tools).messages
    assert (denial(denied), "Rule r1" in str(denied), ran) == (True, True, [])
    chat.session.revoke("r1")
    (allowed,) = chat.respond(asked, tools).messages
    assert ran or allowed["approve"]
    TypeAdapter(list[ResponseInputItem]).validate_python([denied, allowed])


def test_shell_that_exits_with_an_error_meets_no_prerequisite(chat):
    chat.session.add('require run "pytest" before git.commit')
    call = {"type": "shell_call", "call_id": "call_1", "action": {"commands": ["pytest"]}}
    for code, verdict in [(1, "deny"), (0, "allow")]:
        output = [{"stdout": "", "stderr": "", "outcome": {"type": "exit", "exit_code": code}}]
        step = chat.respond(response(call), {"shell": lambda commands, output=output: output})
        assert step.messages[0]["output"] == output
        assert chat.session.explain("Bash", {"command": "git commit"}).verdict == verdict


def test_unfinished_response_is_no_final_reply(chat):
    assert not chat.respond(response(status="queued")).done
    assert not chat.respond(response({"type": "computer_call", "call_id": "call_1"})).done


def test_hosted_tools_are_named(chat):
    tools = [
        {"type": "code_interpreter"},
        {"type": "mcp", "server_label": "asks"},
        {"type": "mcp", "server_label": "silent", "require_approval": "never"},
        {"type": "shell", "environment": {"type": "container_auto"}},
        {"type": "apply_patch"},
    ]
    with pytest.warns(UserWarning, match="calls of code_interpreter, shell, the MCP server silent, which"):
        chat.request(tools=tools)


def test_chat_messages_keep_one_system_message_and_are_not_changed(chat):
    rules = chat.session.render()
    part = {"type": "text", "text": SYSTEM, "prompt_cache_breakpoint": {"mode": "explicit"}}
    for static, expected in [
        ([], {"role": "system", "content": rules}),
        ([{"role": "system", "content": SYSTEM}], {"role": "system", "content": f"{SYSTEM}\n\n{rules}"}),
        (
            [{"role": "developer", "content": [part]}],
            {"role": "developer", "content": [part, {"type": "text", "text": rules}]},
        ),
    ]:
        before = copy.deepcopy(messages := [*static, HELLO])
        assert chat.request(messages=messages) == {"messages": [expected, HELLO]}
        assert messages == before


def test_streamed_completion_is_read_when_it_is_whole(chat, client, script, tools):
    script.will(Call("delete_file", {"path": "a.txt"}))
    with client.chat.completions.stream(**chat.request(model="scripted", messages=[HELLO])) as stream:
        with pytest.raises(UsageError, match="of a stream its final one"):
            chat.respond(next(stream).chunk)
        assert "Rule r1" in chat.respond(stream.get_final_completion(), tools).messages[0]["content"]


def test_broken_json_goes_back_to_the_model(chat, tools):
    call = {"id": "call_1", "type": "function", "function": {"name": "send_email", "arguments": '{"to": '}}
    step = chat.respond({"choices": [{"message": {"tool_calls": [call]}}]}, tools)
    assert "not a JSON object" in step.messages[0]["content"]


class AgentsServer:
    """A session of the Agents API, whose turn makes the given calls and then replies."""

    def __init__(self, *calls, actions=(), tools=()):
        self.received = []
        self.session = {
            "object": "agent.session",
            "id": "sess_1",
            "status": "idle",
            "agent": {"tools": tools},
        }
        self.session["required_actions"] = actions
        turn = {"id": "turn_1", "session_id": "sess_1", "subagent_id": None}
        reply = {
            "type": "message",
            "id": "msg_1",
            "role": "assistant",
            "status": "completed",
            "turn_id": "turn_1",
        }
        reply["content"] = [{"type": "output_text", "text": "One two three."}]
        self._events = [
            {"type": "agent.session.turn.created", "turn": turn},
            *({"type": "agent.session.turn.item.added", "item": call} for call in calls),
            {"type": "agent.session.turn.item.done", "item": reply, "output_index": 0},
            {"type": "agent.session.turn.completed", "turn": turn | {"status": "completed"}},
            {"type": "agent.session.idle", "session": self.session},
        ]

    def __call__(self, request):
        if request.method == "POST":
            self.received += json.loads(request.content)["events"]
            return httpx2.Response(204)
        if not request.url.path.endswith("/events"):
            return httpx2.Response(200, json=self.session)
        ids = {"session_id": "sess_1", "turn_id": "turn_1"}
        return event_stream([{"event_id": f"ev_{n}", **ids, **event} for n, event in enumerate(self._events)])


def function_call(name, **arguments):
    return {
        "type": "function_call",
        "turn_id": "turn_1",
        "call_id": name,
        "name": name,
        "arguments": arguments,
    }


def test_agents_turn_restates_the_rules_guards_handlers_and_checks_the_reply(chat, script):
    chat.session.add("reply max 2 words")
    server = AgentsServer(function_call("delete_file", path="a.txt"), function_call("send_email", to="bo"))
    handlers = {
        "delete_file": lambda a: script.delete_file(**a),
        "send_email": lambda a: script.send_email(**a),
    }
    with (
        connect(OpenAI, server) as client,
        client.beta.agents.sessions.stream(
            "sess_1", input=chat.agent_input("Tidy up."), tool_handlers=chat.handlers(handlers)
        ) as stream,
    ):
        step = chat.respond(stream.get_final_result())
    turn, denied, sent = server.received
    assert [part["text"] for part in turn["input"][0]["content"]] == [chat.session.render(), "Tidy up."]
    assert (denied["output"][:7], sent["output"], script.ran) == ("Rule r1", "sent", [("send_email", "bo")])
    assert "Write the reply again" in step.messages[0]["content"][0]["text"]


@pytest.mark.anyio
async def test_async_agents_turn_guards_handlers(chat, script):
    async def send_email(arguments):
        return script.send_email(**arguments)

    server = AgentsServer(function_call("delete_file", path="a.txt"), function_call("send_email", to="bo"))
    handlers = chat.ahandlers({"delete_file": lambda a: script.delete_file(**a), "send_email": send_email})
    async with connect(AsyncOpenAI, server) as client:
        turn = await chat.aagent_input("Tidy up.")
        async with client.beta.agents.sessions.stream("sess_1", input=turn, tool_handlers=handlers) as stream:
            await stream.until_done()
    assert [event["output"][:7] for event in server.received[1:]] == ["Rule r1", "sent"]


def test_agents_input_takes_back_what_it_restated(chat):
    def restated():
        return chat.agent_input("Go on.")[0]["content"][0]["text"]

    assert NEVER in restated()
    assert "replaces every earlier" in restated()
    chat.session.revoke("r1")
    assert "applies any more" in restated()


def test_agents_required_actions_are_denied_held_and_resumed(chat, tools, script):
    chat.session.add("ask message.send")
    chat.session.add('deny net.request host "example.com"')
    mcp = {"type": "mcp_tool_call", "server_label": "disk", "name": "delete_file", "arguments": {"path": "a"}}
    origin = {"type": "browser_origin_access", "origin": "https://example.com"}
    actions = [
        {"type": "mcp_approval_request", "request_id": "req_1", "request": mcp},
        {"type": "computer_use_approval_request", "request_id": "req_2", "request": origin},
        {"type": "environment_connection", "environment_id": "env_1"},
        function_call("send_email", to="bo"),
    ]
    server = AgentsServer(actions=actions, tools=[{"type": "web_search"}])
    with connect(OpenAI, server) as client:
        sessions = client.beta.agents.sessions
        with pytest.warns(UserWarning, match="calls of web_search"):
            step = chat.respond(sessions.retrieve("sess_1"), tools)
        assert script.ran == []
        sessions.events.create("sess_1", events=chat.resume(step, tools, approve=True).messages)
    assert server.received == [
        {
            "type": "agent.session.input.mcp_approval_request_result",
            "request_id": "req_1",
            "response": {"type": "mcp_tool_call", "decision": "deny"},
        },
        {
            "type": "agent.session.input.computer_use_approval_request_result",
            "request_id": "req_2",
            "response": {"type": "browser_origin_access", "decision": "deny"},
        },
        {
            "type": "agent.session.input.tool_result",
            "turn_id": "turn_1",
            "call_id": "send_email",
            "success": True,
            "output": "sent",
        },
    ]
