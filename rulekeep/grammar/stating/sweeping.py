"""A lasting ban on all work stops the agent altogether, so it must be said in so many words."""

from __future__ import annotations

from itertools import pairwise

from rulekeep.grammar.stating.gates import Statement
from rulekeep.grammar.syntax.words import Words, has
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Action, deny

_ALL_WORK = frozenset(
    deny(Action(effect=effect)) for effect in ("change", "file.write", "file.access", "run")
)


def is_overstated(said: Utterance, statement: Statement) -> bool:
    """Whether the words mean less than the ban: "never edit *the files*", "stop *reformatting* things"."""
    if statement.hold or _ALL_WORK.isdisjoint(statement.policies):
        return False
    words = said.act
    opening = said.previous.core[:1] if said.previous and not said.opens_sentence else []
    unread = any(word.text and not word.senses for word in words)
    return unread or _points(words, said.core) or has(words, "PARTIAL") or has(opening, "IF")


def _points(words: Words, core: Words) -> bool:
    """Whether it is about particular things, which the grammar could not make out."""
    files = (one for one, noun in pairwise(words) if noun["THING"] == "file")
    named = has(core, "ANYTHING", "NOTHING", "NO", "THING", "DEED", "COMMAND")
    return not named or has(words, "PRONOUN") or any("DEFINITE" in one or "PRONOUN" in one for one in files)
