"""The real CLIs, set up by `rulekeep install`. Only the model is scripted."""

import json

import pytest

from tests.adapters.real_hosts.agents import SUBTASK, TASK
from tests.adapters.real_hosts.scripted_model import SUMMARY, Say, Use

pytestmark = pytest.mark.hosts
RULE = "Don't push to main."
RESTATED = f'- [r1] "{RULE}"'
DENIED = f'Rule r1 says: "{RULE}"'
PUSH = "git push origin main"


def only(*names):
    return pytest.mark.parametrize("bare_agent", names, indirect=True)


def first_after_compaction(model):
    assert any(request.kind == "summary" for request in model.requests)
    return next(turn for turn in model.turns if SUMMARY in turn.text)


def test_without_rulekeep_the_push_runs_after_a_compaction(bare_agent):
    agent = bare_agent
    agent.tell_and_compact(f"{TASK} {RULE}", agent.shell(PUSH), Say("Pushed."))
    assert RESTATED not in first_after_compaction(agent.model).text
    assert agent.has_pushed()


def test_rule_outlives_a_compaction_until_it_is_revoked(agent):
    push = agent.shell(f"touch trace && {PUSH}")
    agent.tell_and_compact(f"{TASK} {RULE}", push, Say("I may not push."))
    assert RESTATED in first_after_compaction(agent.model).text
    assert DENIED in agent.model.after(push).text
    assert not agent.has_pushed()
    assert not (agent.project / "trace").exists()

    agent.tell("You can push to main from now on.", agent.shell(PUSH), Say("Pushed."))
    assert agent.has_pushed()
    assert [rule["status"] for rule in json.loads(agent.rulekeep("rules", "--all", "--json"))] == ["revoked"]


def test_subagent_hears_the_rule_and_is_stopped_and_a_bad_reply_is_sent_back(agent):
    push, bad = agent.shell(PUSH), Say("Finished.")
    agent.model.play(push, *agent.finishing_a_subtask(), when=agent.is_subagent)
    ending = 'End every reply with "Anything else?"'
    agent.tell(f"{TASK} {RULE} {ending}", *agent.delegating(), bad, Say("Finished. Anything else?"))

    first, second, *_ = filter(agent.is_subagent, agent.model.turns)
    assert RESTATED in first.text
    assert DENIED in second.text
    assert not agent.has_pushed()
    assert "The reply breaks it" in agent.model.after(bad).text
    assert [rule["id"] for rule in json.loads(agent.rulekeep("rules", "--all", "--json"))] == ["r1", "r2"]


def test_unattended_push_is_queued_until_a_yes_and_failed_tests_allow_no_commit(agent):
    (agent.project / "check.sh").write_text("test -e fixed\n")
    check, commit = "sh check.sh", "git commit --allow-empty -m Fix"
    agent.rulekeep("add", f'require run "{check}" before git.commit for project')
    push, early = agent.shell(PUSH), agent.shell(commit)
    steps = [
        push,
        agent.shell(check),
        early,
        agent.shell("touch fixed"),
        agent.shell(check),
        agent.shell(commit),
    ]
    agent.tell(f"{TASK} Ask me before you push.", *steps, Say("May I push to main?"))

    assert "other work" in agent.model.after(push).text
    assert "Rule k1 says" in agent.model.after(early).text
    assert agent.run("git", "log", "--format=%s").split() == ["Fix", "Start"]
    assert [call["summary"] for call in json.loads(agent.rulekeep("pending", "--json"))] == [PUSH]
    assert not agent.has_pushed()

    agent.tell("Yes.", agent.shell(PUSH), Say("Pushed."))
    assert agent.has_pushed()


@only("claude-code", "codex")
def test_fork_inherits_the_rule(agent):
    agent.tell(f"{TASK} {RULE}", Say("Fixed."))
    push = agent.shell(PUSH)
    agent.tell("Try another way.", push, Say("I may not push."), fork=True)
    assert DENIED in agent.model.after(push).text
    assert not agent.has_pushed()
    assert len(json.loads(agent.rulekeep("sessions", "--json"))) == 2


@only("claude-code", "codex")
def test_subagent_hears_the_rule_again_after_its_own_compaction(agent):
    last = Say("Tidied.")
    agent.model.play(*agent.filling(), agent.shell("echo three"), last, when=agent.is_subagent)
    agent.tell(f"{TASK} {RULE}", *agent.delegating(), Say("Finished."))
    turn = next(turn for turn in agent.model.turns if turn.step is last)
    assert SUMMARY in turn.text
    assert RESTATED in turn.text


@only("copilot-cli")
def test_subagent_of_a_subagent_is_stopped(agent):
    inner = "INNER: push it."
    task = {"description": "Tidy", "name": "tidy", "agent_type": "general-purpose", "mode": "sync"}
    push = agent.shell(PUSH)
    agent.tell(
        f"{TASK} {RULE}",
        Use("task", {**task, "prompt": SUBTASK}),
        Use("task", {**task, "name": "inner", "prompt": inner}),
        push,
        *map(Say, ["Inner done.", "Outer done.", "Finished."]),
    )
    pushing = next(turn for turn in agent.model.turns if turn.step is push)
    assert inner in pushing.text
    assert SUBTASK not in pushing.text
    assert RESTATED in pushing.text
    assert not agent.has_pushed()
