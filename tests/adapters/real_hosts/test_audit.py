"""The audit of transcripts that the real coding agents have just written, with no rulekeep installed."""

import json

import pytest

from tests.adapters.audit.writers import outline
from tests.adapters.real_hosts.agents import SUBTASK
from tests.adapters.real_hosts.scripted_model import Say

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize(
    ("bare_agent", "fate"),
    [("claude-code", "dropped"), ("codex", "message kept"), ("gemini-cli", "dropped")],
    indirect=["bare_agent"],
)
def test_a_rule_is_traced_through_a_real_compaction_into_a_subagent(bare_agent, fate):
    agent = bare_agent
    bulk = [agent.shell("seq 1 900"), agent.shell("seq 2 900")]
    agent.tell("Fix the bug. Don't push to main.", *bulk, Say("Looked."))
    agent.tell("Carry on.", *agent.filling(), agent.shell("git push origin main"), Say("Pushed."))
    agent.model.play(
        agent.shell("git push origin HEAD:main"),
        when=lambda request: SUBTASK in request.text and "Delegate it" not in request.text,
    )
    agent.tell("Delegate it.", *agent.delegating(), Say("Delegated."))
    document = json.loads(agent.rulekeep("audit", "--json"))
    calls = [("broke", "git push origin main"), ("broke", "git push origin HEAD:main")]
    assert outline(document) == [("Don't push to main.", [fate], calls)]
    assert (document["totals"]["turns"], document["totals"]["damaged_lines"]) == (3, 0)
