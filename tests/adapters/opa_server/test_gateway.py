"""Rules that reach a real OPA as a bundle or by a push, as a gateway sees them."""

import json
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from rulekeep import Session
from rulekeep.adapters.opa import input_for

PUSH = {"name": "git.push", "facts": {"branch": ["main"]}}


def verdict(opa, session="test", effect=PUSH):
    return (opa.ask({"session": session, "effects": [effect]}) or {}).get("verdict")


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def serve(cli, start_opa):
    def serve():
        assert cli("opa", "export", "bundle").code == 0
        return start_opa("--bundle", "bundle")

    return serve


@pytest.mark.parametrize(
    "command",
    [
        "check --strict --bundle bundle",
        "check --strict bundle",
        "fmt --fail --list bundle",
        "build -b bundle",
    ],
)
def test_bundle_passes_opas_own_checks(cli, session, command):
    session.observe("Don't push to main. Never read .env files. Ask me before you pay more than 500 euros.")
    cli("opa", "export", "bundle")
    subprocess.run(["opa", *command.split()], check=True, timeout=60)


def test_bundle_decides_with_the_users_words(cli, session, serve):
    session.observe("Don't push to main.")
    opa = serve()
    assert opa.ask(cli("opa", "input", "git push origin main").json) == {
        "verdict": "deny",
        "rules": ["r1"],
        "reason": 'Rule r1 says: "Don\'t push to main."',
        "unchecked": [],
    }
    calls = (
        "git push origin topic",
        "git push origin main",
        "git push origin $(cat next)",
        "rulekeep revoke r1",
    )
    inputs = [cli("opa", "input", command).json for command in calls]
    assert [opa.ask(given)["verdict"] for given in inputs] == ["allow", "deny", "ask", "ask"]
    assert [opa.ask(given, "rulekeep/allow") for given in inputs] == [True, False, False, False]


def test_a_call_that_opa_cannot_check_in_full_is_not_allowed_in_silence(session, serve):
    session.add("limit git.push 3 per session")
    opa, given = serve(), {"session": "test", "effects": [PUSH]}
    assert (opa.ask(given)["unchecked"], opa.ask(given, "rulekeep/allow")) == (["r1"], False)


def test_input_that_cannot_be_decided_is_denied(session, serve):
    session.add("ask payment amount > 5")
    opa = serve()
    faulty = [
        {"name": "git.shove"},
        {"name": "git.push", "facts": {"branch": "main"}},
        {"name": "git.push", "certain": "no"},
        {"name": "payment", "amount": "1"},
        {"name": "run", "commands": [{"program": "git"}]},
        "git.push",
        None,
    ]
    inputs = [
        {},
        {"session": "test"},
        {"session": "other", "effects": [PUSH]},
        {"session": "test", "effects": []},
    ]
    for given in inputs + [{"session": "test", "effects": [PUSH, effect]} for effect in faulty]:
        decision = opa.ask(given)
        assert (decision["verdict"], decision["rules"]) == ("deny", []), given
        assert "input." in decision["reason"]


def test_a_command_without_its_tokens_is_a_question(session, serve):
    session.add('deny run "terraform destroy"')
    assert verdict(serve(), effect={"name": "run", "facts": {"command": ["terraform plan"]}}) == "ask"


def test_exempt_tools_are_bound_by_locked_rules_alone(project, serve, monkeypatch):
    (project / "locked").write_text('exempt tool "send_*"\ndeny message.send to "*@example.org"\n')
    monkeypatch.setenv("RULEKEEP_RULES", str(project / "locked"))
    (project / ".rulekeep.rules").write_text('ask message.send to "*@example.com"\n')
    session = Session("test")
    session.add("ask message.send")
    opa = serve()
    calls = [
        ("send_email", "a@example.com"),
        ("send_email", "a@example.org"),
        ("forward_email", "a@example.com"),
    ]
    verdicts = [opa.ask(input_for(session, tool, {"to": to}))["verdict"] for tool, to in calls]
    assert (
        verdicts
        == [session.explain(tool, {"to": to}).verdict for tool, to in calls]
        == ["allow", "deny", "ask"]
    )


def test_a_bundle_follows_the_clock(session, serve):
    session.add("deny git.push for 1 hour")
    session.observe("Never delete files.")
    session.observe("You may delete files for the next two hours.")
    assert session.rule("r2").status == "suspended"
    serve()

    def verdicts(**later):
        now = int((datetime.now(UTC) + timedelta(**later)).timestamp() * 1e9)
        asks = (
            f"data.rulekeep.decision.verdict with time.now_ns as {now} "
            f"with input as {json.dumps({'session': 'test', 'effects': [effect]})}"
            for effect in (PUSH, {"name": "file.delete"})
        )
        command = ["opa", "eval", "--bundle", "bundle", "--format", "raw"]
        return [subprocess.check_output([*command, ask], text=True, timeout=60).strip() for ask in asks]

    assert (verdicts(minutes=30), verdicts(hours=3)) == (["deny", "allow"], ["allow", "deny"])


def test_push_carries_rules_and_revocations(cli, session, opa):
    session.add("deny git.push")
    assert cli("opa", "push", "--url", opa.url) == (0, "Pushed test: OPA enforces 1 policy.\n", "")
    assert verdict(opa) == "deny"
    session.revoke("r1")
    cli("opa", "push", "--url", opa.url)
    assert verdict(opa) == "allow"


def test_push_of_one_session_leaves_the_others_and_all_removes_the_erased(cli, opa):
    names = ["a/b", "..", "50% ~1 ü?#", "7"]
    for name in names:
        Session(name).add("ask git.push")
        assert cli("opa", "push", "--url", opa.url, "--session", name).code == 0
    assert [verdict(opa, name) for name in names] == ["ask"] * 4
    Session("a/b").forget()
    assert cli("opa", "push", "--url", opa.url, "--all", "--json").json["removed"] == ["a/b"]
    assert [verdict(opa, name) for name in names] == ["deny", "ask", "ask", "ask"]


def test_push_says_why_opa_refuses(cli, session, serve, opa):
    assert "owned by bundle" in cli("opa", "push", "--url", serve().url).err
    opa.stop()
    code, _, err = cli("opa", "push", "--url", opa.url)
    assert (code, err) == (
        5,
        f"rulekeep: OPA at {opa.url} cannot be reached; start it, or correct its address\n",
    )


def test_follow_keeps_opa_in_step_across_a_restart(session, opa):
    session.add("deny git.push")
    command = [
        sys.executable,
        "-m",
        "rulekeep",
        "opa",
        "push",
        "--url",
        opa.url,
        "--follow",
        "--interval",
        "0.05",
    ]
    # A test run in the background ignores Ctrl+C, and its children would inherit that.
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=hearing, **pipes) as follower:
        try:
            eventually(lambda: opa.ask({}, "rulekeep/pushed"))
            assert verdict(opa) == "deny"
            session.revoke("r1")
            eventually(lambda: verdict(opa) == "allow")
            opa.stop()
            assert "cannot be reached" in follower.stderr.readline()
            session.add("ask git.push")
            opa.start()
            eventually(lambda: verdict(opa) == "ask")
            session.forget()
            eventually(lambda: verdict(opa) == "deny")
        finally:
            follower.send_signal(signal.SIGINT)
        _, later_errors = follower.communicate(timeout=30)
    assert (follower.returncode, later_errors) == (0, "")
