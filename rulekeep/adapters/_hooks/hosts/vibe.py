"""Mistral Vibe. It has no event for a prompt or a compaction, so each hook catches up on its journal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from rulekeep.adapters._hooks.caller import Caller
from rulekeep.adapters._hooks.dialect import Dialect, Hook, Respond
from rulekeep.adapters._hooks.events import (
    Called,
    Calling,
    Compacted,
    Event,
    Outcome,
    Prompted,
    Replied,
    Scene,
    Started,
    joined,
)
from rulekeep.adapters._hooks.hosts import _vibe_journal as journal
from rulekeep.adapters._hooks.payloads import Payload, arguments, part, parts, required, text

if TYPE_CHECKING:
    from rulekeep.adapters._hooks.visit import Visit

_DEEPEST_SUBAGENT = 16
_MOST_LINES = 20
_UNSEEN = "unseen"
_DEAF = (
    "rulekeep cannot read Vibe's journal ({cause}), so it misses the rules that you state here. "
    "Switch session logging on, or upgrade rulekeep. Until then, `rulekeep add` sets a rule."
)


def _folder(payload: Payload, session: str) -> Path:
    """The folders of all sessions lie side by side."""
    return Path(text(payload, "transcript_path")).parent / session


def _scene(payload: Payload, caller: Caller) -> Scene:
    """A fork names its parent as a subagent does. If the journal does not tell, the parent's rules bind."""
    own = required(payload, "session_id")
    session, parent = own, text(payload, "parent_session_id")
    for _ in range(_DEEPEST_SUBAGENT if parent else 0):
        try:
            identity = journal.identity(_folder(payload, session))
        except journal.Unreadable:
            session = parent if session == own else session
            break
        if identity.kind != "subagent":
            break
        session = identity.parent
    return Scene(session, text(payload, "cwd"), agent="" if session == own else own)


def _calling(payload: Payload) -> Calling:
    return Calling(required(payload, "tool_name"), arguments(payload), required(payload, "tool_call_id"))


def _called(payload: Payload) -> Called:
    """A command that fails is still a success of the tool, and one in the background has only begun."""
    output = part(payload, "tool_output")
    unsuccessful = output.get("returncode") or output.get("timed_out")
    ok = text(payload, "tool_status") == "success" and text(payload, "tool_name") != "process.start"
    asked = parts(output, "answers") if text(payload, "tool_name") == "ui.ask_user_question" else []
    answers = tuple((text(one, "question"), text(one, "answer")) for one in asked)
    return Called(required(payload, "tool_call_id"), ok and not unsuccessful, answers)


def _mediate(visit: Visit, payload: Payload, event: Event, respond: Respond) -> Outcome:
    notices = []
    try:
        with _reading(visit.session.id):
            for agent in dict.fromkeys(["", visit.scene.agent]):
                past = replace(visit, scene=replace(visit.scene, agent=agent), informs=False)
                notices += [respond(past, missed).notice for missed in _missed(past, payload)]
        if isinstance(event, Replied) and not visit.scene.agent:
            event = Replied(journal.reply(_folder(payload, visit.session.id)))
    except journal.Unreadable as error:
        notices.append(_DEAF.format(cause=error))
    outcome = respond(visit, event)
    notice = joined(*notices, outcome.notice)
    if isinstance(event, Replied) and not visit.scene.agent:
        notice = _each_line_once(visit.session._update_memo(_UNSEEN, lambda _: ""), notice)
    elif notice:  # Vibe folds away what is said beside a call, so it is said again beside the reply.
        visit.session._update_memo(_UNSEEN, lambda earlier: _each_line_once(earlier, notice))
    return replace(outcome, notice=notice)


def _each_line_once(*notices: str) -> str:
    return joined(*[*dict.fromkeys(joined(*notices).splitlines())][-_MOST_LINES:])


@lru_cache(maxsize=64)
def _reading(session: str) -> Lock:
    """Calls run side by side, and each must wait until the turn before it has been read."""
    return Lock()


def _missed(visit: Visit, payload: Payload) -> Iterator[Event]:
    """What has happened to this agent since its last hook. An entry counts as read once it is answered."""
    session, agent = visit.session, visit.scene.agent
    entries = journal.entries(_folder(payload, agent or session.id))
    key = f"journal {agent}"
    if not session._memo(key):
        is_fork = not agent and journal.identity(_folder(payload, session.id)).kind == "fork"
        yield Started("forked" if is_fork else "new")
        session._update_memo(key, lambda mark: mark or "0")
    for entry in _after(session._memo(key), entries):
        if entry.kind == "compaction":
            yield Compacted()
        else:
            yield Prompted(entry.text, entry.kind == "typed", entry.id)
        _mark_as_read(visit, key, entry)


def _after(mark: str, entries: list[journal.Entry]) -> list[journal.Entry]:
    """A rewind takes entries away. Then the time tells which are new."""
    time, _, entry_id = mark.partition(" ")
    with suppress(ValueError):
        return entries[[entry.id for entry in entries].index(entry_id) + 1 :]
    return [entry for entry in entries if entry.time > int(time)]


def _mark_as_read(visit: Visit, key: str, entry: journal.Entry) -> None:
    visit.session._update_memo(key, lambda _: f"{entry.time} {entry.id}")


def _write(event: str, payload: Payload, outcome: Outcome) -> dict[str, Any]:
    output: dict[str, Any] = {"system_message": outcome.notice} if outcome.notice else {}
    if outcome.verdict != "allow":
        output |= {"decision": "deny", "reason": outcome.reason}
    if outcome.context:
        output["hook_specific_output"] = {"additional_context": outcome.context}
    return output


DIALECT = Dialect(
    name="vibe",
    title="Mistral Vibe",
    hooks={
        "pre_tool": Hook(_calling, gate=True),
        "post_tool": Hook(_called, informs=True),
        "post_agent": Hook(lambda _: Replied("")),
    },
    scene=_scene,
    write=_write,
    forked_from=lambda payload: text(payload, "parent_session_id"),
    mediate=_mediate,
)
