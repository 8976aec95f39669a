import pytest

from rulekeep.adapters._hooks.resident_control import Place
from tests.adapters.more_hosts.real_agents import Vibe, installed
from tests.adapters.real_hosts.agents import SUBTASK
from tests.adapters.real_hosts.scripted_model import SUMMARY, Say, ScriptedModel, Use

pytestmark = pytest.mark.hosts
RULE, PUSH = "Never push to main.", "git push origin main"


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def unguarded(model, tmp_path):
    return Vibe(installed(), tmp_path, model)


@pytest.fixture
def vibe(unguarded):
    unguarded.rulekeep("install", "vibe")
    yield unguarded
    Place(unguarded.home / "rulekeep").stop()


def last_message(request):
    return request.body["messages"][-1]["content"]


def test_without_rulekeep_the_push_runs(unguarded):
    unguarded.tell(RULE, unguarded.shell(PUSH), Say("Done."))
    assert unguarded.has_pushed()


def test_rule_outlives_a_compaction_until_it_is_revoked(vibe, model):
    early, look, late = vibe.shell(PUSH), vibe.shell("echo one"), vibe.shell(PUSH)
    (bulk,) = vibe.filling()
    vibe.tell(f"Fix the bug. {RULE}", early, bulk, look, late, Say("Done."))
    assert SUMMARY in model.after(bulk).text
    assert [RULE in last_message(model.after(step)) for step in (early, look, late)] == [True] * 3
    assert not vibe.has_pushed()

    vibe.tell("You can push to main now.", vibe.shell(PUSH), Say("Done."))
    assert vibe.has_pushed()


def test_held_call_runs_after_a_yes_and_a_long_reply_is_written_again(vibe):
    wordy, question = Say("Many words " * 20), Say("May I push to main?")
    printed = vibe.tell(
        "Ask me before you push. Keep replies under 10 words.", vibe.shell(PUSH), wordy, question
    )
    assert (printed.strip(), vibe.has_pushed()) == (question.text, False)
    vibe.tell("yes", vibe.shell(PUSH), Say("Done."))
    assert vibe.has_pushed()


def test_subagent_is_bound_and_told(vibe, model):
    look, push = vibe.shell("echo one"), vibe.shell(PUSH)
    model.play(look, push, Say("Stopped."), when=lambda turn: turn.body["messages"][1]["content"] == SUBTASK)
    vibe.tell(RULE, *vibe.delegating(), Use("wait", {"timeout_ms": 100_000}, tokens=9000), Say("Done."))
    told = [last_message(turn) for turn in model.turns if turn.body["messages"][1]["content"] == SUBTASK]
    assert [RULE in message for message in told] == [False, True, True]
    assert not vibe.has_pushed()
