"""The standing rules in an instruction file such as CLAUDE.md.

A chat turn of that shape would be set aside as a paste, so each point is read as a turn of its own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rulekeep.grammar.context import Context
from rulekeep.grammar.instructions.points import Point, points_in
from rulekeep.grammar.reader import read
from rulekeep.rules import policies as p
from rulekeep.rules.data import load_toml
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Draft, Moment, Span

__all__ = ["Instruction", "instructions_in"]

_CUES = load_toml(__package__, "leads.toml")
_STANDS_ALONE = re.compile(_CUES["stands_alone"], re.IGNORECASE | re.VERBOSE)
_LEADS = [(re.compile(lead["pattern"], re.IGNORECASE | re.VERBOSE), lead["reads"]) for lead in _CUES["lead"]]


@dataclass(frozen=True, slots=True)
class Instruction:
    line: int
    draft: Draft
    """With no policies if it cannot be enforced."""


def instructions_in(text: str, now: Moment) -> list[Instruction]:
    """In the file's order. A rule that the file repeats is listed once."""
    found: dict[object, Instruction] = {}
    for point in points_in(text):
        for draft in _drafts(point, now):
            found.setdefault(draft.policies or draft.words, Instruction(point.line, draft))
    return list(found.values())


def _drafts(point: Point, now: Moment) -> list[Draft]:
    """An item under a lead such as "Never" only says half of its rule."""
    readings = [] if _STANDS_ALONE.match(point.text) else list(_completions(point))
    if not readings:
        return list(_stated(point.text, now))
    words = (Span(text=f"{point.lead.rstrip(':')}: {point.text}"),)
    compiled = (draft for reading in readings for draft in _stated(reading, now) if draft.policies)
    return [next(compiled, Draft(spans=words)).but(spans=words)]


def _completions(point: Point) -> Iterator[str]:
    item = point.text[:1].lower() + point.text[1:] if point.text[1:2].islower() else point.text
    for pattern, readings in _LEADS:
        if lead := pattern.fullmatch(point.lead.strip(" :!.")):
            yield from (one.format(item=item.rstrip("."), **lead.groupdict()) for one in readings)
            return


def _stated(text: str, now: Moment) -> Iterator[Draft]:
    for directive in read(text, Context(now)).directives:
        if isinstance(directive, State) and directive.draft.tier != "remark":
            yield directive.draft.but(policies=_lasting_policies(directive.draft), sure=True)


def _lasting_policies(draft: Draft) -> tuple[p.Policy, ...]:
    """A file has no task, turn or go-ahead that could end a rule, and nobody confirms an unsure one later."""
    if not draft.scope.is_endless or any(isinstance(policy, p.Halt) for policy in draft.policies):
        return ()
    if draft.sure:
        return draft.policies
    gates = (policy for policy in draft.policies if isinstance(policy, p.Gate))
    return tuple(
        gate
        if isinstance(gate, p.ActionApproval)
        else p.ActionApproval(action=gate.action, unless=gate.unless)
        for gate in gates
    )
