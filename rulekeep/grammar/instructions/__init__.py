"""The standing rules in an instruction file such as CLAUDE.md.

The file is cut into points, a point's plain orders are compiled, and the policies that are safe are kept.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from rulekeep.grammar.context import Context
from rulekeep.grammar.instructions.orders import Statement, statements_in
from rulekeep.grammar.instructions.points import is_for_some_files, points_in
from rulekeep.grammar.instructions.safe import safe_forms
from rulekeep.grammar.reader import read
from rulekeep.rules import policies as p
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Draft, Moment, Span

__all__ = ["Instruction", "instructions_in"]


@dataclass(frozen=True, slots=True)
class Instruction:
    line: int
    draft: Draft
    """With no policies if it cannot be enforced."""


def instructions_in(text: str, now: Moment) -> list[Instruction]:
    """In the file's order. A rule that the file repeats is listed once."""
    found: dict[object, Instruction] = {}
    partial = is_for_some_files(text)
    for point in points_in(text):
        for statement in statements_in(point):
            policies = dict.fromkeys(_policies(statement, now))
            kept = tuple(policy for policy in policies if not partial or _names_paths(policy))
            draft = Draft(spans=(Span(text=statement.words),), policies=kept)
            found.setdefault(kept or draft.words, Instruction(point.line, draft))
    return list(found.values())


def _policies(statement: Statement, now: Moment) -> Iterator[p.Policy]:
    for order in statement.orders:
        for compiled in _compiled(order, now):
            for policy in safe_forms(compiled, order, statement.offers):
                if statement.negotiable and isinstance(policy, p.ActionDeny | p.PathDeny):
                    yield p.ActionApproval(action=policy.action, unless=policy.unless)
                else:
                    yield policy


def _compiled(order: str, now: Moment) -> Iterator[p.Policy]:
    """A file has no task or go-ahead that could end a rule, and nobody confirms an unsure one later."""
    for directive in read(order, Context(now)).directives:
        if isinstance(directive, State) and directive.draft.sure and directive.draft.scope.is_endless:
            yield from directive.draft.policies


def _names_paths(policy: p.Policy) -> bool:
    return isinstance(policy, p.Gate) and bool(policy.action.values("path"))
