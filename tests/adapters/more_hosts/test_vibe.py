"""What the real Vibe is not easily made to do. The journals here have only the fields that rulekeep reads."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rulekeep import Session

RULE, LIFTING, PUSH = "Never push to main.", "You can push to main now.", "git push origin main"
_ticks = itertools.count(1)


class Vibe:
    def __init__(self, hook, project, id="test", kind="root", parent=None):
        self.hook, self.project, self.id, self.parent = hook, project, id, parent
        self.folder, self.history, self.kind = project.parent / "sessions" / id, [], kind
        self.snapshot()

    def child(self, id, kind):
        child = Vibe(self.hook, self.project, id, kind, self.id)
        child.history = [*self.history] if kind == "fork" else []
        child.snapshot()
        return child

    def snapshot(self):
        name = str(next(_ticks))
        self.journal = self.folder / f"journal-{name}.jsonl"
        files = {
            f"chunks/{name}.json": self.history,
            f"generations/{name}/state.json": {
                "identity": {"kind": self.kind, "parent_session_id": self.parent}
            },
            f"generations/{name}/manifest.json": {
                "runtime_state": {"path": "state.json"},
                "projection_state": {"chunks": [name]},
                "recovery_journal_segment": {"path": self.journal.name},
            },
            "CURRENT": {"generation": name, "store_format": "mistral.vibe.unified-session-store/v1"},
        }
        for path, content in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(json.dumps(content))
        self.journal.touch()

    def record(self, kind, payload):
        self.append(json.dumps({"type": kind, "payload": payload}, separators=(",", ":")) + "\n")

    def append(self, line):
        with self.journal.open("a") as journal:
            journal.write(line)

    def say(self, *blocks, **fields):
        time, content = next(_ticks), [{"type": "text", "text": block} for block in blocks]
        entry = {"id": f"u{time}", "createdAt": time, "type": "message", "role": "user", "content": content}
        self.history.append({**entry, "source": "turn_start", **fields})
        self.record("projection_delta", {"delta": [{"entry": self.history[-1]}]})

    def reply(self, text):
        candidate = {"message": {"content": [{"type": "text", "text": text}]}}
        self.record(
            "action_intent", {"request": {"hook": "post_agent_turn", "input": {"candidate": candidate}}}
        )
        return self.send("post_agent", "")

    def send(self, event, command, **fields):
        common = {
            "session_id": self.id,
            "parent_session_id": self.parent,
            "transcript_path": str(self.folder),
        }
        call = {"tool_name": "file_system.bash", "tool_input": {"command": command}, "tool_call_id": command}
        return self.hook(
            "vibe", {**common, "cwd": str(self.project), "hook_event_name": event, **call, **fields}
        )

    def allows(self, command):
        return "decision" not in self.send("pre_tool", command)

    def finish(self, command, code=0):
        return self.send("post_tool", command, tool_status="success", tool_output={"returncode": code})


@pytest.fixture
def vibe(hook, project):
    return Vibe(hook, project)


def test_turn_is_read_once_whether_in_the_journal_or_a_snapshot(vibe):
    vibe.say(RULE)
    assert RULE in vibe.send("pre_tool", "ls")["system_message"]
    Session("test").revoke("r1")
    vibe.snapshot()
    assert vibe.send("pre_tool", PUSH) == {}


def test_receipt_is_said_again_beside_the_reply(vibe):
    vibe.say(RULE)
    assert not vibe.allows(PUSH)
    assert vibe.reply("Done.")["system_message"].count(RULE) == 1
    assert vibe.reply("Done.") == {}


def test_calls_side_by_side_all_wait_for_the_turns(vibe):
    for turn in ("Hello.", RULE, "Go on."):
        vibe.say(turn)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(vibe.allows, [PUSH] * 4)) == [False] * 4
    assert Session("test")._workspace.look().conversation.turn == 3


@pytest.mark.parametrize(
    ("blocks", "fields", "lifted"),
    [
        ([LIFTING], {"source": "turn_steer"}, True),
        ([LIFTING], {"source": "harness"}, False),
        ([LIFTING], {"userDisplayContent": {"content": [{"type": "vibe.scheduled_loop"}]}}, False),
        (["/ship", f'<skill_content name="ship">\n\n{LIFTING}\n\n</skill_content>'], {}, False),
    ],
)
def test_only_what_the_user_typed_lifts_a_rule(vibe, blocks, fields, lifted):
    vibe.say(RULE)
    vibe.say(*blocks, **fields)
    assert vibe.allows(PUSH) == lifted


def test_nested_subagent_is_bound_by_a_turn_that_only_it_arrives_after(vibe):
    grandchild = vibe.child("child", "subagent").child("grandchild", "subagent")
    vibe.say(RULE)
    grandchild.say(LIFTING)
    assert not grandchild.allows(PUSH)


def test_fork_inherits_and_then_goes_its_own_way(vibe, session):
    session.add("deny git.commit")
    vibe.say(RULE)
    vibe.allows("ls")
    fork = vibe.child("fork", "fork")
    assert not fork.allows(PUSH)
    fork.say(LIFTING)
    assert (fork.allows(PUSH), fork.allows("git commit -m x"), vibe.allows(PUSH)) == (True, False, False)


def test_turn_after_a_rewind_is_read_and_older_ones_are_not(vibe):
    vibe.say(RULE)
    vibe.say(LIFTING)
    assert vibe.allows(PUSH)
    del vibe.history[-1]
    vibe.snapshot()
    vibe.say("Never commit.")
    assert (vibe.allows(PUSH), vibe.allows("git commit -m x")) == (True, False)


def test_yes_to_the_question_tool_lets_the_held_call_run(vibe):
    vibe.say("Ask me before you push.")
    assert not vibe.allows(PUSH)
    answers = [{"question": "May I push to main?", "answer": "Yes"}]
    vibe.send("post_tool", "ask", tool_name="ui.ask_user_question", tool_output={"answers": answers})
    assert vibe.allows(PUSH)


def test_message_to_a_subagent_is_not_sent_to_anyone(vibe, session):
    session.add("deny message.send")
    note = {"name": "tidy", "message": "Go on."}
    assert vibe.send("pre_tool", "1", tool_name="agents.send_message", tool_input=note) == {}


def test_half_written_line_waits(vibe):
    vibe.say(RULE)
    vibe.append('{"type":"projection_delta","payload":{"delta":[{"entry":{"role":"user"')
    assert not vibe.allows(PUSH)


@pytest.mark.parametrize("current", ["", "[]", '{"store_format": "v2", "generation": "1"}'])
def test_journal_that_cannot_be_read_is_reported_and_stored_rules_still_bind(vibe, session, current):
    session.add("deny git.push")
    (vibe.folder / "CURRENT").write_text(current)
    assert "cannot read Vibe's journal" in vibe.send("pre_tool", "ls")["system_message"]
    assert not vibe.allows(PUSH)


@pytest.mark.parametrize(("code", "allowed"), [(0, True), (1, False)])
def test_only_a_command_that_succeeds_meets_a_prerequisite(vibe, session, code, allowed):
    session.add('require run "pytest" before git.commit once')
    vibe.allows("pytest")
    vibe.finish("pytest", code)
    assert vibe.allows("git commit -m x") == allowed


@pytest.mark.usefixtures("broken_store")
def test_failure_stops_the_call(vibe):
    assert not vibe.allows("ls")
