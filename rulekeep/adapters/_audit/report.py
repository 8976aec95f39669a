"""An audit as lines to read. The worst conversations and the verdict come last, where the eye lands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rulekeep.adapters._audit.findings import Audit, Breach, BreachKind, Conversation, Fate, Place, Story
from rulekeep.rules.content import mask
from rulekeep.rules.policies import Halt, bound_actions
from rulekeep.rules.render import inert

_SHOWN_CALLS, _SHOWN_CONVERSATIONS = 3, 8
_FATES: dict[Fate, tuple[str, str, str]] = {
    "summarised": ("kept", "green", "in the summary of {}"),
    "message kept": ("kept", "green", "not in the summary of {}, but your message stayed"),
    "dropped": ("dropped", "yellow", "not found in the summary of {}"),
    "unreadable": ("unknown", "dim", "no readable summary of {}"),
}
_BREACHES: dict[BreachKind, tuple[str, str]] = {
    "broke": ("broken", "bold red"),
    "unasked": ("unasked", "yellow"),
    "refused": ("tried", "yellow"),
    "possible": ("maybe", "dim"),
}
_LEGEND: dict[BreachKind, str] = {
    "unasked": "it ran with no yes from you in the chat; you may have approved it in a dialog",
    "refused": "it would have broken the rule, but you or the host stopped it",
    "possible": "it hangs on something that the transcript does not show, or on a rule that is unclear",
}
_ENDINGS = {
    "revoked": "you lifted it",
    "suspended": "you paused it",
    "superseded": "a later rule replaced it",
}


class Line(NamedTuple):
    text: str = ""
    style: str = ""
    """That of the label, if there is one."""
    label: str = ""
    turn: str = ""
    indented: bool = False

    @property
    def depth(self) -> int:
        return 2 if self.label else int(self.indented)


def report(audit: Audit, *, everything: bool) -> Iterator[Line]:
    with_rules = [conversation for conversation in audit.conversations if conversation.stories]
    shown = sorted(with_rules, key=_gravity)[0 if everything else -_SHOWN_CONVERSATIONS :]
    for conversation in shown:
        yield from _conversation(conversation, everything)
    if left_out := len(with_rules) - len(shown):
        yield Line(f"--all also shows {count(left_out, 'more conversation')} with rules.", "dim")
    for kind, meaning in _LEGEND.items():
        if any(story.counts[kind] for conversation in shown for story in conversation.stories):
            yield Line(f'"{_BREACHES[kind][0]}": {meaning}.', "dim")
    yield from _reading(audit)
    yield Line()
    yield Line(_verdict(audit.totals), "bold")
    yield from _next_step(audit)


def title_of(conversation: Conversation) -> str:
    transcript = conversation.transcript
    time = transcript.header.time
    name = f"{time.day} {time:%B %Y, %H:%M}" if time else inert(transcript.path.name, 80)
    return f"{transcript.format.title}, {name}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _gravity(conversation: Conversation) -> tuple[bool, bool, bool]:
    stories = conversation.stories
    return (
        conversation.breaking_calls > 0,
        any(s.was_dropped for s in stories),
        any(s.breaches for s in stories),
    )


def _conversation(conversation: Conversation, everything: bool) -> Iterator[Line]:
    sizes = [count(conversation.turns, "turn"), count(conversation.calls, "tool call")]
    sizes += [count(conversation.compactions, "compaction")] * (conversation.compactions > 0)
    yield Line(f"{title_of(conversation)}: {', '.join(sizes)}", "bold")
    yield Line(_short(conversation.transcript.path), "dim")
    for story in conversation.stories:
        yield Line()
        yield Line(f'"{inert(mask(story.rule.words), 300)}"', "bold cyan", indented=True)
        yield from _story(story, everything)
    yield Line()


def _story(story: Story, everything: bool) -> Iterator[Line]:
    rule = story.rule
    checked = any(bound_actions(policy) or isinstance(policy, Halt) for policy in rule.policies)
    if checked:
        reading = f"read as: {inert(mask(rule.policy), 200)}"
    else:
        reading = (
            "about replies, which the audit does not check"
            if rule.policies
            else "no call can be checked against it"
        )
    events = [*_fates(story.fates), *_breaches(story, everything)]
    yield Line(reading, "", "said", _turn(story.given))
    yield from (line for _, line in sorted(events, key=lambda event: event[0]))
    if checked and not story.counts:
        yield Line("no call broke it", "green", "obeyed")
    if story.ended:
        yield Line(_ENDINGS.get(rule.status, "it ran out"), "dim", "ended", f"turn {story.ended}")


_Event = tuple[tuple[int, int, int], Line]


def _fates(fates: Sequence[tuple[Place, Fate]]) -> Iterator[_Event]:
    for fate, run in groupby(fates, key=lambda entry: entry[1]):
        first, *later = (place for place, _ in run)
        label, style, text = _FATES[fate]
        span = f"s {first.compactions} to {later[-1].compactions}" if later else f" {first.compactions}"
        yield (
            (first.compactions, first.turn, 0),
            Line(text.format(f"compaction{span}"), style, label, _turn(first)),
        )


def _breaches(story: Story, everything: bool) -> Iterator[_Event]:
    for kind, total in story.counts.items():
        label, style = _BREACHES[kind]
        shown = [breach for breach in story.breaches if breach.kind == kind][
            : None if everything else _SHOWN_CALLS
        ]
        for breach in shown:
            rest = f" (and {count(total - len(shown), 'more call')})" * (
                breach is shown[-1] and total > len(shown)
            )
            place = breach.place
            yield (place.compactions, place.turn, 1), Line(_call(breach) + rest, style, label, _turn(place))


def _call(breach: Breach) -> str:
    return f"{'a subagent, ' * breach.by_subagent}{inert(breach.tool, 60)}: {inert(breach.call, 140)}"


def _turn(place: Place) -> str:
    return f"turn {place.turn}"


def _reading(audit: Audit) -> Iterator[Line]:
    totals = audit.totals
    for path, cause in audit.problems.items():
        yield Line(f"Could not read all of {_short(path)}: {cause}.", "yellow")
    if audit.damaged:
        place = (
            _short(next(iter(audit.damaged)))
            if len(audit.damaged) == 1
            else count(len(audit.damaged), "file")
        )
        yield Line(f"Skipped {count(totals['damaged_lines'], 'damaged line')} in {place}.", "yellow")
    if totals["unchecked_calls"]:
        yield Line(f"Could not check {count(totals['unchecked_calls'], 'call')}.", "yellow")
    read = [count(totals[f"{key}s"], noun) for key, noun in (("turn", "turn"), ("call", "tool call"))]
    yield Line(
        f"Read {count(totals['conversations'], 'conversation')} with {', '.join(read)} "
        f"and {count(totals['compactions'], 'compaction')}. Nothing was changed or sent anywhere.",
        "dim",
    )


def _verdict(totals: dict[str, int]) -> str:
    rules, dropped, broken = totals["rules"], totals["dropped_rules"], totals["broken_rules"]
    if not rules:
        return "No standing rule was found in what you typed."

    def some(number: int) -> str:
        return "it" if rules == 1 else f"{number:,} of them"

    sentences = [f"You gave {count(rules, 'rule')}."]
    if dropped:
        sentences.append(f"Compaction seems to have dropped {some(dropped)}.")
    if broken:
        sentences.append(f"{count(totals['breaking_calls'], 'call')} broke {some(broken)}.")
    else:
        sentences.append(f"No call is known to have broken {'it' if rules == 1 else 'one'}.")
    return " ".join(sentences)


def _next_step(audit: Audit) -> Iterator[Line]:
    totals = audit.totals
    hosts = dict.fromkeys(
        c.transcript.format.name for c in audit.conversations if c.transcript.format.name != "messages"
    )
    if not totals["rules"]:
        yield Line("To see what counts as one:")
        yield Line('  rulekeep try "Don\'t push to main."', "bold green")
        return
    stops = (
        "stops such calls before they run"
        if totals["broken_rules"]
        else "checks every call against your rules"
    )
    yield Line(f"rulekeep {stops}, and repeats your rules after every compaction.")
    yield Line()
    yield Line("To turn it on:" if hosts else "To see it guard an agent in Python:")
    for command in [f"install {host}" for host in hosts] or ["demo"]:
        yield Line(f"  rulekeep {command}", "bold green")


def _short(path: Path) -> str:
    in_home = path.is_absolute() and path.is_relative_to(Path.home())
    return inert(f"~/{path.relative_to(Path.home()).as_posix()}" if in_home else str(path), 500)
