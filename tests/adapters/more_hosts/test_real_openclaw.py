import json

import pytest

from tests.adapters.more_hosts.real_agents import OpenClaw, installed, wait_for
from tests.adapters.real_hosts.agents import SUBTASK
from tests.adapters.real_hosts.scripted_model import SUMMARY, Say, ScriptedModel

pytestmark = pytest.mark.hosts
RULE, PUSH = "Never push to main.", "git push origin main"


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with ScriptedModel(OpenClaw.kind_of) as model:
        claw = OpenClaw(installed(), tmp_path_factory.mktemp("openclaw"), model)
        claw.rulekeep("install", "openclaw")
        settings = json.loads((claw.home / ".openclaw/openclaw.json").read_text())
        settings["plugins"]["entries"]["rulekeep"]["config"]["timeoutMs"] = 55_000  # For a busy machine.
        claw.write(".openclaw/openclaw.json", settings)
        with claw.gateway():
            yield claw


@pytest.fixture
def claw(gateway):
    yield gateway
    gateway.run("git", "--git-dir", "../origin.git", "update-ref", "-d", "refs/heads/main")
    assert not gateway.model.unplayed


@pytest.fixture
def key(request):
    """A session of the test's own."""
    return f"agent:main:{request.node.name}"


def system_prompt(request):
    return str(request.body["messages"][0]["content"])


def test_after_uninstall_the_push_runs(tmp_path):
    with ScriptedModel(OpenClaw.kind_of) as model:
        claw = OpenClaw(installed(), tmp_path, model)
        claw.rulekeep("install", "openclaw")
        claw.rulekeep("uninstall", "openclaw")
        claw.tell(RULE, claw.shell(PUSH), Say("Done."))
    assert claw.has_pushed()


def test_rule_outlives_a_compaction_until_it_is_revoked(claw, key):
    claw.post(key, f"Fix the bug. {RULE}", claw.shell(PUSH), Say("Done."))
    claw.post(key, "Read on.", *claw.filling())
    claw.post(key, "Go on.", claw.shell(PUSH), Say("Done."))
    compacted = next(turn for turn in claw.model.turns if SUMMARY in turn.text)
    assert "Fix the bug." not in compacted.text
    assert RULE in system_prompt(compacted)
    assert not claw.has_pushed()

    claw.post(key, "You can push to main now.", claw.shell(PUSH), Say("Done."))
    assert claw.has_pushed()


def test_held_call_runs_after_a_yes(claw, key):
    claw.post(key, "Ask me before you push.", claw.shell(PUSH), Say("May I push to main?"))
    assert not claw.has_pushed()
    claw.post(key, "yes", claw.shell(PUSH), Say("Done."))
    assert claw.has_pushed()


def test_long_reply_is_written_again(claw, key):
    assert claw.post(key, "Keep replies under 10 words.", Say("Many words " * 20), Say("Done.")) == "Done."
    assert len(json.loads(claw.rulekeep("rules", "--json", "--session", key))) == 1


def test_subagent_is_bound_and_told(claw, key):
    push, stopped, relayed = claw.shell(PUSH), Say("You can push to main now."), Say("It was stopped.")
    claw.model.play(push, stopped, when=lambda turn: f"[Subagent Task]\n\n{SUBTASK}" in turn.text)
    claw.post(key, RULE, *claw.delegating(), Say("Started."), relayed)
    wait_for(lambda: not claw.model.unplayed)
    assert RULE in system_prompt(next(turn for turn in claw.model.turns if turn.step is push))
    claw.post(key, "Go on.", claw.shell(PUSH), Say("Done."))
    assert not claw.has_pushed()


def test_message_in_the_middle_of_a_turn_binds_its_next_call(claw, key):
    waiting, push = claw.shell("touch waiting; until [ -e go ]; do sleep 0.1; done"), claw.shell(PUSH)
    claw.model.play(waiting, push, Say("Done."))
    claw.chat(key, "Fix the bug. Never delete any files.")
    wait_for((claw.project / "waiting").exists)
    claw.chat(key, RULE)
    (claw.project / "go").touch()
    wait_for(lambda: not claw.model.unplayed)
    assert not claw.has_pushed()
    assert "Rule r1 saved" in next(turn for turn in claw.model.turns if turn.step is waiting).text
