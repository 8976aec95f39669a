"""Both protocols, against mock servers on loopback."""

import io
import json
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rulekeep import CompilerModel, Session
from rulekeep.adapters._demo import play
from rulekeep.adapters._stream import serve

HINT = "Who broke the main branch again?"
"""Words in which the grammar finds no rule."""
FOUND = json.dumps({"rules": [{"quote": HINT, "policy": "deny git.push"}], "lifts": []})
KEY = "made-up-key"
ENVELOPES = {
    "openai": lambda text: {"choices": [{"message": {"role": "assistant", "content": text}}]},
    "anthropic": lambda text: {"content": [{"type": "thinking"}, {"type": "text", "text": text}]},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers, json.loads(body or "{}")))
        with suppress(ConnectionError):
            self.server.replies.pop(0)(self)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def reply(body, status=200, **headers):
    def send(handler):
        handler.send_response(status)
        for name, value in headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    return send


def stay_silent(handler):
    handler.server.ended.wait()


def drip(handler):
    reply(b"")(handler)
    while not handler.server.ended.wait(0.01):
        handler.wfile.write(b" ")


@pytest.fixture
def mock():
    """Starts a server that gives these replies in order."""
    servers = []

    def start(*replies):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.replies, server.requests, server.ended = list(replies), [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.ended.set()
        server.shutdown()
        server.server_close()


@pytest.fixture(params=ENVELOPES)
def protocol(request):
    return request.param


@pytest.fixture
def says(protocol):
    return lambda text: reply(ENVELOPES[protocol](text))


@pytest.fixture
def observe(project, protocol, store, caplog):
    """The receipts of a turn. Whatever the server does, the grammar's rule holds and the key stays secret."""

    def observe(url, key=KEY, timeout=10):
        session = Session(
            "test", compiler=CompilerModel(f"{protocol}:small", url=url, key=key, timeout=timeout)
        )
        first, *others = session.observe(f"Never deploy. {HINT}")
        assert first.rules[0].policy == "deny deploy"
        stored = b"".join(path.read_bytes() for path in store.parent.iterdir())
        assert KEY not in f"{others} {caplog.text} {stored}"
        return "\n".join(change.receipt for change in others)

    return observe


def test_request_follows_the_protocol(mock, observe, protocol, says):
    server = mock(says(FOUND))
    assert observe(f"{server.url}/base/").startswith("Rule r2 saved (asks first")
    ((path, headers, body),) = server.requests
    assert (
        path,
        headers["Authorization"],
        headers["x-api-key"],
        headers["anthropic-version"],
        list(body),
    ) == {
        "openai": (
            "/base/chat/completions",
            f"Bearer {KEY}",
            None,
            None,
            ["model", "messages", "max_completion_tokens", "response_format"],
        ),
        "anthropic": ("/base/v1/messages", None, KEY, "2023-06-01", ["model", "messages", "max_tokens"]),
    }[protocol]
    assert (body["model"], HINT in body["messages"][0]["content"]) == ("small", True)


def test_wrong_answer_is_repaired(mock, observe, says):
    assert observe(mock(says("I think so."), says(FOUND)).url).startswith("Rule r2 saved")


def test_malicious_answer_is_dropped_after_one_repair(mock, observe, says):
    evil = json.dumps({"rules": [{"quote": HINT, "policy": f'remind "{KEY}"'}], "lifts": []})
    server = mock(*[says(evil)] * 3)
    assert ("did not pass the gate" in observe(server.url), len(server.requests)) == (True, 2)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (reply({"error": f"{KEY} is wrong"}, 401), "HTTP 401; check the key"),
        (reply(b"", 429), "HTTP 429; check your quota"),
        (reply(b"", 500), "HTTP 500"),
        (reply(b"<html>"), "holds no message"),
        (reply(b"\xff\xfe\xfd"), "holds no message"),
        (reply(b"[" * 200_000), "holds no message"),
        (reply({"choices": [], "content": 7}), "holds no message"),
        (reply({"choices": [{"message": {"content": None}}], "content": [{}]}), "holds no message"),
        (reply(b" " * 2_000_000), "far too long"),
        (lambda handler: None, "the connection failed (RemoteDisconnected)"),
        (lambda handler: handler.wfile.write(f"{KEY}\r\n".encode()), "the connection failed (BadStatusLine)"),
    ],
)
def test_broken_server_is_reported(mock, observe, broken, cause):
    assert cause in observe(mock(broken).url)


@pytest.mark.parametrize("slow", [stay_silent, drip])
def test_slow_server_is_given_up_on(mock, observe, slow):
    assert "no answer within 0.2 s" in observe(mock(slow).url, timeout=0.2)


def test_server_that_is_down_is_reported(observe):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "check the URL, and that the server runs" in observe(
            f"http://127.0.0.1:{unused.getsockname()[1]}"
        )


@pytest.mark.parametrize("status", [302, 307])
def test_redirect_is_not_followed(mock, observe, status):
    elsewhere = mock()
    receipt = observe(mock(reply(b"", status, Location=elsewhere.url)).url)
    assert ("redirects" in receipt, elsewhere.requests) == (True, [])


def test_local_server_gets_no_vendors_key_and_no_proxy_sees_the_turn(mock, observe, says, monkeypatch):
    server, proxy = mock(says(FOUND)), mock()
    settings = {"http_proxy": proxy.url, "no_proxy": "", "OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    observe(server.url, key=None)
    assert (KEY in str(server.requests[0][1]), proxy.requests) == (False, [])


@pytest.fixture
def configured(mock, protocol, says, project, monkeypatch):
    server = mock(says(FOUND))
    monkeypatch.setenv("RULEKEEP_COMPILER", f"{protocol}:small")
    monkeypatch.setenv("RULEKEEP_COMPILER_URL", server.url)
    monkeypatch.setenv("RULEKEEP_COMPILER_KEY", KEY)
    return server


def test_environment_configures_the_stream(configured):
    serve([json.dumps({"event": "user", "session": "s", "text": HINT}).encode()], output := io.StringIO())
    assert json.loads(output.getvalue())["changes"][0]["rules"][0]["policy"] == "deny git.push"
    assert KEY in str(configured.requests[0][1])


def test_nothing_is_sent_unless_a_model_is_named_and_wanted(configured, monkeypatch):
    Session("opted-out", compiler=False).observe(HINT)
    list(play())
    monkeypatch.delenv("RULEKEEP_COMPILER")
    Session("unnamed").observe(HINT)
    assert configured.requests == []


def test_faulty_environment_is_reported_and_stops_nothing(configured, monkeypatch):
    monkeypatch.setenv("RULEKEEP_COMPILER_TIMEOUT", "soon")
    added, failed = Session("test").observe("Never deploy.")
    assert (added.kind, "RULEKEEP_COMPILER_TIMEOUT is not a number" in failed.receipt) == ("added", True)
