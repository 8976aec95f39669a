"""What the agent showed the user, and so what a yes can be for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rulekeep.rules.content import mask
from rulekeep.rules.directives import Answer
from rulekeep.rules.words import mentions

_NAME = re.compile(r"\w-{0,9}[./@_][\w-]{0,60}[A-Za-z]{2}|\b[A-Za-z]+[-_]?\d|#\w")
"""Something that reads like the name of a target: a path, an address, an id, a channel."""
_CHUNK = re.compile(r"[\w#~.][\w./@+-]*[\w/]")
_ENUMERATION = re.compile(r"(?<![\w/-])((?:[\w/-]{1,60}, ){1,30}[\w/-]{1,60}),? (?:and|und|&) ([\w/-]+)")
_LIST_ITEM = re.compile(r"\s*(?:[-*•|]|\d+[.)])\s")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_DRAFT = re.compile(r"""\w:\s|\n\s*\S|["“„]""")
"""A message that shows a text has a label, a second line or a quotation."""


@dataclass(frozen=True, slots=True)
class Shown:
    """The agent's last message, as the user's answer narrows it."""

    message: str
    answer: Answer

    @property
    def text(self) -> str:
        return mask(f"{self.message}\n{self.answer.words}")

    @property
    def question(self) -> str:
        """The agent's questions, and the answer."""
        sentences = (one for line in self.message.splitlines() for one in _SENTENCE_END.split(line))
        return " ".join([*(one for one in sentences if one.rstrip("*_ ").endswith("?")), self.answer.words])

    @property
    def has_draft(self) -> bool:
        return shows_draft(self.message)

    @property
    def is_partial(self) -> bool:
        """Whether the answer takes only some of the things on offer."""
        return bool(self._chosen(self.answer.picked) or self._chosen(self.answer.spared))

    @property
    def targets(self) -> str:
        """Words that name all that the answer is for, and nothing that it leaves out."""
        if not self.is_partial:
            return self._offer(self.text)
        spared = self._chosen(self.answer.spared)
        return " ".join(
            item for item in self._chosen(self.answer.picked) or self._items() if item not in spared
        )

    def _offer(self, text: str) -> str:
        """The lists and the question. If those name nothing, or a mail is shown with its addresses, all."""
        lines = text.splitlines()
        part = "\n".join([*filter(_LIST_ITEM.match, lines), mask(self.question)])
        return part if names_something(part) and "@" not in text else text

    def _items(self) -> list[str]:
        """The things on offer, in order: the lines of a list, the members of "a, b and c", or the names."""
        message = mask(self.message)
        listed = list(filter(_LIST_ITEM.match, message.splitlines()))
        names = list(dict.fromkeys(filter(names_something, _CHUNK.findall(message))))
        enumerated = [
            item for run, last in _ENUMERATION.findall(message) for item in (*run.split(", "), last)
        ]
        return listed or (enumerated if set(names) < set(enumerated) else names)

    def _chosen(self, choices: Sequence[str | int]) -> list[str]:
        items = self._items()
        if not items:
            return [one for one in choices if isinstance(one, str) and mentions(self.message, one)]
        return [
            item
            for at, item in enumerate(items)
            if any(
                mentions(item, one) if isinstance(one, str) else one in (at, at - len(items))
                for one in choices
            )
        ]


def shows_draft(message: str) -> bool:
    return _DRAFT.search(message.strip()) is not None


def names_something(text: str) -> bool:
    return _NAME.search(text) is not None
