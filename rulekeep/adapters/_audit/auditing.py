"""Auditing the transcripts that were found."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rulekeep.adapters._audit.discovery import Found
from rulekeep.adapters._audit.findings import Audit, Conversation
from rulekeep.adapters._audit.replay import Replay
from rulekeep.adapters._audit.rows import Tally
from rulekeep.adapters._audit.steps import Began
from rulekeep.adapters._audit.transcripts import Transcript
from rulekeep.engine.causes import cause_of


def audit(found: Found, on_bytes: Callable[[int], None]) -> Audit:
    result = Audit(problems=dict(found.unreadable))
    reported: set[int] = set()
    for transcript in found.conversations:
        tally = Tally(on_bytes)
        try:
            result.conversations += (each for each in _replayed(transcript, tally, reported) if each.turns)
        except Exception as error:  # One transcript must not cost the report on all others.
            result.problems[transcript.path] = cause_of(error)
        if tally.damaged:
            result.damaged[transcript.path] = tally.damaged
        if tally.cut_short:
            result.problems[transcript.path] = "its JSON breaks off; what came before that was read"
    return result


def _replayed(transcript: Transcript, tally: Tally, reported: set[int]) -> Iterator[Conversation]:
    replay = Replay(transcript, reported)
    for step in transcript.steps(tally):
        if isinstance(step, Began):
            yield replay.finish()
            replay = Replay(transcript, reported)
        else:
            replay.take(step)
    yield replay.finish()
