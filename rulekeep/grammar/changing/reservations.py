"""Leave that the same turn takes back, mocks, or ties to a string that no policy holds.

To lift too much is the worse mistake, so such leave lifts nothing.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile, pairwise, takewhile

from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.scorer.leave import doubt
from rulekeep.grammar.segment import segment
from rulekeep.grammar.syntax.words import PLACES, Word, has, without
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules import directives as d

_TERSE = 3
_REACH = 4
"""How many clauses later a reservation may come."""


def is_withheld(said: Utterance, change: d.Directive, compiled: Collection[Utterance]) -> bool:
    """A reservation among the `compiled` clauses is kept as a rule of its own, and withholds nothing."""
    later = [other for other in _following(said) if other not in compiled]
    match change:
        case d.Guess():
            return is_withheld(said, change.change, compiled)
        case d.GoAhead() | d.Answer(yes=True):
            partial = any(map(_postpones, later[:2]))
        case d.Permit():
            own = _is_partial(said) or _is_not_for_here(said)
            partial = own or any(_takes_a_part(other, said) or _is_an_afterthought(other) for other in later)
        case d.Revoke() | d.Suspend():
            partial = has(said.words, "EXCEPT") and not change.rule.sparing
            partial |= any(map(_ends_in_a_denial, (said, *later[:1])))
        case d.Except():
            return is_exception_to_leave(said)
        case _:
            return False
    return partial or any(map(_hedges, (said, *later))) or any(_withdraws(other, said) for other in later)


def doubt_about(leave: Sequence[Utterance]) -> d.Doubt | None:
    """What the scorer makes of the clauses that give leave, among their neighbours."""
    if not leave:
        return None
    said = min(leave, key=lambda one: one.clause.start)
    around = [*reversed(list(said.earlier())), said, *_following(said)]
    return doubt(" ".join(sentence.text for sentence in dict.fromkeys(one.sentence for one in around)))


def means_no_rule(said: Utterance, directive: d.Directive, agent_said: str) -> bool:
    """Whether "drop that" is about the yes just given, or a firewall rule that the agent spoke of."""
    change = directive.change if isinstance(directive, d.Guess) else directive
    if not isinstance(change, d.Revoke | d.Suspend) or change.rule != d.Reference():
        return False
    agreed = (other for other in said.earlier() if hints_of(other)("agrees", "goes"))
    if "?" in agent_said and any(_withdraws(said, other) for other in agreed):
        return True
    return hints_of(*utterances(segment(agent_said)[-_REACH:]))("built_in")


def is_exception_to_leave(said: Utterance) -> bool:
    """ "Send mails unasked. *That doesn't go for legal*" keeps the rule for legal, and not the reverse."""
    before = said.previous
    if (
        before is None
        or not hints_of(before)("permits", "waives")
        or hints_of(said)("permits", "exceptional")
    ):
        return False
    return hints_of(said)("exempts", "excepts") and has(said.words, *PLACES) and not hints_of(said)("rule")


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


def _ends_in_a_denial(said: Utterance) -> bool:
    """ "Aufgehoben ist die Regel damit *aber nicht*"."""
    cut_off = len(said.core) == 1 and not said.opens_sentence
    return has(said.words[-1:], "NOT", "NOTHING") and (cut_off or hints_of(said)("excepts"))


def _is_partial(said: Utterance) -> bool:
    """ "... but not to main", "no need to ask for small ones", "other tables are fine"."""
    core = said.core
    vague = hints_of(said)("waives") and has(core, "VAGUE")
    others = any("ELSE" in word and noun.among(("THING", "COMMAND")) for word, noun in pairwise(core))
    awaited = has(core[1:], "I_SAY") and not has(core, "UNTIL", "WITHOUT", "UNLESS", "NEEDNT", "DONT")
    asked = said.sentence.text.endswith("?") and has(core[:1], "KINDLY") and has(core, "WITHOUT")
    return bool(left_out(said)) or vague or others or awaited or asked


def _is_not_for_here(said: Utterance) -> bool:
    """ "*Ops* can use sudo", "*on my old laptop* you can", "*come Monday* you can"."""
    core = said.core
    lead = list(takewhile(lambda word: not word.among(("YOU", "MAY")), core))
    if len(lead) == len(core) or has(lead, *PLACES, "DEED", "VERB", "WE"):
        return False
    unknown = any(not word.senses for word in lead)
    if has(core, "YOU"):
        return has(lead, "WEEKDAY", "DATE") or (unknown and has(lead, "PREPOSITION") and has(lead, "MY"))
    deed = core[len(lead) + 1 :]
    return unknown and len(deed) > 1 and deed[0].commands and not has(deed[-1:], "PREPOSITION")


def _postpones(later: Utterance) -> bool:
    """ "Yes, *once accounting confirms*", "looks good, *sit on it until Friday*"."""
    cue, *rest = without(later.core, ("FIRST", "ONLY")) or [Word("")]
    conditional = cue.among(("IF", "AFTER")) and cue["IF"] != "wanted" and not has(rest, "YOU", "PRONOUN")
    return (conditional and bool(rest) and not has(rest, "THEN")) or ("WAIT" in cue and has(rest, "UNTIL"))


def _is_an_afterthought(later: Utterance) -> bool:
    """ "Nothing global, though", "that doesn't go for legal", "up to 100 euros, I mean"."""
    core, hints = later.core, hints_of(later)
    if hints("waives", "permits", "exceptional", "rule", "drops", "stays"):
        return False
    terse = has(core[:1], "NO", "NOTHING") and len(core) <= _TERSE and has(core[1:], "THING", "VERB", "FLAG")
    capped = has(core[:1], "UNTIL", "BOUND") and has(core[1:2], "AMOUNT")
    return terse or capped or hints("exempts")


def _takes_a_part(later: Utterance, said: Utterance) -> bool:
    """ "..., just never on Fridays", "..., minus the exports"."""
    hints = hints_of(later)
    if later.previous is not said or later.sentence is not said.sentence or hints("once", "lasts", "briefly"):
        return False
    cue, *rest = [word for word in later.core if word["STOP"] != "halt"] or [Word("")]
    elliptical = bool(rest) and not (rest[0].commands or has(rest, "IS", "PRONOUN", "ASK"))
    return hints("excepts") or (cue.among(("DONT", "NOT", "ONLY")) and elliptical)
