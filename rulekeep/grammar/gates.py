"""Build the policies that bind actions: denials, approvals, allow lists, limits and prerequisites."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from rulekeep.grammar.actions import Deed
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.vocabulary import CHANGING, RIVALS, WRAPPERS
from rulekeep.grammar.words import GLUE, Words, first, has, implied, meanings, without
from rulekeep.rules.effects import includes, related
from rulekeep.rules.policies import (
    Action,
    ActionApproval,
    Freshness,
    Limit,
    Period,
    Policy,
    Prerequisite,
    deny,
)

_CHECKS = ("test.run", "lint.run", "build.run", "format.run", "run")
"""Steps whose result an edit makes stale."""
_OPPOSITES = {"<=": ">", "<": ">="}


def denials(actions: Sequence[Action], unless: Sequence[Action] = ()) -> list[Policy]:
    return [deny(action, fitting(unless, action)) for action in actions]


def approvals(
    actions: Sequence[Action], unless: Sequence[Action] = (), *, requested: bool = False
) -> list[Policy]:
    return [
        ActionApproval(action=action, unless=fitting(unless, action), unless_requested=requested)
        for action in actions
    ]


def fitting(unless: Sequence[Action], action: Action) -> tuple[Action, ...]:
    """Those exceptions that take something, and not everything, out of the action."""
    return tuple(
        other
        for other in unless
        if related(other.effect, action.effect)
        and other != action
        and (other.where or other.bound or not includes(other.effect, action.effect))
    )


def exceptions(said: Utterance, deed: Deed, words: Words) -> list[Action]:
    """What "except <words>" takes out of a deed."""
    if not words:
        return []
    for attempt in ([deed.verb, *words] if deed.verb else words, words):
        found = said.deed(attempt)
        if unless := [other for action in deed.actions for other in fitting(found.actions, action)]:
            return list(dict.fromkeys(unless))
    return []


def allow_list(deed: Deed) -> list[Policy]:
    """ "Only X" forbids the rest of its kind."""
    allowed: dict[Action, list[Action]] = {}
    for action in deed.actions:
        medium = tuple(selector for selector in action.where if selector.fact == "medium")
        if action.effect != "run" and (len(action.where) > len(medium) or action.bound):
            allowed.setdefault(Action(effect=action.effect, where=medium), []).append(action)
    reading = [
        Action(effect=CHANGING[a.effect]) for a in deed.actions if a.effect in CHANGING and not a.where
    ]
    return [*(deny(kind, tuple(unless)) for kind, unless in allowed.items()), *denials(reading)]


def preferred_program(said: Utterance, words: Words) -> list[Policy]:
    """ "Use pnpm" forbids its rivals, or the one named; "use uv run" forbids going without."""
    chosen = meanings(words, "COMMAND")
    others = without(words, (*GLUE, "COMMAND", "EVERY"))
    if not chosen or any(word["VERB"] not in ("use", "run", "install", "read") and word["THING"] not in ("package", "command", "project", "file") for word in others):  # fmt: skip
        return []
    for wrapper, programs in WRAPPERS.items():
        if any(command.startswith(wrapper) for command in chosen):
            return [
                deny(Action.of("run", command=tuple(programs)), (Action.of("run", via=wrapper),), wrapper)
            ]
    rejected = said.deed(said.frame["rejected"][1:]).actions
    rivals = [rival for rival in RIVALS.get(chosen[0], ()) if rival not in chosen]
    actions = rejected or ((Action.of("run", command=tuple(rivals)),) if rivals else ())
    return [deny(action, instead=chosen[0]) for action in actions]


def limits(deed: Deed, words: Words, *, allowed: bool = False) -> list[Policy]:
    """A cap on how often or how much. With `allowed` the words say what may be done, else what may not."""
    comparison = _OPPOSITES.get(deed.comparison, "") if deed.comparison[:1] == "<" else deed.comparison
    if not comparison.startswith(">") or (allowed and deed.comparison[0] != "<"):
        return []
    period = _period(words)
    policies: list[Policy] = []
    for action in deed.actions:
        if action.bound and (period or has(words, "TOTAL")):
            unbound = action.model_copy(update={"bound": None})
            policies.append(
                Limit(action=unbound, most=int(action.bound.amount), total=True, per=period or "session")
            )
        elif action.bound and allowed:
            bound = action.bound.model_copy(update={"comparison": comparison})
            policies.append(deny(action.model_copy(update={"bound": bound})))
        elif not action.bound and deed.count is not None:
            most = max(deed.count - (comparison == ">="), 0)
            policies.append(Limit(action=action, most=most, per=period or "session"))
    return policies


def _period(words: Words) -> Period | None:
    spans = [word["SPAN"] for word in words if "THING" not in word] + [
        word["PERIOD"].replace("today", "day") for word in words
    ]
    return cast(
        "Period | None", next((span for span in spans if span in ("turn", "hour", "day", "session")), None)
    )


def prerequisites(said: Utterance, need: Words, actions: Sequence[Action] | None) -> list[Policy]:
    """Each step of `need` before each action, or before the reply if there are none."""
    if actions is None:
        return _rehearsal(said, need)
    if has(need, "I") or not need:
        return []
    steps = without(need, ("YOU", "IS", "MUST", "NOT"))
    needs = said.deed(steps) or said.deed([implied("VERB", "run"), *steps])
    return [
        Prerequisite(needs=step, before=before, freshness=_freshness(step, before))
        for step in (needs.actions if needs.sure else ())
        for before in actions or (None,)
        if step != before
        and step.effect not in ("change", "file.write", "file.create")
        and step != Action(effect="run")
    ]


def _freshness(step: Action, before: Action | None) -> Freshness:
    if before is None:
        return "each turn"
    if includes("file.write", before.effect) or before.effect == "change":
        return "each target" if step == Action(effect="file.read") else "once"
    if step.effect in _CHECKS:
        return "since last edit"
    return "once" if step.effect == "file.read" else "each turn"


def _rehearsal(said: Utterance, need: Words) -> list[Policy]:
    """ "Do a --dry-run first": the command last spoken of must run with the flag before it runs without."""
    flag = first(need, "FLAG")
    clauses = (need, *(other.core for other in said.earlier()))
    named = next((word for clause in clauses for word in clause if word.among(("COMMAND", "PATH"))), None)
    if flag is None or named is None:
        return []
    command = named["COMMAND"] or named["PATH"].rsplit("/", 1)[-1]
    if not command:
        return []
    needs = Action.of("run", command=f"{command} {flag['FLAG']}")
    return [Prerequisite(needs=needs, before=Action.of("run", command=command), freshness="once")]
