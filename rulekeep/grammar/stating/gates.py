"""Build the policies that bind actions: denials, approvals, holds, allow lists and limits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.deeds.vocabulary import CHANGING, RIVALS, WRAPPERS
from rulekeep.grammar.stating.offers import left_open, narrowed
from rulekeep.grammar.syntax.words import GLUE, Word, Words, has, implied, meanings, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.effects import includes, related
from rulekeep.rules.policies import Action, ActionApproval, Halt, Limit, Period, Policy, deny

ALL_WORK = (Action(effect="change"), Action(effect="file.write"))

_EXCEEDING = {"<=": ">", "<": ">="}
_PERIODS = {"turn": "turn", "hour": "hour", "day": "day", "today": "day", "session": "session"}
_USING = ("use", "run", "install", "read")
_USED_FOR = ("package", "command", "project", "file")


@dataclass(frozen=True, slots=True)
class Statement:
    """What one clause compiles to."""

    policies: Sequence[Policy] = ()
    sure: bool = True
    hold: bool = False
    """Whether the user's go-ahead ends it."""
    condition: str = ""
    antecedent: Word | None = None
    """A word of an earlier clause that it needs to make sense."""

    def __bool__(self) -> bool:
        return bool(self.policies)


def denials(actions: Sequence[Action], unless: Sequence[Action] = ()) -> list[Policy]:
    return [deny(action, fitting(unless, action)) for action in actions]


def approvals(
    actions: Sequence[Action], unless: Sequence[Action] = (), *, requested: bool = False
) -> list[Policy]:
    return [
        ActionApproval(action=action, unless=fitting(unless, action), unless_requested=requested)
        for action in actions
    ]


def hold_on(actions: Sequence[Action], unless: Sequence[Action] = ()) -> Statement:
    """Work as a whole is denied until the go-ahead. A single action asks, so that one yes can free it."""
    if actions[0] in (Action(effect="run"), Action(effect="tool")):
        return Statement([Halt()], hold=True)
    if actions[0] in ALL_WORK or actions[0].names_files:
        return Statement(denials(actions, unless), hold=True)
    return Statement(approvals(actions, unless, requested=True), hold=True)


def is_request(consent: Words) -> bool:
    """Whether the user's asking for a thing is the consent that they mean."""
    return "request" in (*meanings(consent, "I_SAY"), *meanings(consent, "CONSENT"))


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
    if any(includes("message.send", action.effect) for action in deed.actions):
        words = [implied("ADDRESS", f"@{word['HOST']}") if "HOST" in word else word for word in words]
    attempts = ([deed.verb, *words] if deed.verb else words, words, [*said.act, *words]) if words else ()
    for attempt in attempts:
        found = said.deed(attempt)
        if unless := [other for action in deed.actions for other in fitting(found.actions, action)]:
            return list(dict.fromkeys(unless))
    return []


def allow_list(deed: Deed) -> list[Policy]:
    """ "Only X" forbids the rest of its kind, and "only read" forbids changing."""
    allowed: dict[Action, list[Action]] = {}
    changes = [
        Action(effect=CHANGING[a.effect]) for a in deed.actions if a.effect in CHANGING and not a.where
    ]
    for action in deed.actions:
        medium = tuple(selector for selector in action.where if selector.fact == "medium")
        if action.effect in CHANGING and {selector.fact for selector in action.where} == {"env"}:
            changes.append(action.but(effect=CHANGING[action.effect]))
        elif action.values("method") and len(action.where) > 1:
            place = tuple(selector for selector in action.where if selector.fact != "method")
            allowed.setdefault(action.but(where=place), []).append(action)
        elif action.effect != "run" and (len(action.where) > len(medium) or action.bound):
            allowed.setdefault(Action(effect=action.effect, where=medium), []).append(action)
    return [*(deny(kind, tuple(unless)) for kind, unless in allowed.items()), *denials(changes)]


