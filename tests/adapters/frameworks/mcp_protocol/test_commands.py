"""`rulekeep mcp` as a process, between real clients and real servers."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from mcp import Client, StdioServerParameters
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route

from tests.adapters.frameworks.mcp_protocol.office import office

pytestmark = pytest.mark.anyio

RULEKEEP = [sys.executable, "-m", "rulekeep", "mcp"]
OFFICE = [sys.executable, str(Path(__file__).with_name("office.py"))]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "pipe", "version": "1"}}


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[4]))
    monkeypatch.setenv("FASTMCP_CHECK_FOR_UPDATES", "off")
    monkeypatch.setenv("OFFICE_LOG", str(tmp_path / "log"))
    return tmp_path / "log"


def launch(*arguments):
    return StdioServerParameters(command=RULEKEEP[0], args=[*RULEKEEP[1:], *arguments], env=dict(os.environ))


def line(method, params=None, **id):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}, **id}) + "\n"


def call(tool, arguments=None, **id):
    return line("tools/call", {"name": tool, "arguments": arguments or {}}, **id)


@contextmanager
def piped(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*RULEKEEP, "proxy", *arguments], text=True, bufsize=1, **pipes) as proxy:
        try:
            proxy.stdin.write(line("initialize", HELLO, id=0) + line("notifications/initialized"))
            yield proxy
        finally:
            proxy.kill()


@contextmanager
def listening(app):
    """Serves the app on loopback to those who know the key."""

    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", b"Bearer made-up") in scope["headers"]
        await (app if known else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(
        uvicorn.Config(guarded, log_level="critical", ws="none", timeout_graceful_shutdown=1)
    )
    with socket.create_server(("127.0.0.1", 0)) as port:
        thread = threading.Thread(target=server.run, args=[[port]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{port.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


async def test_fastmcp_client_is_denied_and_asked_over_stdio(session, log, mode):
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    async def agree(*_):
        return {"approve": True}

    session.observe("Never delete any files. Show me every e-mail before you send it.")
    command = launch("proxy", "--session", "test", "--", *OFFICE)
    transport = StdioTransport(command.command, command.args, command.env, keep_alive=False)
    async with Client(transport, mode=mode, elicitation_handler=agree) as client:
        assert (await client.call_tool("delete_file", {"path": "a"}, raise_on_error=False)).is_error
        assert (await client.call_tool("send_email", {"to": "bo"})).content[0].text == "sent"
    assert log.read_text() == "sent to bo\n"


@pytest.mark.parametrize(("mode", "path"), [("legacy", "/mcp"), ("auto", "/mcp"), ("legacy", "/sse")])
async def test_http_server_gets_its_key_and_mirrored_headers(session, user, monkeypatch, mode, path):
    monkeypatch.setenv("KEY", "made-up")
    session.add('ask tool "send_letter"')
    session.add("deny file.delete")
    user.answers, ran = [True], []
    server = office(ran.append)
    with listening(server.sse_app() if path == "/sse" else server.streamable_http_app()) as url:
        command = launch("proxy", "--header", "Authorization: Bearer ${KEY}", url + path)
        async with Client(command, mode=mode, elicitation_callback=user) as client:
            assert (await client.call_tool("weather", {"city": "Köln"})).structured_content["city"] == "Köln"
            assert (await client.read_resource("notes://today")).contents[0].text == "Buy stamps."
            await client.call_tool("delete_file", {"path": "a"})
            await client.call_tool("send_letter", {"to": "Bo"})
            assert client.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[mode]
    assert (ran, len(user.asked)) == (["letter to Bo from Ann"], 1)


def test_missing_key_is_explained(project):
    with listening(office(print).streamable_http_app()) as url, piped(f"{url}/mcp") as proxy:
        out, err = proxy.communicate(timeout=100)
    assert "error" in json.loads(out)
    assert "answered 401; give its key with --header" in err


def test_bad_lines_reach_no_tool_and_piped_calls_are_answered(session, log):
    session.add("deny file.delete")
    delete = {"path": "a"}
    with piped("--session", "test", *OFFICE) as proxy:
        out, err = proxy.communicate(
            "not json\n"
            + call("delete_file", delete)
            + f"[{call('delete_file', delete, id=1).strip()}]\n"
            + call("delete_file", json.dumps(delete), id=2)
            + line("tools/call", {"name": "delete_file", "arguments": delete, "task": {}}, id=3)
            + call("git_push", id=4),
            timeout=100,
        )
    answers = {answer["id"]: answer for answer in map(json.loads, out.splitlines())}
    assert "are an object" in answers[2]["error"]["message"]
    assert "Rule r1" in answers[3]["error"]["message"]
    assert answers[4]["result"]["content"] == [{"type": "text", "text": "pushed"}]
    assert (proxy.returncode, log.read_text()) == (0, "pushed main\n")
    assert "session test, rules in force: 1" in err


def test_proxy_ends_with_its_server_while_the_client_is_silent(project):
    with piped(*OFFICE) as proxy:
        proxy.stdin.write(call("crash", id=1))
        assert proxy.wait(timeout=100) == 5
        assert "has stopped" in proxy.stderr.read()


def test_proxy_ends_with_an_sse_server(project):
    hangs_up = Response("event: endpoint\ndata: /messages\n\n", media_type="text/event-stream")
    app = Starlette(routes=[Route("/sse", hangs_up)])
    with listening(app) as url, piped("--header", "Authorization: Bearer made-up", f"{url}/sse") as proxy:
        assert proxy.wait(timeout=100) == 5
        assert "has stopped" in proxy.stderr.read()


def test_server_starts_in_the_project_and_its_stray_output_is_one_line(project, tmp_path):
    with piped("--project", str(tmp_path), sys.executable, "-c", "print('Hi'); open('here', 'w')") as proxy:
        out, err = proxy.communicate(timeout=100)
    assert (tmp_path / "here").exists()
    assert (out, "'Hi'" in err, "Traceback" in err) == ("", True, False)


def test_terminated_proxy_leaves_no_server(project):
    with piped(*OFFICE) as proxy:
        proxy.stdin.write(call("process", id=1))
        answers = [json.loads(proxy.stdout.readline()) for _ in range(2)]
        proxy.terminate()
        assert proxy.wait(timeout=100) == 0
    assert not Path(f"/proc/{answers[1]['result']['structuredContent']['result']}").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["no-such-server --flag"], "as separate words"),
        (["--project", "nowhere", "server"], "no folder"),
        (["--header", "A: b", "server"], "--header is for a URL"),
        (["--header", "secret", "http://127.0.0.1/"], "malformed"),
        (["--header", "A: ${UNSET_KEY}", "http://127.0.0.1/"], "UNSET_KEY, which is not set"),
        (["http://127.0.0.1/", "--session", "a"], "options before the URL"),
        (["http://127.0.0.1:port/"], "no valid host and port"),
    ],
)
def test_mistake_is_named(cli, arguments, cause):
    code, out, err = cli("mcp", "proxy", *arguments)
    assert (code, out) == (2, "")
    assert cause in err


async def test_serve_lists_and_proposes_and_cannot_loosen(session, mode):
    session.observe("Never push to main. Lascia stare la cartella legacy.")
    async with Client(launch("serve"), mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["rulekeep_list_rules", "rulekeep_propose_rule"]
        policy = 'deny file.write path "legacy/**"'
        proposals = [
            {"quote": "Lascia stare la cartella legacy", "policy": policy},
            {"quote": "You may push to main", "policy": policy},
            {"quote": 3},
            {},
        ]
        results = [await client.call_tool("rulekeep_propose_rule", proposal) for proposal in proposals]
        assert [result.is_error for result in results] == [False, True, True, True]
        assert (await client.call_tool("rulekeep_revoke", {"id": "r1"})).is_error
        listed = await client.call_tool("rulekeep_list_rules")
    assert listed.content[0].text == session.render()
    assert [rule["policy"] for rule in listed.structured_content["rules"]] == [
        'deny git.push branch "main"',
        policy,
    ]
