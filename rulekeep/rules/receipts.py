"""One line for the user about each change, in the user's language."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from rulekeep.rules.conversation import Notice, NoticeKind
from rulekeep.rules.data import load_toml
from rulekeep.rules.ledger import Event, EventKind
from rulekeep.rules.render import inert
from rulekeep.rules.rule import Rule, Scope
from rulekeep.rules.words import bare

_LONGEST_QUOTE = 120
_LONGEST_DETAIL = 500


@dataclass(frozen=True, slots=True)
class Change:
    """Something that a turn or command did to the rules, or declined to do."""

    kind: EventKind | NoticeKind
    rules: tuple[Rule, ...]
    """The rules concerned, as they now stand."""
    receipt: str
    """One line to show the user."""


def changes(events: Iterable[Event], notices: Iterable[Notice], language: str) -> list[Change]:
    """The last word on each rule, then the notices. Remarks are not announced."""
    last = {event.rule.id: event for event in events if event.rule.tier != "remark"}
    moved = {event.rule.words for event in last.values() if event.kind == "kept"}
    told = [e for e in last.values() if not (e.kind == "superseded" and e.rule.words in moved)]
    # "It still holds afterwards" is untrue of a hold that the same words have ended.
    ended = {rule_id for rule_id, event in last.items() if event.kind == "expired"}
    notices = [n for n in notices if n.kind != "granted" or not ended or {r.id for r in n.rules} - ended]
    return [_of_event(event, language) for event in told] + [_of_notice(n, language) for n in notices]


def says_yes(text: str) -> bool:
    """Whether the text is the yes that a receipt asks for, in any language, and nothing more."""
    said = bare(text) if len(text) <= _LONGEST_QUOTE else ""
    return any(said in phrases["yes"] for phrases in _languages().values())


@cache
def _languages() -> Mapping[str, Mapping[str, Any]]:
    return load_toml(__package__, "receipts.toml")


def _phrases(language: str) -> Mapping[str, Any]:
    return _languages().get(language, _languages()["en"])


def _of_event(event: Event, language: str) -> Change:
    rule, turn = event.rule, event.source.turn
    headline = _phrases(language)["event"][event.kind].format(id=rule.id)
    if rule.status == "active":
        headline += f" ({describe_tier(rule, language)}, {describe_scope(rule.scope, turn, language)})"
    elif rule.pause:
        headline += f" ({describe_scope(rule.pause, turn, language, endless='paused')})"
    receipt = f'{headline}: "{inert(rule.words, _LONGEST_QUOTE)}"'
    if rule.policies and event.source.compiler in ("model", "proposal"):
        receipt += _phrases(language)["words"]["read"].format(policy=inert(rule.policy, _LONGEST_DETAIL))
    return Change(event.kind, (rule,), receipt)


def _of_notice(notice: Notice, language: str) -> Change:
    phrases = _phrases(language)
    listed = (
        f'{r.id} "{inert(r.words, _LONGEST_QUOTE)}" ({describe_tier(r, language)})' for r in notice.rules
    )
    in_project_file = notice.kind == "locked" and not notice.rules[0].is_operators
    receipt = phrases["notice"]["filed" if in_project_file else notice.kind].format(
        ids=", ".join(rule.id for rule in notice.rules),
        first=notice.rules[0].id if notice.rules else "",
        rules="; ".join(listed) or phrases["words"]["none"],
        words=inert(notice.words, _LONGEST_DETAIL),
    )
    return Change(notice.kind, notice.rules, receipt)


def describe_tier(rule: Rule, language: str = "en") -> str:
    words: Mapping[str, str] = _phrases(language)["words"]
    if rule.is_dormant:
        return words["dormant"]
    return words["reminder" if not rule.policies else "enforced" if rule.sure else "unsure"]


def describe_scope(scope: Scope, turn: int, language: str = "en", *, endless: str = "session") -> str:
    """How long and for whom, as seen from `turn`."""
    words: Mapping[str, str] = _phrases(language)["words"]
    parts = [words[key] for key in (scope.ends, scope.reach) if key not in ("never", "session")]
    if scope.last_turn is not None:
        count = scope.last_turn - turn + 1
        parts.append(words["turns" if count > 1 else "turn"].format(count=count))
    if scope.until:
        parts.append(words["until"].format(time=scope.until.astimezone()))
    if scope.condition:
        parts.append(inert(scope.condition, _LONGEST_QUOTE))
    return ", ".join(parts) or words[endless]