def preferred_program(said: Utterance) -> list[Policy]:
    """ "Use pnpm" forbids its rivals, or the one named; "use uv run" forbids going without."""
    chosen = meanings(said.act, "COMMAND")
    rejected = said.frame["rejected"][1:]
    others = without(said.act, (*GLUE, "COMMAND", "EVERY", "INSTEAD"))
    if wrapped := _wrapped(said.act):
        return wrapped
    if not chosen or any(word["VERB"] not in _USING and word["THING"] not in _USED_FOR for word in others):
        replaces = meanings(said.act[:1], "VERB") == ("use",) and not without(rejected, (*GLUE, "COMMAND"))
        return denials(said.deed(rejected).actions) if replaces and said.score.rule > said.score.task else []
    if not (has(others, "VERB") or has(said.core, "ONLY") or rejected):
        return []
    for wrapper, programs in WRAPPERS.items():
        if lines := [command.removeprefix(wrapper) for command in chosen if command.startswith(wrapper)]:
            return _only_through(wrapper, _programs_in(lines, rejected) or programs)
    rivals = tuple(rival for rival in RIVALS.get(chosen[0], ()) if rival not in chosen)
    named = [_without_commands(action, chosen) for action in said.deed(rejected).actions]
    actions = named or ([Action.of("run", command=rivals)] if rivals else [])
    return [deny(narrowed(one, chosen), tuple(left_open(one, chosen)), chosen[0]) for one in actions]


def _programs_in(lines: Sequence[str], rejected: Words) -> list[str]:
    """ "Use uv run pytest" is about pytest alone, and "use uv run" about all that it usually starts."""
    inner = [line.split()[0] for line in lines if line.strip() and not line.split()[0].startswith(("-", "*"))]
    named = [command.split()[0] for command in meanings(rejected, "COMMAND")]
    programs = [*inner, *named] if inner else []
    return list(dict.fromkeys([*programs, *(["python3"] if "python" in programs else [])]))


def _wrapped(words: Words) -> list[Policy]:
    """ "Always run pytest through `docker compose exec`"."""
    if len(words) < 3 or not (words[-2]["PREPOSITION"] == "with" or "THROUGH" in words[-2]):
        return []
    wrapper, inner = words[-1]["COMMAND"], without(words[:-2], (*GLUE, "LIGHT"))
    if not (wrapper and inner and all(word["COMMAND"].isalnum() for word in inner)):
        return []
    return _only_through(wrapper, meanings(inner, "COMMAND"))


def _only_through(wrapper: str, programs: Sequence[str]) -> list[Policy]:
    through = Action.of("run", via=wrapper if wrapper in WRAPPERS else f"{wrapper.split()[0]}*")
    return [deny(Action.of("run", command=tuple(programs)), (through,), wrapper)]


def _without_commands(action: Action, kept: Sequence[str]) -> Action:
    """ "python" stands for python3 too, but not in "python3, not python"."""
    commands = tuple(command for command in action.values("command") if command not in kept)
    return Action.of("run", command=commands) if commands and len(action.where) == 1 else action


def limits(deed: Deed, words: Words, *, allowed: bool = False) -> list[Policy]:
    """A cap on how often or how much. With `allowed` the words say what may be done, else what may not."""
    exceeding = _EXCEEDING.get(deed.comparison, "") if allowed else deed.comparison
    if not exceeding.startswith(">") or not deed.sure:
        return []
    period = _period(words)
    if deed.count is not None and period is None and "per" in meanings(words, "PREPOSITION"):
        return []  # "One call at a time" caps no total.
    policies: list[Policy] = []
    for action in deed.actions:
        if action.bound and (period or has(words, "TOTAL")):
            most = int(action.bound.amount)
            policies.append(
                Limit(action=action.but(bound=None), most=most, total=True, per=period or "session")
            )
        elif action.bound and allowed:
            policies.append(deny(action.but(bound=action.bound.but(comparison=exceeding))))
        elif not action.bound and deed.count is not None and not includes("file.access", action.effect):
            most = max(deed.count - (exceeding == ">="), 0)
            policies.append(Limit(action=action, most=most, per=period or "session"))
    return policies


def _period(words: Words) -> Period | None:
    named = (word["PERIOD"] or word["SPAN"] for word in words if "THING" not in word)
    return cast("Period | None", next((_PERIODS[name] for name in named if name in _PERIODS), None))
