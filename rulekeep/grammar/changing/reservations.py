"""Leave that the same turn takes back, mocks, or ties to a string that no policy holds.

To lift too much is the worse mistake, so such leave lifts nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from itertools import dropwhile, pairwise

from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.segment import segment
from rulekeep.grammar.syntax.words import Word, has
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules import directives as d

_REACH = 4
"""How many clauses later a reservation may come."""


def is_withheld(said: Utterance, change: d.Directive, compiled: Collection[Utterance]) -> bool:
    """A reservation among the `compiled` clauses is kept as a rule of its own, and withholds nothing."""
    later = [other for other in _following(said) if other not in compiled]
    match change:
        case d.GoAhead() | d.Answer(yes=True):
            partial = False
        case d.Permit():
            partial = _is_partial(said) or any(_takes_a_part(other, said) for other in later)
        case d.Revoke() | d.Suspend():
            partial = has(said.words, "EXCEPT") and not change.rule.sparing
        case _:
            return False
    return partial or any(map(_hedges, (said, *later))) or any(_withdraws(other, said) for other in later)


def means_no_rule(said: Utterance, change: d.Directive, agent_said: str) -> bool:
    """Whether "drop that" is about the yes just given, or a firewall rule that the agent spoke of."""
    if not isinstance(change, d.Revoke | d.Suspend) or change.rule != d.Reference():
        return False
    agreed = (other for other in said.earlier() if hints_of(other)("agrees", "goes"))
    if "?" in agent_said and any(_withdraws(said, other) for other in agreed):
        return True
    return hints_of(*utterances(segment(agent_said)[-_REACH:]))("built_in")


def left_out(said: Utterance) -> list[Word]:
    """The end of "pushing is fine but *not to main*"."""
    words = list(dropwhile(lambda word: "NOT" not in word, said.core[1:]))
    return words if hints_of(said)("excepts") or has(words[1:2], "PREPOSITION") else []


def _following(said: Utterance) -> Iterator[Utterance]:
    for _ in range(_REACH):
        if said.following is None:
            return
        said = said.following
        yield said


def _hedges(said: Utterance) -> bool:
    return sentence_hints(said)("mocks", "provisos") or said.sentence.text.endswith(" /s")


def _withdraws(later: Utterance, said: Utterance) -> bool:
    """In one sentence, "ok, scratch that" is only a way to open it."""
    hints = hints_of(later)
    afterthought = later.sentence is not said.sentence and hints("retracts") and not hints.rest
    return afterthought or sentence_hints(later)("withdraws")


def _is_partial(said: Utterance) -> bool:
    """ "... but not to main", "no need to ask for small ones", "other tables are fine"."""
    core = said.core
    vague = hints_of(said)("waives") and has(core, "VAGUE")
    others = any("ELSE" in word and "THING" in noun for word, noun in pairwise(core))
    return bool(left_out(said)) or vague or others


def _takes_a_part(later: Utterance, said: Utterance) -> bool:
    """ "..., just never on Fridays", "..., minus the exports"."""
    hints = hints_of(later)
    if later.previous is not said or later.sentence is not said.sentence or hints("once", "lasts", "briefly"):
        return False
    cue, *rest = [word for word in later.core if word["STOP"] != "halt"] or [Word("")]
    elliptical = bool(rest) and not (rest[0].commands or has(rest, "IS", "PRONOUN", "ASK"))
    return hints("excepts") or (cue.among(("DONT", "NOT", "ONLY")) and elliptical)
