"""What a call would do, as plain values, and the names that rules use for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from decimal import Decimal
from functools import cache

from rulekeep.rules.data import load_toml
from rulekeep.rules.value import value

_CATALOGUE = load_toml(__package__, "effects.toml")

EFFECTS: Mapping[str, str] = {name: entry["means"] for name, entry in _CATALOGUE.items()}
"""Every effect's name, with what it means."""


@cache
def lineage(name: str) -> frozenset[str]:
    """The effect itself and every wider one that includes it."""
    return frozenset({name}).union(*map(lineage, _CATALOGUE[name].get("is", ())))


def includes(wide: str, narrow: str) -> bool:
    return wide in lineage(narrow)


def related(one: str, other: str) -> bool:
    """Whether one of the two effects includes the other."""
    return includes(one, other) or includes(other, one)


@cache
def facts_of(name: str) -> frozenset[str]:
    """The selectors that can match an effect of this name."""
    included = (entry for narrow, entry in _CATALOGUE.items() if includes(name, narrow))
    return frozenset({"via", "env"}).union(*(entry.get("facts", ()) for entry in included))


FACTS = frozenset[str]().union(*map(facts_of, EFFECTS))


@value
class Command:
    """One program run, as tokens: `git -C x push -uf origin` has the words `push`, `origin`."""

    program: str
    """The bare name: no folder, no `.exe`."""
    words: tuple[str, ...] = ()
    """Subcommands and operands in order, without flags and the flags' values."""
    flags: frozenset[str] = frozenset()
    """Every spelling of every flag given: `-uf`, `-u`, `-f`, `--force`, `--mode`, `--mode=fast`."""


@value
class Effect:
    """One thing a call would do to one target. A mail to three people is three effects."""

    name: str
    facts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each fact, the spellings of its one value, the most telling first.

    A `path` is spelt relative to the project (`../` if outside), from `~/` if it is in the home
    folder, and absolutely. `via` lists the tool, the wrappers and the program that cause the effect.
    """
    command: Command | None = None
    amount: Decimal | None = None
    text: str = ""
    """What the effect writes or sends: new file content, a commit message, a mail, a URL."""
    unknown: frozenset[str] = frozenset()
    """Facts (or `text`) that have a value which could not be worked out. A rule on them asks."""
    certain: bool = True
    """False if the call only visibly could have this effect. A rule on it asks."""
    step: int = 0
    """Which command of the call causes it. Limits and grants count steps."""
    after: frozenset[int] = frozenset()
    """The steps that must have succeeded for this one to run, as in `a && b`."""
    decisive: bool = True
    """Whether the call's success proves this step's: not so for `a` in `a; b`, `a | b` or `a || b`."""

    def but(
        self,
        *,
        facts: Mapping[str, tuple[str, ...]] | None = None,
        certain: bool | None = None,
        step: int | None = None,
        after: frozenset[int] | None = None,
        decisive: bool | None = None,
    ) -> Effect:
        """A quick `dataclasses.replace`, for what the analysis fills in on every effect."""
        return Effect(
            self.name,
            self.facts if facts is None else facts,
            self.command,
            self.amount,
            self.text,
            self.unknown,
            self.certain if certain is None else certain,
            self.step if step is None else step,
            self.after if after is None else after,
            self.decisive if decisive is None else decisive,
        )
