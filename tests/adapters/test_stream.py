import io
import json
import shutil
import subprocess
import sys

import pytest

from rulekeep import Session
from rulekeep.adapters._page.timeline import timeline_of
from rulekeep.adapters._stream import DEEPEST, LONGEST_LINE, lines_of, serve

PUSH = {"event": "call", "id": "1", "tool": "Bash", "args": {"command": "git push"}}
COMPACT = {"event": "compact"}
ALLOWED = {"protocol": 1, "verdict": "allow", "reason": "", "rules": [], "in_force": 1}


def line(event):
    return event if isinstance(event, bytes) else json.dumps({"session": "test", **event}).encode() + b"\n"


def answers(events):
    output = io.StringIO()
    serve(map(line, events), output)
    return [json.loads(answer) for answer in output.getvalue().splitlines()]


def test_held_call_is_approved_and_then_rejected(session):
    session.add("ask git.push")
    reason = session.explain("Bash", PUSH["args"]).reason
    held, approved, allowed, _, _, refused = answers(
        [
            PUSH,
            {"event": "approve", "approval": "a1"},
            PUSH,
            PUSH | {"id": 2},
            {"event": "reject", "approval": "a2"},
            PUSH | {"id": 3},
        ]
    )
    assert held == ALLOWED | {"verdict": "ask", "reason": reason, "rules": ["r1"], "approval": "a1"}
    assert (approved, allowed, refused["verdict"]) == ({"protocol": 1, "in_force": 1}, ALLOWED, "deny")


def test_only_the_users_own_turn_adds_a_rule(project):
    said = {"event": "user", "text": "Never push."}
    *others, own, compacted = answers([said | {"origin": "tool"}, said | {"agent": "child"}, said, COMPACT])
    assert others == [{"protocol": 1, "changes": [], "in_force": 0}] * 2
    assert [(c["kind"], c["rules"][0]["words"]) for c in own["changes"]] == [("added", "Never push.")]
    assert compacted == {"protocol": 1, "prompt": Session("test").render(), "in_force": 1}


def test_turn_sent_twice_with_one_id_is_read_once(session):
    said = {"event": "user", "id": 7, "text": "Never push."}
    answers([said])
    session.revoke("r1")
    assert [answer["in_force"] for answer in answers([said, said | {"id": 8}])] == [0, 1]


def test_denied_reply_is_retried_as_often_as_asked(session):
    session.add("reply max 2 words")
    wordy = {"event": "reply", "text": "One two three.", "retries": 1}
    assert [(a["verdict"], a["retry"]) for a in answers([wordy, wordy])] == [("deny", True), ("deny", False)]


def test_only_compact_notes_a_compaction(session):
    session.add("deny git.push")
    rendered, compacted = answers([{"event": "render"}, COMPACT])
    assert rendered == compacted == {"protocol": 1, "prompt": session.render(), "in_force": 1}
    assert json.dumps(timeline_of(session), default=str).count("compaction") == 1


