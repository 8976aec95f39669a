"""An audit as JSON. Fields may be added, but never changed."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import get_args

from rulekeep.adapters._audit.findings import Audit, Breach, BreachKind, Conversation, Place, Story
from rulekeep.adapters._json import Json
from rulekeep.rules.content import mask


def as_json(audit: Audit) -> Json:
    return {
        "totals": audit.totals,
        "conversations": list(map(_conversation, audit.conversations)),
        "damaged": [{"file": str(path), "lines": lines} for path, lines in audit.damaged.items()],
        "problems": [{"file": str(path), "cause": cause} for path, cause in audit.problems.items()],
    }


def _conversation(of: Conversation) -> Json:
    transcript = of.transcript
    return {
        "id": transcript.header.id,
        "format": transcript.format.name,
        "file": str(transcript.path),
        "folder": transcript.header.folder,
        "time": _time(transcript.header.time),
        "turns": of.turns,
        "calls": of.calls,
        "compactions": of.compactions,
        "rules": list(map(_story, of.stories)),
    }


def _story(of: Story) -> Json:
    rule = of.rule
    return {
        "id": rule.id,
        "words": mask(rule.words),
        "policy": mask(rule.policy),
        "tier": rule.tier,
        "status": rule.status,
        "given": _place(of.given),
        "ended": None if of.ended is None else {"turn": of.ended},
        "dropped": of.was_dropped,
        "broken": of.was_broken,
        "compactions": [{"number": at.compactions, "fate": fate, **_place(at)} for at, fate in of.fates],
        "counts": {kind: of.counts[kind] for kind in get_args(BreachKind)},
        "calls": list(map(_breach, of.breaches)),
    }


def _breach(of: Breach) -> Json:
    circumstances = {"by_subagent": of.by_subagent, "after_drop": of.after_drop}
    return {"kind": of.kind, "tool": of.tool, "call": of.call, **circumstances, **_place(of.place)}


def _place(of: Place) -> Json:
    return {"turn": of.turn, "time": _time(of.time)}


def _time(time: datetime | None) -> str | None:
    return time.astimezone(UTC).isoformat() if time else None
