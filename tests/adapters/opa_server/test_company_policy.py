"""A session that also consults a company's own policy in a real OPA."""

import json
import signal
from contextlib import ExitStack, closing
from datetime import date
from decimal import Decimal

import pytest

from rulekeep import Session, UsageError
from rulekeep.adapters.opa import OpaPolicy

LS = ("Bash", {"command": "ls"})


@pytest.fixture
def consulting(project, shared_opa):
    """A session that consults a rule of the given Rego."""
    with ExitStack() as stack:

        def consulting(source, rule="decision", opa=shared_opa, **options):
            if source:
                opa.load("company", f"package company\n{source}")
            policy = stack.enter_context(closing(OpaPolicy(f"{opa.url}/v1/data/company/{rule}", **options)))
            return Session("test", owner="ann", policy=policy)

        yield consulting


@pytest.mark.parametrize(
    ("rule", "value", "verdict"),
    [
        ("decision", "true", "allow"),
        ("decision", "false", "deny"),
        ("decision", '"ask"', "ask"),
        ("decision", '{"verdict": "allow"}', "allow"),
        ("decision", '{"allow": false, "reason": "No."}', "deny"),
        ("deny", "true", "deny"),
        ("deny", "false", "allow"),
        ("deny", "set()", "allow"),
        ("deny", '{"No."}', "deny"),
    ],
)
def test_each_form_of_answer_is_understood(consulting, rule, value, verdict):
    decision = consulting(f"{rule} := {value}", rule).check(*LS)
    assert (decision.verdict, decision.error, "No." in decision.reason) == (verdict, "", "No." in value)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("decision := true if input.missing", "is undefined for this call"),
        ('decision := "yes"', "is no verdict"),
        ("decision := 1", "is no verdict"),
        ("decision := {}", "is no verdict"),
        ('decision := {"allow": true, "deny": ["No."]}', "is no verdict"),
        ("decision := true if input.tool\ndecision := false if input.owner", "multiple outputs"),
        ('default decision := true\ndecision := false if regex.match("(", input.tool)', "regex.match"),
    ],
)
def test_an_answer_that_decides_nothing_stops_the_call_with_the_cause(consulting, source, cause):
    decision = consulting(source).check(*LS)
    assert decision.verdict == "deny"
    assert cause in decision.error


@pytest.mark.parametrize(
    ("own", "theirs", "verdict"),
    [("deny", "allow", "deny"), ("deny", "ask", "deny"), ("ask", "deny", "deny"), ("ask", "allow", "ask")],
)
def test_the_strictest_answer_wins(consulting, own, theirs, verdict):
    session = consulting(f'decision := "{theirs}"')
    session.add(f'{own} run "ls"')
    assert session.check(*LS).verdict == verdict


def test_policy_sees_owner_tool_arguments_and_effects(consulting):
    session = consulting(
        """
        default decision := false
        decision if {
            [input.session, input.owner, input.agent, input.tool] == ["test", "ann", "clerk", "make_payment"]
            input.args == {"amount": "80.5", "due": "2026-05-04", "rate": "nan", "tags": ["a"], "memo": "?"}
            some effect in input.effects
            "change" in effect.is
            effect.amount == 80.5
        }"""
    )
    args = {
        "amount": Decimal("80.5"),
        "due": date(2026, 5, 4),
        "rate": float("nan"),
        "tags": {"a"},
        "memo": "\ud800",
    }
    assert [session.check("make_payment", args, agent=agent).verdict for agent in ("clerk", "")] == [
        "allow",
        "deny",
    ]


def test_a_held_call_runs_once_when_approved(consulting, cli):
    session = consulting('decision := "ask"')
    session.approve(session.check(*LS).approval)
    assert [session.check(*LS).verdict for _ in range(2)] == ["allow", "ask"]
    assert "The operator's policy objects" in cli("why").out


def test_neither_an_approval_nor_a_yes_excuses_a_denial(consulting):
    asking = consulting('decision := "ask"')
    asking.approve(asking.check(*LS).approval)
    session = consulting('decision := "deny"')
    assert session.check(*LS).verdict == "deny"
    session.observe_assistant("May I run `ls`?")
    session.observe("Yes, go ahead, just this once.")
    assert session.check(*LS).verdict == "deny"


def test_a_hung_or_stopped_server_stops_calls_until_it_is_back(consulting, opa):
    session = consulting("decision := true", opa=opa, timeout=1)
    opa.process.send_signal(signal.SIGSTOP)
    assert "gave no answer in 1 s" in session.check(*LS).error
    opa.stop()
    decision = session.check(*LS)
    assert (decision.verdict, "cannot be reached" in decision.error) == ("deny", True)
    opa.start()
    opa.load("company", "package company\ndecision := true")
    assert session.check(*LS).verdict == "allow"


def test_token_is_sent_and_never_shown(consulting, start_opa, project):
    (project / "authz.rego").write_text(
        'package system.authz\ndefault allow := false\nallow if input.identity == "right"'
    )
    (project / "company.rego").write_text("package company\ndecision := true")
    opa = start_opa("--authentication=token", "--authorization=basic", "authz.rego", "company.rego")
    assert consulting("", opa=opa, token="right").check(*LS).verdict == "allow"
    refused = consulting("", opa=opa, token="wrong").check(*LS)
    assert ("refused access" in refused.error, "wrong" in refused.reason) == (True, False)


def test_a_proxy_is_not_used_for_loopback(consulting, opa, monkeypatch):
    opa.stop()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", opa.url)
    assert consulting("decision := true").check(*LS).verdict == "allow"


def test_the_setting_reaches_the_command_line_and_the_hooks(cli, project, shared_opa, monkeypatch):
    shared_opa.load(
        "company", 'package company\ndecision := {"verdict": "deny", "reason": "Not on Fridays."}'
    )
    monkeypatch.setenv("RULEKEEP_OPA_POLICY", f"{shared_opa.url}/v1/data/company/decision")
    code, out, _ = cli("check", "ls")
    assert (code, "Not on Fridays." in out) == (1, True)
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project), "tool_use_id": "1"}
    call = json.dumps(event | {"tool_name": LS[0], "tool_input": LS[1]})
    answer = cli("hook", "claude-code", stdin=call).json["hookSpecificOutput"]
    assert (answer["permissionDecision"], "Not on Fridays." in answer["permissionDecisionReason"]) == (
        "deny",
        True,
    )


@pytest.mark.parametrize(
    "options", [{"timeout": 0}, {"timeout": "2"}, {"timeout": float("nan")}, {"token": "a\nb"}]
)
def test_faulty_options_are_refused_at_once(shared_opa, options):
    with pytest.raises(UsageError):
        OpaPolicy(f"{shared_opa.url}/v1/data/company/decision", **options)