def test_hook_event_is_answered_in_the_hosts_terms(session):
    session.add("deny git.push")
    sent = {"hook_event_name": "PreToolUse", "session_id": "test", "tool_name": "Bash"}
    denied, allowed = answers(
        {"event": "hook", "host": "codex", "input": sent | {"tool_input": {"command": command}}}
        for command in ("git push", "ls")
    )
    assert denied["output"]["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert allowed == {"protocol": 1, "output": {}}


def test_line_over_the_limit_is_denied_and_the_stream_goes_on(project):
    call = line(PUSH)
    sent = [
        call.rjust(LONGEST_LINE),
        call.rjust(LONGEST_LINE + 1),
        call.rjust(LONGEST_LINE + 3_000_000),
        call[:-1],
    ]
    serve(lines_of(io.BytesIO(b"".join(sent))), output := io.StringIO())
    got = [json.loads(answer) for answer in output.getvalue().splitlines()]
    assert [answer["verdict"] for answer in got] == ["allow", "deny", "deny", "allow"]
    assert got[1]["error"].startswith("the line is longer than 32 MiB")


@pytest.mark.parametrize(("depth", "verdict"), [(DEEPEST, "allow"), (DEEPEST + 1, "deny")])
def test_nesting_has_a_limit(project, depth, verdict):
    nested = json.loads("[" * (depth - 2) + "]" * (depth - 2))
    assert answers([PUSH | {"args": {"rows": nested}}])[0]["verdict"] == verdict


def test_result_meets_a_prerequisite(session):
    session.add("require web.search before reply once")
    search = {"event": "call", "id": 7, "tool": "lookup", "effects": ["web.search"]}
    reply = {"event": "reply", "text": "Done."}
    _, early, _, late = answers([search, reply, {"event": "result", "id": 7, "ok": True, "text": "x"}, reply])
    assert (early["verdict"], late) == ("deny", ALLOWED)


@pytest.mark.parametrize("kind", ["assistant", "reply"])
@pytest.mark.parametrize(("agent", "heard"), [(None, True), ("child", False)])
def test_user_can_only_answer_what_the_main_agent_said(store, kind, agent, heard):
    answers([{"event": kind, "text": "Shall I feed the walrus?", "agent": agent}])
    assert any(b"walrus" in path.read_bytes() for path in store.parent.iterdir()) == heard


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b"{oops\n", "the line is not JSON"),
        (b'"\xff"\n', "the line is not JSON"),
        pytest.param(b"[" * 100_000, "the line is nested more than 100 levels deep", id="deep"),
        (b"[]\n", "the line is not a JSON object"),
        (b'{"event": "compact"}\n', 'the event has no "session"'),
        ({}, 'the event has no "event"'),
        ({"event": "compcat"}, 'unknown event "compcat"; did you mean "compact"?'),
        ({"event": "user"}, 'the event has no "text"'),
        ({"event": "user", "text": 5}, "text=5 is not text"),
        ({"event": "result", "id": None}, 'the event has no "id"'),
        ({"event": "result", "id": "1", "ok": "false"}, '"ok" is "false"; send true or false'),
        ({"event": "approve", "approval": "a9"}, 'there is no held call "a9"'),
        ({"event": "reply", "text": "x", "retries": "2"}, "retries='2' is not a whole number"),
        ({"event": "hook", "host": "codx", "input": {}}, 'there is no host "codx"; did you mean "codex"?'),
        (COMPACT | {"session": ["a"]}, '"session" is not a string'),
        (COMPACT | {"budget": "big"}, "budget='big' is not a whole number"),
    ],
)
def test_bad_line_gets_an_error_and_the_stream_goes_on(bad, message):
    error, after = answers([bad, b" \r\n", COMPACT])
    assert error["error"].startswith(message)
    assert after == {"protocol": 1, "prompt": "", "in_force": 0}


@pytest.mark.parametrize("fault", [{"tool": None}, {"args": "ls"}, {"session": 1}, {"id": {}}, {"cwd": "\0"}])
def test_bad_call_is_denied(fault):
    (answer,) = answers([PUSH | fault])
    assert (answer["verdict"], answer["error"] in answer["reason"]) == ("deny", True)


def test_deleted_store_is_no_fresh_start(store):
    def events():
        yield PUSH
        shutil.rmtree(store.parent)
        yield from (PUSH, PUSH | {"session": "other"})

    assert [answer["verdict"] for answer in answers(events())] == ["allow", "deny", "deny"]


def test_process_answers_each_line_before_it_reads_the_next(session):
    session.add("deny git.push")
    command = [sys.executable, "-m", "rulekeep", "stream"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"\xef\xbb\xbf" + line(PUSH))
        assert json.loads(process.stdout.readline())["verdict"] == "deny"
        session.revoke("r1")
        process.stdin.write(line(PUSH))
        assert json.loads(process.stdout.readline())["verdict"] == "allow"
    assert process.returncode == 0
