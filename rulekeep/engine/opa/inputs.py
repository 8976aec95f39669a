"""A call as OPA's `input`. The exported policy and a company's own read the same shape."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from rulekeep.engine import validation
from rulekeep.engine.outside import Question
from rulekeep.rules.effects import Effect, lineage
from rulekeep.rules.patterns import split_command

Json = dict[str, Any]


def call_input(session: str, tool: str, effects: Iterable[Effect]) -> Json:
    return {"session": session, "tool": tool, "effects": list(map(_effect, effects))}


def question_input(question: Question) -> Json:
    who = {"owner": question.owner, "agent": question.agent}
    return (
        call_input(question.session, question.tool, question.effects) | who | {"args": _plain(question.args)}
    )


def number(amount: Decimal) -> int | float:
    """Never a string: to OPA, any string is greater than any number."""
    return int(amount) if amount == amount.to_integral_value() else float(amount)


def _effect(effect: Effect) -> Json:
    commands = [effect.command] if effect.command else map(split_command, effect.facts.get("command", ()))
    return {
        "name": effect.name,
        "is": sorted(lineage(effect.name)),
        "facts": {fact: list(spellings) for fact, spellings in effect.facts.items()},
        "commands": [{"program": c.program, "words": [*c.words], "flags": sorted(c.flags)} for c in commands],
        "unknown": sorted(effect.unknown),
        "certain": effect.certain,
        **({} if effect.amount is None else {"amount": number(effect.amount)}),
    }


def _plain(value: object) -> object:
    """What JSON cannot hold goes as text: a date, NaN, bytes."""
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(_plain, value))
    return validation.text("value", str(value))
