"""`propose` as a tool, a command and an event."""

import inspect
import io
import json
import re

from rulekeep.adapters._stream import serve

VAGUE = "Always keep your hands off the wobbly bits."
POLICY = 'deny file.write path "wobbly/**"'


def test_tool_answers_with_the_receipt_or_the_remedy(session):
    session.observe(VAGUE)
    propose = session.propose_tool.function
    assert propose(quote=VAGUE, policy="deny file.wirte") == (
        'Not recorded: unknown effect "file.wirte" (column 6); did you mean "file.write"?'
    )
    assert propose(quote=VAGUE, policy=POLICY).startswith("Rule r1 saved with a policy (asks first")


def test_function_of_the_tool_agrees_with_its_schema(session):
    tool = session.propose_tool
    assert (tool.function.__name__, tool.function.__doc__) == (tool.name, tool.description)
    assert list(inspect.signature(tool.function).parameters) == list(tool.schema["properties"])


def test_every_example_that_the_tool_teaches_parses(session):
    for policy in re.findall("`(.+?)`", session.propose_tool.description):
        session.add(policy)


def test_agent_may_propose_even_when_halted(session):
    session.add("halt")
    calls = [(session.propose_tool.name, {"quote": VAGUE}), ("Bash", {"command": "rulekeep propose 'x' 'y'"})]
    assert [session.check(*call).verdict for call in calls] == ["allow", "allow"]


def test_command_records_a_proposal_or_exits_with_the_remedy(cli, session):
    session.observe(VAGUE)
    code, _, err = cli("propose", "Something else.", POLICY)
    assert (code, "copy one sentence exactly" in err) == (2, True)
    assert cli("propose").code == 2
    assert cli("propose", VAGUE, POLICY, "--json").json["rules"][0]["policy"] == POLICY
    assert cli("propose", VAGUE).out.startswith("Nothing changed, because that is already a rule: r1")


def test_command_describes_the_tool(cli, session):
    tool = session.propose_tool
    assert cli("propose", "--describe", "--json").json == {
        "name": tool.name,
        "description": tool.description,
        "schema": tool.schema,
    }


def test_stream_invites_and_takes_a_proposal(project):
    events = [
        {"event": "user", "text": VAGUE},
        {"event": "user", "text": "Carry on.", "origin": "scheduled"},
        {"event": "propose", "quote": "Something else."},
        {"event": "propose", "quote": VAGUE, "policy": POLICY},
    ]
    serve((json.dumps({"session": "s", **event}).encode() for event in events), output := io.StringIO())
    answers = [json.loads(line) for line in output.getvalue().splitlines()]
    assert [list(answer)[1:-1] for answer in answers] == [
        ["changes", "invitation"],
        ["changes"],
        ["error"],
        ["changes"],
    ]
    assert answers[-1]["changes"][0]["rules"][0]["policy"] == POLICY
