"""Turns that correct what a rule is about: "I meant trunk", "it's only main", "just above 250".

Such a turn often repeats the rule or permits "the rest". Read one by one, its clauses would state a second
rule or lift the first, so it is read as a whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import dropwhile, pairwise, takewhile

from rulekeep.grammar.changing.descriptions import REJECTS, actions_named, places_in, rejected_in
from rulekeep.grammar.changing.look_alikes import is_about_the_work, is_hearsay, is_only
from rulekeep.grammar.changing.reservations import is_exception_to_leave
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.segment import segment
from rulekeep.grammar.stating.gates import denials
from rulekeep.grammar.syntax.tokens import fold
from rulekeep.grammar.syntax.words import GLUE, PLACES, Word, Words, classes, has, meanings, without
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules import directives as d
from rulekeep.rules.policies import Bound, Selector

_MOST_CLAUSES = 8
_KINDS_OF_PLACE = ("file", "folder", "branch", "chat")
_FACTS_OF_THINGS = {
    "file": ("path", "kind"),
    "folder": ("path", "kind"),
    "branch": ("branch",),
    "table": ("table",),
    "chat": ("channel",),
    "email": ("to",),
    "package": ("name",),
}
_FRAMES_A_TARGET = GLUE | REJECTS | classes("I YOU IS MUST DONT APPLIES INSTEAD OPENER NAY PLAIN")
_LEADS_TO_TARGET = GLUE | PLACES | classes("APPLIES MUST NEEDS ASK THING DEED IF BOUND")


@dataclass(frozen=True, slots=True)
class Correction:
    change: d.AnyAmendment
    clauses: tuple[Utterance, ...]
    """Those that say it. If it is borne out, they say nothing else."""
    admitted: bool = False
    """The user owns up to a slip: "typo", "wrong file"."""

    def guess(self, displaces: Sequence[d.Directive]) -> d.Guess:
        where = self.change.where if isinstance(self.change, d.Narrow | d.Except) else ()
        return d.Guess(
            self.change, self.change.words, where=where, admitted=self.admitted, displaces=tuple(displaces)
        )


def correction_in(turn: Sequence[Utterance], last_turn: str) -> Correction | None:
    if len(turn) > _MOST_CLAUSES:
        return None
    meant = [said for said in turn if not (said.questions or said.supposes or is_hearsay(said))]
    restrictions = (_restriction(said, meant) or _leave_but_for(said) for said in meant)
    return next(filter(None, restrictions), None) or _generalisation(meant) or _swap(meant, last_turn)


def _restriction(said: Utterance, turn: Sequence[Utterance]) -> Correction | None:
    """What follows "only", where that says what the rule is for and not what the agent may do."""
    before, after = _around_only(said)
    if not after or has([*before, *after], "MAY", "ALLOWED") or has(said.marks, "ONCE"):
        return None
    if not (after[0].among(_LEADS_TO_TARGET) or hints_of(said)("narrows")) or is_about_the_work(said):
        return None
    elliptical = not without(before, (*GLUE, "OPENER", "YES", "IS", "YOU"))
    excuses = elliptical and has(after[:2], "ASK")
    cleft = elliptical and has(before, "IS") and has(after, "DONT", "HANDS_OFF")
    bound, narrows = _threshold(said, after), hints_of(*turn)("narrows")
    if not (narrows or excuses or cleft or (bound and elliptical)):
        return None
    clauses = tuple(other for other in turn if other is said or _only_comments(other))
    words = " ".join(other.text for other in clauses)
    rule = d.Reference(policies=tuple(denials(actions_named(without(after, PLACES)))))
    if bound:
        return Correction(d.Narrow(words, rule, bound=bound), clauses)
    within = list(takewhile(lambda word: not word.among(("EXCEPT", *REJECTS)), after))
    if where := places_in(within):
        return Correction(d.Narrow(words, rule, where), clauses)
    outside = after[len(within) :]
    where = places_in(outside) if has(outside[:1], "EXCEPT") else ()
    return Correction(d.Except(words, rule, where), clauses) if where else None


def _leave_but_for(said: Utterance) -> Correction | None:
    """ "No need to ask any more, except for main" leaves the rule for the exception alone."""
    leave = said.previous if said.previous and is_exception_to_leave(said) else said
    spared = said.words if leave is not said else list(dropwhile(lambda w: "EXCEPT" not in w, said.words))
    hints = hints_of(leave)
    if not (hints("waives") and (where := places_in(spared))) or hints("once", "briefly"):
        return None
    clauses = tuple(dict.fromkeys((leave, said)))
    rule = d.Reference(policies=tuple(denials(actions_named([w for w in leave.core if w not in spared]))))
    return Correction(d.Narrow(" ".join(one.text for one in clauses), rule, where), clauses)


def _around_only(said: Utterance) -> tuple[list[Word], list[Word]]:
    """The words before and after "only" or "just", as far as the nearest commas."""
    words = said.words
    at = next((at for at, word in enumerate(words) if is_only(word)), None)
    if at is None or has(words[:at][-1:], "NOT"):
        return [], []
    before = list(takewhile(lambda word: "COMMA" not in word, reversed(words[:at])))
    pairs = pairwise([*words[at + 1 :], Word("")])
    after = takewhile(lambda pair: "COMMA" not in pair[0] or pair[1].among(PLACES), pairs)
    return before[::-1], [word for word, _ in after]


def _only_comments(said: Utterance) -> bool:
    """Whether the clause goes with a correction: "that was too broad", "the rest is fine"."""
    hints = hints_of(said)
    aimed = has(said.words, *PLACES) and not hints("rest")
    return hints("narrows", "corrects", "slips") and not (aimed or has(said.words, "DONT"))


def _threshold(said: Utterance, after: Words) -> Bound | None:
    amounts = meanings(after, "AMOUNT") or meanings(after, "NUMBER")
    orders = any(word.commands for word in without(after, ("THING", "ASK", "MUST")))
    if len(amounts) != 1 or orders or not hints_of(said)("exceeds") or hints_of(said)("negated"):
        return None
    return Bound(comparison=">", amount=Decimal(amounts[0]))


def _generalisation(turn: Sequence[Utterance]) -> Correction | None:
    """ "Make that the whole folder", "make that any e-mail"."""
    said = next((said for said in turn if hints_of(said)("generalises")), None)
    if said is None:
        return None
    words = list(takewhile(lambda word: not word.among(REJECTS), said.core[2:]))
    clauses = tuple(
        other for other in turn if other.sentence is said.sentence and not has(other.core, "DONT")
    )
    named = without(words, (*GLUE, "EVERY"))
    if len(named) == 2 and named[1]["THING"] == "folder":
        folder = Selector(fact="path", values=(f"{named[0].bare.rstrip('/')}/",))
        return Correction(d.Widen(said.text, where=(folder,)), clauses)
    if where := places_in(words):
        return Correction(d.Widen(said.text, where=where), clauses)
    nouns = without(named, ("SERVICE",))
    facts = _FACTS_OF_THINGS.get(nouns[0]["THING"]) if len(nouns) == 1 else None
    return Correction(d.Generalise(said.text, facts=facts), clauses) if facts else None


def _swap(turn: Sequence[Utterance], last_turn: str) -> Correction | None:
    """ "I meant trunk, not main". If the old target goes unsaid, the last turn must have had only one."""
    cued = {said.sentence for said in turn if sentence_hints(said)("corrects", "slips")}
    clauses = tuple(said for said in turn if said.sentence in cued and not _explains(said))
    rejected = [word for said in clauses for word in rejected_in(said.words)]
    old = [word for word in rejected if word.among(PLACES)]
    if not (old or any(sentence_hints(said)("corrects") for said in clauses)):
        return None
    aimed = {said.sentence for said in clauses if has(said.words, *PLACES)}
    named = [
        word
        for said in clauses
        for word in said.words
        if said.sentence in aimed and word not in rejected and _is_telling(word, said)
    ]
    text = " ".join(dict.fromkeys(said.sentence.text for said in clauses))
    words = [word for said in clauses for word in said.words]
    if not old and (without(named, PLACES) or has(words, "PREPOSITION")):
        return None
    if named and not old and (len(named) > 1 or has(words, "ALSO")):
        return Correction(d.Widen(text, where=places_in(named)), clauses)
    if has(old, "ENV") and has(named, "PATH"):
        old = []  # In "live.yml, not staging", the second is short for a file.
    earlier = old or [w for said in utterances(segment(last_turn)[-_MOST_CLAUSES:]) for w in said.words]
    if len(named) != 1 or len({word.bare for word in earlier if word.among(PLACES)}) != 1:
        return None
    new = places_in(named) or (Selector(fact="name", values=(named[0].bare,)),)
    change = d.Widen(text, where=new, instead_of=places_in(earlier))
    return Correction(change, clauses, admitted=hints_of(*clauses)("slips"))


def _explains(said: Utterance) -> bool:
    """ "...; master is just a sandbox"."""
    return (
        has(said.core[:1], *PLACES)
        and has(said.core[1:2], "IS")
        and not hints_of(said)("corrects")
        and not said.opens_sentence
        and not has(said.core, "APPLIES")
    )


def _is_telling(word: Word, said: Utterance) -> bool:
    """Whether the word is a target, or else may be one or make the sentence a task."""
    framing = word.among(_FRAMES_A_TARGET) or word["THING"] in _KINDS_OF_PLACE or word["VERB"] == "touch"
    return word.among(PLACES) or (not framing and fold(word.text) in sentence_hints(said).rest)
