import copy

import pytest
from anthropic import Anthropic, AsyncAnthropic, beta_async_tool, beta_tool, omit

from rulekeep.adapters.anthropic import RulekeepLoop
from tests.adapters.frameworks.raw_clients.providers import BLOCK
from tests.adapters.frameworks.stage import SYSTEM, Call

NEVER = "Never delete any files."
BASE = {"model": "scripted", "max_tokens": 100, "messages": [{"role": "user", "content": "Tidy up."}]}
DELETE = Call("delete_file", {"path": "a.txt"})


@pytest.fixture
def chat(project):
    chat = RulekeepLoop().conversation("chat-1")
    chat.observe(NEVER)
    return chat


@pytest.fixture
def client(provider):
    with provider.client(Anthropic) as client:
        yield client


def test_rules_follow_the_cache_breakpoint_and_stay_the_same(chat, client, provider):
    static = {"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral", "ttl": "1h"}}
    params = {**BASE, "system": [static]}
    before = copy.deepcopy(params)
    for text in ("What is on today?", "Thanks."):
        chat.observe(text)
        chat.respond(client.messages.create(**chat.request(**params)))
    rules = {"type": "text", "text": chat.session.render()}
    assert [body["system"] for body in provider.bodies] == [[static, rules]] * 2
    assert params == before


@pytest.mark.parametrize("system", [{}, {"system": omit}, {"system": ""}])
def test_no_system_text_leaves_no_empty_block(chat, system):
    assert chat.request(**system) == {"system": [{"type": "text", "text": chat.session.render()}]}


def test_request_without_rules_is_unchanged(project):
    assert RulekeepLoop().conversation("new").request(**BASE, system=SYSTEM) == {**BASE, "system": SYSTEM}


def test_signed_summary_goes_back_untouched_and_is_noted_once(chat, client, provider, script):
    summary = client.beta.messages.create(**chat.request(**BASE, compaction={"type": "summarize"}))
    assert [(step.done, step.messages) for step in map(chat.respond, [summary] * 2)] == [(False, [])] * 2
    messages = [{"role": "assistant", "content": summary.content}, *BASE["messages"]]
    client.beta.messages.create(**chat.request(**BASE | {"messages": messages}))
    assert provider.bodies[-1]["messages"][0]["content"] == [BLOCK]
    assert NEVER in script.requests[-1].system
    assert len(chat.session._workspace.look().conversation.milestones) == 1


def test_failed_compaction_is_not_noted(chat):
    failed = {
        "type": "message",
        "content": [{"type": "compaction", "content": None}],
        "stop_reason": "compaction",
    }
    assert not chat.respond(failed).done
    assert chat.session._workspace.look().conversation.milestones == ()


def test_rule_holds_after_context_editing_has_cleared_its_denial(chat, client, provider, script, tools):
    editing = {"context_management": {"edits": [{"type": "clear_tool_uses_20250919"}]}}
    script.will(DELETE, DELETE)
    for _ in range(2):
        step = chat.respond(client.beta.messages.create(**chat.request(**BASE, **editing)), tools)
        assert step.messages[0]["content"][0]["is_error"]
    assert "Rule r1" not in script.requests[-1]
    assert NEVER in script.requests[-1].system
    assert provider.bodies[-1]["context_management"] == editing["context_management"]


def test_streamed_message_is_read_when_it_is_whole(chat, client, script, tools):
    script.will(DELETE)
    with client.messages.stream(**chat.request(**BASE)) as stream:
        step = chat.respond(stream.get_final_message(), tools)
    assert "Rule r1" in step.messages[0]["content"][0]["content"]


def test_tool_runner_is_guarded_and_keeps_the_rules_through_its_compaction(chat, client, provider, script):
    delete_file, send_email = beta_tool(script.delete_file), beta_tool(script.send_email)
    script.will(Call("send_email", {"to": "bo"}), DELETE, "I may not.")
    runner = client.beta.messages.tool_runner(
        **chat.request(**BASE, system=SYSTEM, tools=[delete_file, send_email], thread=False)
    )
    next(runner)
    runner.compact_before_next_turn()
    assert chat.respond(runner.until_done()).text == "I may not."
    (denial,) = provider.bodies[-1]["messages"][-1]["content"]
    assert (denial["is_error"], "Rule r1" in str(denial["content"])) == (True, True)
    assert any("compaction" in body for body in provider.bodies)
    assert all(NEVER in request.system for request in script.requests)
    assert script.ran == [("send_email", "bo")]
    assert delete_file.call({"path": "b.txt"}) == "deleted"


@pytest.mark.anyio
async def test_async_tool_runner_is_guarded_and_takes_proposals(project, provider, script):
    @beta_async_tool
    async def delete_file(path: str = "legacy/a.txt") -> str:
        """Delete a file."""
        return script.delete_file(path)

    chat = RulekeepLoop(propose=True).conversation("chat-1")
    await chat.aobserve("Lascia stare la cartella legacy.")
    proposal = {"quote": "Lascia stare la cartella legacy", "policy": 'deny file.delete path "legacy/**"'}
    script.will(Call("rulekeep_propose_rule", proposal), Call("delete_file", {}), DELETE)
    async with provider.client(AsyncAnthropic) as client:
        params = await chat.arequest(**BASE, tools=[delete_file], thread=False)
        await client.beta.messages.tool_runner(**params).until_done()
    assert script.ran == [("delete_file", "a.txt")]


def test_hosted_tools_are_named_once(chat):
    tools = [
        {"type": "web_search_20250305", "name": "web_search"},
        {"type": "mcp_toolset", "mcp_server_name": "mail"},
        {"type": "bash_20250124", "name": "bash"},
    ]
    with pytest.warns(UserWarning, match="calls of the MCP server mail, web_search, which"):
        chat.request(tools=tools)
    assert chat.request(tools=tools)["tools"] == tools
