"""A rule carried over to another kind of thing: "don't delete mails", and then "same for calendar events"."""

from __future__ import annotations

from rulekeep.grammar.deeds.actions import compose
from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.segment import segment
from rulekeep.grammar.stating.gates import denials
from rulekeep.grammar.syntax.words import GLUE, PLACES, has, without
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules.directives import Reference, Widen
from rulekeep.rules.grants import is_pinned

_RULES = ("ban", "refusal", "approval")
_NEARBY = 3
"""How many sentences of the last turn may hold the rule."""


def like_of(said: Utterance, last_turn: str) -> Widen | None:
    """The widening that puts the clause's noun under the verb of the rule just stated."""
    nouns = without(said.core, (*GLUE, "SAME", "APPLIES", "PRONOUN"))
    only_things = has(nouns, "THING") and not without(nouns, ("THING", "SERVICE"))
    if not (only_things and hints_of(said)("widens")) or said.questions or has(nouns, "DEED", *PLACES):
        return None
    earlier = list(said.earlier()) or utterances(segment(last_turn)[-_NEARBY:])[::-1]
    last = next((other for other in earlier if other.frame.kind in (*_RULES, "instruction")), None)
    deed = last.deed(last.act) if last and last.frame.kind in _RULES else None
    if not (deed and deed.verb):
        return None
    like = compose([deed.verb, *nouns])
    if not (like and like.sure) or any(action.names_files or is_pinned(action) for action in like.actions):
        return None
    return Widen(said.text, Reference(policies=tuple(denials(deed.actions))), actions=like.actions)
