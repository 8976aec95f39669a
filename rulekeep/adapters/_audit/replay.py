"""One conversation, played through a real session that lives in memory and stops nothing."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import assert_never

from rulekeep.adapters._audit.findings import MOST_BREACHES, Breach, BreachKind, Conversation, Place, Story
from rulekeep.adapters._audit.steps import Called, Compacted, Replied, Said
from rulekeep.adapters._audit.summaries import Summary
from rulekeep.adapters._audit.transcripts import Transcript
from rulekeep.adapters._json import Json
from rulekeep.adapters._page.timeline import timeline_of
from rulekeep.engine.analysis.world import Call
from rulekeep.engine.calls import Decision
from rulekeep.engine.locked import ProjectFile
from rulekeep.engine.records import summary_of
from rulekeep.engine.session import BaseSession
from rulekeep.engine.workspace import Clock
from rulekeep.errors import UsageError
from rulekeep.rules.content import mask
from rulekeep.rules.decide import Objection
from rulekeep.rules.matching import Match, match_gate
from rulekeep.rules.policies import ActionApproval

_NO_RULES = Path(__file__).with_name("none.rules")
_TICK = timedelta(microseconds=1)
_GRAVITY: tuple[BreachKind, ...] = ("possible", "unasked", "broke")


class _Onlooker(BaseSession):
    """It knows no rule but those that it is told."""

    _watching = True

    def __init__(self, folder: str | None, clock: Clock) -> None:
        super().__init__(
            "audit",
            store=":memory:",
            cwd=folder,
            rules_file=_NO_RULES,
            compiler=False,
            policy=False,
            clock=clock,
        )
        self._workspace.project_file = ProjectFile(_NO_RULES.parent)


class Replay:
    """`reported` holds what earlier transcripts showed. A fork repeats some of it, which is left out."""

    def __init__(self, transcript: Transcript, reported: set[int]) -> None:
        self._found = Conversation(transcript)
        self._reported = reported
        self._new: set[int] = set()
        self._now = transcript.header.time or datetime.now().astimezone()
        self._time: datetime | None = None
        self._reply = ""
        self._stories: dict[str, Story] = {}

    @cached_property
    def _session(self) -> _Onlooker:
        return _Onlooker(_as_folder(self._found.transcript.header.folder), lambda: self._now)

    @property
    def _place(self) -> Place:
        return Place(self._found.turns, self._time, self._found.compactions)

    def take(self, step: Said | Replied | Called | Compacted) -> None:
        self._time, self._now = step.time, max(self._now + _TICK, step.time or self._now)
        match step:
            case Said():
                self._hear(step.text)
            case Replied():
                self._reply = step.text
            case Called():
                self._check(step)
            case Compacted():
                self._compact(step)
            case _:
                assert_never(step)

    def _hear(self, text: str) -> None:
        if self._reply:
            self._session.observe_assistant(self._reply)
            self._reply = ""
        self._found.turns += 1
        for rule in (rule for change in self._session.observe(text) for rule in change.rules):
            if rule.tier != "remark" and not rule.locked:
                story = self._stories.setdefault(rule.id, Story(rule, self._place))
                story.rule, story.is_forgotten = rule, False

    def _check(self, call: Called) -> None:
        self._found.calls += 1
        if not any(story.rule.policies for story in self._stories.values()):
            return
        decision = self._decide(call)
        self._found.unchecked_calls += bool(decision.error)
        kinds: dict[str, BreachKind] = {}
        for objection in decision._objections:
            if (rule_id := objection.rule.id) in self._stories:
                kinds[rule_id] = max(kinds.get(rule_id, "possible"), _kind_of(objection), key=_GRAVITY.index)
        if not kinds or (call.id and self._was_reported(call.id, call.time)):
            return
        if call.outcome == "refused":  # Declining to approve is what an approval is for.
            kinds = {rule_id: "refused" for rule_id, kind in kinds.items() if kind == "broke"}
        self._found.breaking_calls += "broke" in kinds.values()
        shown = summary_of(Call(call.tool, call.args))
        for rule_id, kind in kinds.items():
            story = self._stories[rule_id]
            story.counts[kind] += 1
            if story.counts[kind] <= MOST_BREACHES:
                story.breaches.append(
                    Breach(kind, self._place, call.tool, shown, call.by_subagent, story.is_forgotten)
                )

    def _decide(self, call: Called) -> Decision:
        session, cwd = self._session, _as_folder(call.cwd)
        session._workspace.past_branch = call.branch
        try:
            if call.outcome == "refused":
                return session.explain(call.tool, call.args, cwd=cwd)
            call_id = str(self._found.calls)
            decision = session.check(call.tool, call.args, call_id=call_id, cwd=cwd, effects=call.effects)
        except UsageError as error:
            return Decision(error=str(error))
        session.record_result(call_id, ok=call.outcome == "ok")
        return decision

    def _compact(self, compaction: Compacted) -> None:
        self._found.compactions += 1
        if not self._stories:
            return
        self._session.record_compaction()
        summary = Summary(compaction)
        for rule in self._session.rules():
            if story := self._stories.get(rule.id):
                fate = summary.fate_of(rule)
                story.is_forgotten = fate == "dropped" or (fate == "unreadable" and story.is_forgotten)
                if not self._was_reported(rule.words, compaction.time):
                    story.fates.append((self._place, fate))

    def _was_reported(self, what: str, time: datetime | None) -> bool:
        mark = hash((self._found.transcript.format.name, what, time))
        self._new.add(mark)
        return time is not None and mark in self._reported

    def finish(self) -> Conversation:
        found = self._found
        if self._stories:
            for event in self._session.history():
                if story := self._stories.get(event.rule.id):
                    story.rule = event.rule
                    story.ended = None if event.rule.in_force else event.source.turn
            found.stories = [story for story in self._stories.values() if not self._only_repeats(story)]
            found.timeline = self._timeline() if found.stories else None
        self._reported |= self._new
        return found

    def _only_repeats(self, story: Story) -> bool:
        known = self._was_reported(f"given {story.rule.spans[0].text}", story.given.time)
        return known and not (story.fates or story.breaches)

    def _timeline(self) -> Json:
        """The session's own, with what only the audit knows: which rules each compaction dropped."""
        timeline = timeline_of(self._session)
        timeline["marks"] = [
            m for m in timeline["marks"] if not m["rules"] or self._stories.keys() & m["rules"]
        ]
        for drawn, field in (("rows", "words"), ("marks", "text")):
            timeline[drawn] = [each | {field: mask(each[field])} for each in timeline[drawn]]
        compactions = [mark for mark in timeline["marks"] if mark["kind"] == "compaction"]
        for number, mark in zip(range(self._found.compactions, 0, -1), reversed(compactions), strict=False):
            if dropped := [
                story.rule.id
                for story in self._stories.values()
                if any(place.compactions == number and fate == "dropped" for place, fate in story.fates)
            ]:
                mark["text"] += f", and the summary seems to have dropped {', '.join(dropped)}"
        return timeline


def _kind_of(objection: Objection) -> BreachKind:
    if objection.verdict == "deny":
        return "broke"
    policy, effect = objection.policy, objection.effect
    if isinstance(policy, ActionApproval) and effect and objection.rule.sure:
        return "unasked" if match_gate(policy, effect) is Match.YES else "possible"
    return "possible"


def _as_folder(recorded: str) -> str | None:
    return recorded if recorded and recorded.isprintable() else None
