"""The mistakes and failures that rulekeep reports. Each message names the cause and the fix."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches


class RulekeepError(Exception):
    """The base of everything rulekeep raises on purpose."""


class UsageError(RulekeepError, ValueError):
    """An argument, event or file is not what rulekeep expects. Nothing was changed."""


class RuleSyntaxError(UsageError):
    """Text in the rule language does not parse, or describes a rule that could never match."""

    def __init__(self, fault: str, text: str, column: int, remedy: str, place: str = "") -> None:
        super().__init__(fault, text, column, remedy, place)
        self.fault = fault
        self.text = text
        self.column = column
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        place = f"{self.place}, " if self.place else ""
        return f"{self.fault} ({place}column {self.column}); {self.remedy}"


class NotFoundError(UsageError):
    """No rule, held call or session has the given id."""


class MissingExtraError(UsageError, ImportError):
    """A part of rulekeep needs a package that is not installed."""

    @classmethod
    def of(cls, extra: str, module: str) -> MissingExtraError:
        return cls(
            f'this needs the "{extra}" extra, and {module} is not installed; '
            f'in rulekeep\'s folder, run: pip install ".[{extra}]"'
        )


class StoreError(RulekeepError):
    """The store cannot be read or written. Nothing was changed."""


class ModelError(RulekeepError):
    """A compiler model gave no answer. The message becomes a receipt: it holds no key or model's text."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The remedy for an unknown word: the nearest known one, or else the choices."""
    choices = sorted(set(known))
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f'did you mean "{nearest[0]}"?'
    more = ", ..." if len(choices) > 14 else ""
    return f"use one of {', '.join(choices[:14])}{more}"
