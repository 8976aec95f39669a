import socket
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

REVOKE = {"session": "billing-fix", "action": "revoke", "id": "r1"}


@pytest.fixture
def link(next_link):
    return urlsplit(next_link())


@pytest.fixture
def client(link):
    with httpx.Client(base_url=f"http://{link.netloc}", trust_env=False, timeout=30) as opened:
        yield opened


def enter(client, link):
    return client.post("/api/enter", json={"code": parse_qs(link.fragment)["code"][0]})


@pytest.fixture
def token(client, link):
    return enter(client, link).json()["token"]


def test_only_the_token_from_this_site_changes_a_rule(client, link, token, story):
    bearer = {"Authorization": f"Bearer {token}"}
    refused = [
        {},
        {"Authorization": f"Bearer {parse_qs(link.fragment)['code'][0]}"},
        bearer | {"Host": f"rebound.example:{link.port}"},
        bearer | {"Origin": "https://shop.example"},
        bearer | {"Origin": f"http://127.0.0.1:{link.port + 1}"},
        bearer | {"Origin": "null"},
    ]
    statuses = [client.post("/api/act", json=REVOKE, headers=headers).status_code for headers in refused]
    assert (statuses, story.rule("r1").status) == ([401, 401, 403, 403, 403, 403], "active")
    assert client.post("/api/sessions", json={}).status_code == 401
    assert client.post("/api/act", json=REVOKE, headers=bearer).json() == {"done": "Revoked r1."}


def test_link_works_once_and_the_token_is_in_no_file(client, link, token, home):
    assert enter(client, link).status_code == 401
    assert [file for file in home.rglob("*") if file.is_file() and token.encode() in file.read_bytes()] == []


def test_bad_request_is_told_why(client, token):
    for route, body, status, cause in [
        ("act", b"[", 400, "not a JSON object"),
        ("act", b'{"session": 1}', 400, "not a JSON object of texts"),
        ("act", b'{"session": "billing-fix"}', 400, "action"),
        ("act", b'{"session": "billing-fix", "action": "revok"}', 400, 'did you mean "revoke"'),
        ("act", b'{"session": "billing-fix", "action": "revoke", "id": "r9"}', 404, "r9"),
        ("session", b'{"id": "\\ud800\\u0000"}', 400, "id"),
        ("sessions", b'{"containing": "\\ud800\\u0000"}', 400, "containing"),
        ("session", b" " * 1_000_001, 400, "megabyte"),
        ("forget", b"{}", 404, "no such route"),
    ]:
        answer = client.post(f"/api/{route}", content=body, headers={"Authorization": f"Bearer {token}"})
        assert (answer.status_code, cause in answer.json()["error"]) == (status, True), answer.text


def test_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, err = cli("ui", "--port", taken.getsockname()[1])
    assert (code, "choose another with --port" in err) == (2, True)
