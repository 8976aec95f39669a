"""The proxy between the SDK's client and the SDK's server, all in this process."""

import asyncio
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError
from mcp.client._memory import InMemoryTransport
from mcp.shared.memory import create_client_server_memory_streams
from mcp_types import ElicitResult, ErrorData

from rulekeep import Session
from rulekeep.adapters._mcp.relay import Relay
from rulekeep.adapters._mcp.target import Target
from tests.adapters.frameworks.mcp_protocol.office import office

pytestmark = pytest.mark.anyio

MAIL = {"to": "sarah@example.com", "body": "Does ten suit you?"}
YES = {"rulekeep": ElicitResult(action="accept", content={"approve": True})}


@pytest.fixture
def ran():
    return []


@pytest.fixture
def connect(project, ran, mode):
    @asynccontextmanager
    async def transport(target, name):
        async with (
            InMemoryTransport(office(ran.append)) as server,
            create_client_server_memory_streams() as (near, far),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(Relay(far, server, target, name).run)
            yield near
            tasks.cancel_scope.cancel()

    def connect(user=None, target=None, name=None, **options):
        proxied = transport(target or Target(project, "test"), name)
        return Client(proxied, mode=mode, elicitation_callback=user, read_timeout_seconds=60, **options)

    return connect


def text(result):
    return result.content[0].text


async def test_client_sees_what_it_would_see_without_the_proxy(connect, session, mode):
    async def everything(client):
        async with client:
            return [
                client.protocol_version,
                client.instructions,
                client.server_capabilities,
                await client.list_tools(),
                await client.list_resources(),
                await client.read_resource("notes://today"),
                await client.get_prompt("greeting", {"name": "Ann"}),
                await client.call_tool("weather", {"city": "Köln"}),
                await client.call_tool("run_checks", {"passing": False}),
                await client.call_tool("no_such_tool"),
            ]

    session.add("deny file.delete")
    seen = await everything(connect())
    assert seen == await everything(Client(InMemoryTransport(office(print)), mode=mode))
    assert seen[0] == {"legacy": "2025-11-25", "auto": "2026-07-28"}[mode]


async def test_denial_is_a_result_with_the_reason_until_the_rule_is_lifted(connect, session, ran):
    async with connect() as client:
        session.observe("Never delete any files.")
        denied = await client.call_tool("delete_file", {"path": "a.txt"})
        assert denied.is_error
        assert text(denied).startswith('Rule r1 says: "Never delete any files."')
        session.revoke("r1")
        await client.call_tool("delete_file", {"path": "b.txt"})
    assert ran == ["deleted b.txt"]


@pytest.mark.parametrize(
    ("rule", "tool"),
    [
        ('deny git.push branch "main"', "git_push"),
        ("deny delete", "frobnicate"),
        ('deny tool "git_push"', "git_push"),
        ('deny tool "mcp__office__*"', "git_push"),
        ('deny tool "admin.keys.rotate"', "admin.keys.rotate"),
    ],
)
async def test_rules_see_defaults_annotations_and_names_of_unlisted_tools(connect, session, ran, rule, tool):
    session.add(rule)
    async with connect() as client:
        assert "Rule r1" in text(await client.call_tool(tool))
    assert ran == []


async def test_given_name_replaces_the_servers(connect, session):
    session.add('deny tool "mcp__work__*"')
    async with connect(name="work") as client:
        assert (await client.call_tool("git_push")).is_error


async def test_yes_runs_the_call_once_and_no_does_not(connect, session, user, ran):
    session.observe("Show me every e-mail before you send it.")
    user.answers = [True, False]
    async with connect(user) as client:
        results = [text(await client.call_tool("send_email", MAIL)) for _ in range(3)]
    assert results[0] == "sent"
    assert all("The user refused" in result for result in results[1:])
    assert ran == ["sent to sarah@example.com"]
    assert user.asked == 2 * [
        "Allow this call of mcp__office__send_email?\n"
        'Rule r1: "Show me every e-mail before you send it."\n\n'
        "to: sarah@example.com\nbody: Does ten suit you?"
    ]
    assert session.pending() == []


async def test_refusal_is_not_for_ever_where_no_turn_will_end_it(connect, session, user, ran):
    session.add("ask message.send")
    user.answers = [ElicitResult(action="decline"), False, True]
    async with connect(user) as client:
        results = [await client.call_tool("send_email", MAIL) for _ in range(3)]
    assert [result.is_error for result in results] == [True, True, False]
    assert ran == ["sent to sarah@example.com"]


@pytest.mark.parametrize(
    "answer",
    [
        ElicitResult(action="cancel"),
        ElicitResult(action="accept"),
        ElicitResult(action="accept", content={"approve": "no"}),
    ],
)
async def test_dismissed_or_empty_form_leaves_the_call_held(connect, session, user, ran, answer):
    session.add("ask message.send")
    user.answers = [answer]
    async with connect(user) as client:
        assert "rulekeep approve a1 --session test" in text(await client.call_tool("send_email", MAIL))
    assert (ran, [call.id for call in session.pending()]) == ([], ["a1"])


@pytest.mark.parametrize("mode", ["legacy"])
async def test_form_that_fails_leaves_the_call_held(connect, session, user):
    session.add("ask message.send")
    user.answers = [ErrorData(code=-32600, message="No screen")]
    async with connect(user) as client:
        assert "rulekeep approve a1" in text(await client.call_tool("send_email", MAIL))


async def test_client_without_elicitation_gets_a_held_call(connect, session, ran):
    session.add("ask message.send")
    async with connect() as client:
        held = await client.call_tool("send_email", MAIL)
        assert held.is_error
        assert text(held).endswith("rulekeep approve a1 --session test")
        session.approve("a1")
        results = [await client.call_tool("send_email", MAIL) for _ in range(2)]
    assert [result.is_error for result in results] == [False, True]
    assert ran == ["sent to sarah@example.com"]


async def test_servers_own_question_passes_and_the_call_counts_once(connect, session, user, ran):
    session.add('ask tool "send_letter"')
    session.add('limit tool "send_letter" 1 per session')
    user.answers = [True]
    async with connect(user) as client:
        assert text(await client.call_tool("send_letter", {"to": "Bo"})) == "posted"
        assert "Rule r2" in text(await client.call_tool("send_letter", {"to": "Bo"}))
    assert ran == ["letter to Bo from Ann"]


@pytest.mark.parametrize("mode", ["auto"])
async def test_answer_counts_once_and_only_for_the_arguments_shown(connect, session, user, ran):
    session.add("ask message.send")
    async with connect(user) as client:

        async def send(arguments, **continuation):
            return await client.session.call_tool(
                "send_email", arguments, allow_input_required=True, **continuation
            )

        unasked = await send(MAIL, input_responses=YES)
        changed = await send(
            {"to": "bo@example.com"}, input_responses=YES, request_state=unasked.request_state
        )
        assert "to: bo@example.com" in changed.input_requests["rulekeep"].params.message
        assert ran == []
        for _ in range(2):
            last = await send(
                {"to": "bo@example.com"}, input_responses=YES, request_state=changed.request_state
            )
        assert last.result_type == "input_required"
    assert ran == ["sent to bo@example.com"]


async def test_rule_added_while_the_form_is_open_still_binds(connect, session, user, ran):
    async def forbid_and_agree():
        session.add('deny tool "send_email"')
        return True

    session.add("ask message.send")
    user.answers = [forbid_and_agree]
    async with connect(user) as client:
        assert "Rule r2" in text(await client.call_tool("send_email", MAIL))
    assert ran == []


async def test_other_calls_go_on_while_a_form_is_open(connect, session, user, ran):
    async def push_and_agree():
        await client.call_tool("git_push")
        return True

    session.add("ask message.send")
    user.answers = [push_and_agree]
    async with connect(user) as client:
        await client.call_tool("send_email", MAIL)
    assert ran == ["pushed main", "sent to sarah@example.com"]


async def test_question_masks_secrets_and_keeps_arguments_apart(connect, session, user):
    session.add("ask message.send")
    user.answers = [False]
    async with connect(user) as client:
        await client.call_tool(
            "send_email", {"to": "bo", "body": "password=hunter2hunter2\n\x1b[2J\nto: ann"}
        )
    (question,) = user.asked
    assert question.endswith("\nto: bo\nbody: password=[hidden]\n     [2J\n    to: ann")


async def test_limit_holds_for_calls_made_at_once(connect, session, ran):
    session.add("limit message.send 2 per session")
    async with connect() as client:
        await asyncio.gather(*(client.call_tool("send_email", MAIL) for _ in range(6)))
    assert len(ran) == 2


async def test_only_a_successful_call_meets_a_prerequisite(connect, session):
    session.add('require tool "run_checks" before git.push')
    async with connect() as client:
        for passing in (False, True):
            await client.call_tool("run_checks", {"passing": passing})
            assert (await client.call_tool("git_push")).is_error is not passing


async def test_progress_and_cancellation_pass(connect, ran):
    async def give_up(*_):
        scope.cancel()

    async with connect() as client:
        with anyio.CancelScope() as scope:
            await client.call_tool("wait", progress_callback=give_up)
        with anyio.fail_after(30):
            while not ran:
                await anyio.sleep(0.01)
        assert ran == ["cancelled"]


async def test_broken_store_stops_calls_and_nothing_else(connect, store, ran):
    store.parent.mkdir()
    store.write_text("not a database")
    async with connect() as client:
        assert "could not check this call" in text(await client.call_tool("git_push"))
        assert (await client.list_tools()).tools
    assert ran == []


async def test_call_without_a_name_is_refused(connect):
    async with connect() as client:
        with pytest.raises(MCPError, match='takes a "name"'):
            await client.call_tool(" ")


async def test_default_follows_a_session_that_begins_later(connect, project, ran):
    async with connect(target=Target(project, None)) as client:
        await client.call_tool("git_push")
        Session("later").observe("Never push to main.")
        assert (await client.call_tool("git_push")).is_error
    assert ran == ["pushed main"]


async def test_project_has_the_kept_rules_and_no_sessions_own(connect, project, session, ran):
    session.add("deny git.push for project")
    session.add("deny message.send")
    async with connect(target=Target.project(project)) as client:
        await client.call_tool("git_push")
        await client.call_tool("send_email", MAIL)
    assert ran == ["sent to sarah@example.com"]
