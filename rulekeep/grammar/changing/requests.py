"""Plain instructions, which end a halt and may be the word that a hold waits for."""

from __future__ import annotations

from itertools import takewhile

from rulekeep.grammar.hints import hints_of
from rulekeep.grammar.syntax.words import MARKS, TARGETS, Word, classes, has, meanings, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.directives import Request
from rulekeep.rules.policies import Action

EDITING = (Action(effect="file.write"),)
_LIKELY_TASK, _POSSIBLE_TASK = 0.6, 0.2
_OPENS_OBJECT = TARGETS | classes("DETERMINER PRONOUN ME EVERY ANYTHING THING")


def request_of(said: Utterance) -> Request | None:
    """The clause as a plain instruction, with what it asks for as far as that is known."""
    frame, go = said.frame, go_word(said)
    ordered = frame.kind in ("instruction", "duty", "only", "order") and not (
        said.standing or frame["opening"]
    )
    if has(said.core, "KEEPS") or hints_of(said)("inquires"):
        return None
    if _dictates(said):
        to, channel = (meanings(said.words, name)[:1] for name in ("ADDRESS", "CHANNEL"))
        return Request(said.text, (Action.of("message.send", **{"to": to} if to else {"channel": channel}),))
    if said.questions or said.supposes or not (go or ordered):
        return Request(said.text) if _sounds_like_an_order(said) else None
    words = [word for word in said.core if word.start >= go.end] if go else said.act or frame["need"]
    if (go and go["GO"] == "on") or hints_of(said)("plans"):
        return Request(said.text)
    commanded = bool(words) and (words[0].commands or "infinitive" in words[-1].forms)
    deed = said.deed(without(words, ("ONLY",)), loosely=True) if go or (ordered and commanded) else None
    actions = deed.actions if deed else EDITING if go else ()
    only = has(said.core, "ONLY") or bool(go and has(words, "NUMBER", "ORDINAL", "PATH"))
    if only and actions == EDITING and (paths := meanings(words, "PATH")):
        actions = (Action.of("file.write", path=paths),)
    return Request(said.text, actions, deed.uses if deed else 1, only)


def _sounds_like_an_order(said: Utterance) -> bool:
    """Whether a clause is an instruction although its verb is unknown, or its form is not that of one."""
    hints, core, task = hints_of(said), without(said.core, ("FIRST", "INSTEAD", "THEN")), said.score.task
    if (
        not core
        or said.standing
        or has(core[:1], "DONT", "NO", "STOP", "WAIT")
        or has(said.phrases[:1], "WH")
    ):
        return False
    if hints("asks") and hints.rest and (task >= _POSSIBLE_TASK or has(core[:2], "KINDLY", "MAY")):
        return True
    if said.questions or has(core[:1], "I", "YOU", "PRONOUN", "DETERMINER", "IS") or has(core[1:2], "IS"):
        return False
    imperative = core[0].commands or (not core[0].senses and has(said.words[1:3], *_OPENS_OBJECT, "FILLER"))
    return task >= (_POSSIBLE_TASK if imperative else _LIKELY_TASK)


def is_aside(said: Utterance) -> bool:
    """Whether a clause only sounds like a rule, as a question, a motive or the text of a message may."""
    inquires = hints_of(said)("inquires") and not (said.opens_sentence or has(said.words, *MARKS, "IF"))
    return inquires or _is_motive(said) or _dictates(said)


def _dictates(said: Utterance) -> bool:
    """ "Schreib an kita@example.org, dass wir *heute* später kommen": the time is the message's."""
    order = list(takewhile(lambda word: not word.among(("THAT", "RELATIVE")), said.words))
    plain = not has(order, *MARKS, "DONT", "NO", "NOT", "NOTHING", "ONLY", "IF") and not said.declared
    return (
        plain
        and len(order) < len(said.words)
        and has(order, "ADDRESS", "CHANNEL")
        and order[0]["VERB"] in ("send", "post")
    )


def _is_motive(said: Utterance) -> bool:
    """Whether a clause after a rule only tells what the user is after: "..., ich will üben"."""
    hints = hints_of(said)
    own = len(hints.rest) <= 1 and not (has(said.words, "YOU") or hints("negated", "lasts"))
    return not said.opens_sentence and hints("wants") and own


def go_word(said: Utterance) -> Word | None:
    """The "go ahead with" or "carry on with" that opens an instruction."""
    opening = without(said.phrases[:3], ("YOU", "MAY", "KINDLY"))
    return opening[0] if opening and opening[0]["GO"] in ("ahead", "on") else None
