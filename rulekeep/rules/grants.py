"""Grants, which let a stopped action through without lifting its rule, and the calls they answer."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import Literal

from pydantic import AwareDatetime

from rulekeep.rules.content import mask
from rulekeep.rules.effects import Effect, facts_of, includes
from rulekeep.rules.matching import Match, match
from rulekeep.rules.policies import Action, Bound, Model, Selector
from rulekeep.rules.words import mentions, words_of

LIFETIME = timedelta(hours=1)
_SPOKEN_FACTS = ("path", "to", "channel", "table", "name")
TARGET_FACTS = (*_SPOKEN_FACTS, "host", "branch", "command")
"""The facts that say what an effect is done to. The last three often go without saying."""


class StoppedCall(Model):
    """A call that was held or denied."""

    id: str
    """`a1`, `a2`, ... within the session."""
    tool: str
    summary: str
    """The call in one line, shortened, with secrets masked."""
    arguments: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    """While it waits for an answer: each argument as text, with secrets masked."""
    status: Literal["pending", "approved", "rejected", "denied", "watched"]
    """`watched` is a call that ran in watch-only mode, and would otherwise have been stopped."""
    rules: tuple[str, ...]
    actions: tuple[Action, ...]
    """The effects that were stopped, each pinned to its target."""
    fingerprint: str
    """Equal for calls with the same tool, arguments and folder."""
    agent: str = ""
    turn: int
    """The turn in which it was last stopped or answered."""
    time: AwareDatetime

    def answered(self, status: Literal["approved", "rejected"], turn: int) -> StoppedCall:
        return self.but(status=status, turn=turn, arguments={})


class Grant(Model):
    """The user's leave to do something that `rules` would stop."""

    rules: tuple[str, ...]
    calls: tuple[str, ...] = ()
    """The fingerprints of exact calls that it covers."""
    actions: tuple[Action, ...] = ()
    targets_in: str | None = None
    """If set, an action with no selector of its own covers only the targets that this text names."""
    text_in: str | None = None
    """If set, it covers only messages whose text stands in this."""
    commands_in: str = ""
    """Where this text spells a command out, it covers that program with no other arguments."""
    uses: int | None = 1
    """How many commands it still covers. None means any number."""
    done: tuple[str, ...] | None = None
    """If set, it covers each target once, and these have had their turn."""
    turn: int
    expires: AwareDatetime

    def covers(self, effect: Effect, fingerprint: str) -> bool:
        if self.done and self._key(effect) in self.done:
            return False
        if fingerprint in self.calls:
            return True
        is_message = includes("message.send", effect.name)
        if is_message and self.text_in is not None and not _stands_in(effect, self.text_in):
            return False
        if not _is_as_spelt(effect, self.commands_in):
            return False
        # Once one branch or host is pinned, any other must have been named as well. A doomed branch always.
        strict = any(map(is_pinned, self.actions)) or effect.name == "git.delete_branch"
        facts = TARGET_FACTS if strict else _SPOKEN_FACTS
        named = self.targets_in is None or _is_named(effect, self.targets_in, facts)
        return any(match(a, effect) is Match.YES and (named or is_pinned(a)) for a in self.actions)

    def spend(self, effects: list[Effect], fingerprint: str) -> Grant | None:
        """What is left after covering these effects of one call, or None if it cannot cover them all."""
        cost = 1 if fingerprint in self.calls else len({effect.step for effect in effects})
        if self.uses is not None and cost > self.uses:
            return None
        turns = {(self._key(effect), effect.step) for effect in effects}
        keys = sorted({key for key, _ in turns})
        if self.done is not None and len(turns) > len(keys) and fingerprint not in self.calls:
            return None
        return self.but(
            uses=None if self.uses is None else self.uses - cost,
            done=None if self.done is None else (*self.done, *keys),
        )

    def is_live(self, now: datetime) -> bool:
        """A clock that was set back does not lengthen a grant's life."""
        return self.uses != 0 and self.expires - LIFETIME - timedelta(minutes=1) <= now < self.expires

    def _key(self, effect: Effect) -> str:
        family = next((a.effect for a in self.actions if includes(a.effect, effect.name)), effect.name)
        return f"{family} {mask(target_of(effect))}"


def target_of(effect: Effect) -> str:
    return next((effect.facts[fact][0] for fact in TARGET_FACTS if effect.facts.get(fact)), "")


def pin(effect: Effect) -> Action:
    """The action that describes this effect on this target and no other."""
    facts = (f for f in (*TARGET_FACTS, "env") if effect.facts.get(f) and f in facts_of(effect.name))
    values = {
        fact: re.sub(r"[\n\r\t\ud800-\udfff]", "?", mask(effect.facts[fact][0]))[:200] for fact in facts
    }
    if (path := values.get("path")) and "/" not in path:
        values["path"] = f"./{path}"
    priced = effect.amount is not None and "amount" in facts_of(effect.name)
    return Action(
        effect=effect.name,
        where=tuple(Selector(fact=fact, values=(value,)) for fact, value in values.items() if value.strip()),
        bound=Bound(comparison="<=", amount=abs(effect.amount or 0)) if priced else None,
    )


def names_target(text: str, action: Action) -> bool:
    """Whether the text names what a pinned action is done to."""
    values = [value for fact in TARGET_FACTS if fact != "command" for value in action.values(fact)]
    spellings = [*action.values("command"), *(form for value in values for form in _short_forms(value))]
    return any(mentions(text, spelling) for spelling in spellings)


def is_pinned(action: Action) -> bool:
    return any(action.values(fact) for fact in TARGET_FACTS)


def _short_forms(value: str) -> set[str]:
    return {value, value.rstrip("/").rpartition("/")[2] or value}


def _is_named(effect: Effect, text: str, facts: tuple[str, ...]) -> bool:
    if effect.amount is not None and str(int(effect.amount)) not in re.findall(r"\d+", _ungrouped(text)):
        return False
    for fact in facts:
        if spellings := effect.facts.get(fact):
            # Where addresses were shown, a first name is not enough to tell the recipient.
            exact = fact == "to" and "@" in text and "@" in spellings[0]
            forms = spellings[:1] if exact else [form for value in spellings for form in _short_forms(value)]
            return any(mentions(text, form) for form in forms)
    return True


def _is_as_spelt(effect: Effect, text: str) -> bool:
    """Whether a command has only the operands that the text gives it. Only one with a flag is spelt out."""
    parts = next(iter(effect.facts.get("command", ())), "").split()
    spelt = parts and re.search(rf"{re.escape(' '.join(parts[:2]))}[^\n`?]* -", text)
    shown = set(words_of(text))
    return not spelt or all(word in shown for part in parts if part[0] != "-" for word in words_of(part))


def _ungrouped(text: str) -> str:
    return re.sub(r"(?<=\d)[,.' ](?=\d{3}\b)", "", text)


def _stands_in(effect: Effect, shown: str) -> bool:
    """Whether every line of the effect's text was shown, however it was wrapped or quoted."""
    flat = f" {' '.join(words_of(shown))} "
    lines = filter(None, (" ".join(words_of(line)) for line in effect.text.splitlines()))
    return "text" not in effect.unknown and all(f" {line} " in flat for line in lines)
