"""A failure never lets a call through in silence, and never blocks a prompt or a reply."""

import json

import pytest

from rulekeep.adapters._hooks import arrivals, sessions
from tests.adapters.hooks.players import PUSH, RULE


@pytest.fixture
def broken_store(store):
    store.parent.mkdir()
    store.write_text("Not a database. " * 20)


def test_broken_store_stops_calls_and_only_warns_otherwise(host, broken_store):
    prompt, call, reply = host.say(RULE), host.call("ls"), host.reply("Done.")
    assert [prompt.verdict, call.verdict, reply.verdict] == ["none", "deny", "none"]
    for text in (prompt.notice or prompt.context, call.reason):
        assert "is not a rulekeep store" in text
        assert "rulekeep pause" in text


def test_pause_is_the_way_out_and_watching_never_stops(host, broken_store, cli):
    assert cli("pause").code == 0
    assert [host.say(RULE).output, host.call("ls").output] == [{}, {}]
    cli("watch")
    watched = host.call("ls")
    assert (watched.verdict, "could not check" in watched.notice) == ("none", True)


def test_bug_in_rulekeep_stops_the_call(host, monkeypatch):
    monkeypatch.setattr(sessions, "open_session", lambda *_, **__: 1 / 0)
    assert "ZeroDivisionError" in host.call("ls").reason


def test_payload_that_is_cut_off_stops_a_call_but_no_prompt(host):
    call = json.dumps({"hook_event_name": host.before_event, "tool_name": "Bash"})
    prompt = json.dumps({"hook_event_name": host.prompt_event, "prompt": "Hello"})
    assert host.send_raw(call[:-5].encode()).verdict == "deny"
    assert host.send_raw(b'{"tool_name": "Bash", "tool_in').verdict == "deny"
    assert host.send_raw(prompt[:-5].encode()).verdict == "none"


@pytest.mark.parametrize("raw", [b"", b"[]", b"{}", b"\xff\xfe", b"[" * 100_000], ids=len)
def test_input_that_is_no_event_gets_a_warning(claude, raw):
    assert "rulekeep failed" in claude.send_raw(raw).notice


@pytest.mark.parametrize("fields", [{"session_id": None}, {"tool_name": 7}, {"cwd": "a\0b"}])
def test_call_with_a_faulty_field_is_stopped(host, fields):
    assert host.call("ls", **fields).verdict == "deny"


def test_byte_order_mark_and_half_a_surrogate_pair_are_read(claude):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": f"{RULE} \ud83d"}
    claude.send_raw(b"\xef\xbb\xbf" + json.dumps(event).encode())
    assert claude.call(f"{PUSH} # \ud83d").verdict == "deny"


def test_rules_file_that_is_mended_or_removed_is_taken_up(claude, store):
    claude.say("Hello.")
    (store.parent / "locked.rules").write_text("deny nonsense")
    assert "line 1" in claude.call(PUSH).reason
    (store.parent / "locked.rules").write_text("deny git.push")
    assert "Rule L1" in claude.call(PUSH).reason
    (store.parent / "locked.rules").unlink()
    assert claude.call(PUSH).output == {}


def test_arrivals_are_noted_even_while_the_store_is_broken(host, broken_store, store):
    host.call("ls")
    host.send("../SomeNewEvent")
    assert list(arrivals.latest(store.parent, host.name)) == [host.before_event]


def test_only_so_many_sessions_stay_open(claude):
    for number in range(sessions.MOST_OPEN + 2):
        claude.call("ls", session_id=f"s{number}")
    assert len(sessions._open) == sessions.MOST_OPEN


def test_unknown_host_is_named_with_the_nearest(cli):
    assert 'did you mean "claude-code"?' in cli("hook", "claude").err
