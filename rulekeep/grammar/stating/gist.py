"""The gist of a rule that no frame reads: a cue, and the deed on its forbidden side.

"Main is shared so we *never* force push", "sudo is *not something* I want to see", "you keep stashing,
*don't*". The rest of such a clause is unread, so its rule asks where it would deny.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, takewhile

from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.stating.gates import ALL_WORK, Statement, approvals, denials, hold_on, is_request
from rulekeep.grammar.syntax.clauses import Clause
from rulekeep.grammar.syntax.words import (
    GLUE,
    MARKS,
    PLACES,
    TARGETS,
    Word,
    Words,
    classes,
    has,
    implied,
    without,
)
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Action

_PLAUSIBLE = 0.15
"""The scorer's belief in a rule or a hold from which a cue is trusted."""
_LIKELY = 0.5
"""The belief that tells a lasting choice from one that holds for a single request."""
_LONGEST_CLAUSE = 30
_LONGEST_DEED = 12
_NEARBY = 3

_NEGATIVE = classes("DONT NOT NO NOTHING NEEDNT")
_ASKING = classes("ASK CONSENT I_SAY")
_CONDITIONS = classes("IF BEFORE AFTER UNTIL UNLESS WITHOUT")
_PERSONS = classes("YOU WE")
_AUXILIARIES = classes("IS MUST MAY NEEDS")
_ENDS_DEED = _NEGATIVE | _ASKING | _CONDITIONS | _PERSONS | _AUXILIARIES
_ENDS_DEED |= classes("I INSTEAD_OF BANNED ALLOWED MINE ONLY FIRST THEN OBJECTION")
_CONDEMNS = classes("BANNED OBJECTION MINE")
_QUALIFIES = classes("PREPOSITION RELATIVE FOLLOWING")
_CUES = _NEGATIVE | _ASKING | classes("STOP HANDS_OFF BANNED OBJECTION WEARY INSTEAD_OF MINE WITHOUT")
_EVERYTHING = (
    *ALL_WORK,
    *(Action(effect=effect) for effect in ("run", "tool", "delete", "db.access", "file.access")),
)
_SETTLED = classes("permit waiver release order only")
"""Frames in which a negative word forbids nothing, or not the deed beside it."""


def gist(said: Utterance) -> Statement:
    """An unsure rule on what the clause seems to forbid, or to reserve for the user's approval."""
    core = said.core
    if not has(core, *_CUES) or len(core) > _LONGEST_CLAUSE or not _is_believed(said):
        return Statement()
    if said.frame.kind in _SETTLED or has(core, "EXCEPT", "NEEDNT") or has(said.marks, "ONCE"):
        return Statement()
    gated = has(without(core, ("MUST",)), *_ASKING)
    conditional = has(core, *(_CONDITIONS if not gated else ()))
    for words in (*_after_cue(said), *_judged(said), *_gated(core), *_spurned(said)):
        if deed := _bound(said, words, partly=conditional):
            if said.frame["go_ahead"]:
                return hold_on(deed.actions)
            asked = approvals(deed.actions, requested=is_request(core)) if gated else []
            return Statement(asked or denials(deed.actions), sure=False, antecedent=deed.antecedent)
    deed = _pointed_at(said)
    policies = approvals(deed.actions) if gated else denials(deed.actions)
    return Statement(policies, sure=False, antecedent=deed.antecedent)


def embedded(said: Utterance) -> Utterance | None:
    """The rule inside "I need you to understand that ...", as a clause of its own."""
    core = said.core
    at = next((at for at, word in enumerate(core[1:-2], 1) if word.text.lower() == "that"), 0)
    preface, inner = core[:at], core[at + 1 :]
    if not (at and has(inner, *_CUES) and _is_believed(said)) or has(
        preface[-1:], "THING", "ANYTHING", "PATH"
    ):
        return None
    if has(preface, *_NEGATIVE, "IF") or not has(preface, "I", "MY", "MUST", "I_SAY", "RULE"):
        return None
    marks = [word for word in said.words if word.among(MARKS) and word not in inner]
    return replace(said, clause=Clause([*marks, *inner], said.clause.joint))


def _is_believed(said: Utterance) -> bool:
    """A shouted ban is meant for the agent, however much the sentence reads like a specification."""
    scored = said.score
    shouted = any("DONT" in word and word.text.isupper() for word in said.core)
    return scored.rule + scored.hold >= max(_PLAUSIBLE, 0 if shouted else scored.spec, scored.lift)


def _after_cue(said: Utterance) -> Iterator[Words]:
    """What follows the clause's first negative, if that is meant for the agent."""
    core = said.core
    at = next((at for at, word in enumerate(core) if word.among(_CUES - _ASKING)), None)
    if at is None or (has(without(core[:at], ("MUST",)), *_ASKING) and not has(core[:at], "THEN")):
        return
    cue, after = core[at], list(dropwhile(_is_padding, core[at + 1 :]))
    if not after or not (said.frame.kind == "ban" or _is_addressed(cue, core[:at], after)):
        return
    if cue["HANDS_OFF"] in ("change", "access"):
        yield [implied("VERB", cue["HANDS_OFF"]), *after]
    elif cue["STOP"] == "doing" or "WEARY" in cue:
        # "Stop the gradle daemon" is about a process.
        yield from (
            [after] if _is_nominal(after[0]) and after[-1]["THING"] not in ("process", "service") else ()
        )
    elif "DONT" in cue and (at or cue["DONT"] in ("plain", "never")):
        yield from [after] if after[0].among(("VERB", "LIGHT", *TARGETS)) else ()
    elif "NOTHING" in cue and after[0].forms & {"participle", "finite"} and "VERB" in after[0]:
        yield [after[0], implied("ANYTHING"), *after[1:]]
    elif "NO" in cue and (_is_nominal(after[0]) or ("DEED" in after[0] and has(after, *TARGETS))):
        yield after


def _is_addressed(cue: Word, before: Words, after: Words) -> bool:
    """Whether the agent is the one who is not to act. "If you don't" only supposes."""
    subject = without(before, (*_AUXILIARIES, "KINDLY"))
    if not subject or "WEARY" in cue or cue.text.lower().startswith("i "):
        return True
    if "NO" in cue and before[-1].text.lower().endswith(" be") and subject[-1].text.lower() == "there":
        return True
    if has(subject[-2:-1], "IF"):
        return False
    if cue.text.lower() == "not to":
        return has(before, "YOU", "MUST")
    if "NO" in cue and len(before) == 1 and not before[0].among(("THING", "VERB", "I", "IS")):
        return has(after, *TARGETS)
    if "WE" in subject[-1]:
        return not has(subject, "I")
    return subject[-1].among(("YOU", "THEN")) or subject[-1]["THING"] == "subagent"


def _is_nominal(word: Word) -> bool:
    """Whether the word names a deed without ordering it."""
    return word.among(("COMMAND", "FLAG")) or "gerund" in word.forms


def _is_padding(word: Word) -> bool:
    """The "to" of "you are never *to* connect", and the like."""
    return word.among(("YOU", "IS", "DEFINITE")) or word.text.lower() in ("to", "with", "do")


def _judged(said: Utterance) -> Iterator[Words]:
    """A subject that the rest of the clause condemns: "*editing x* is cheating and not allowed"."""
    core = said.core
    subject = list(takewhile(lambda word: not (word.among(_ENDS_DEED) or "THROUGH" in word), core))
    verdict = core[len(subject) :]
    if not subject or not verdict:
        return
    negatives = [at for at, word in enumerate(verdict) if word.among(("NOT", "DONT", "INSTEAD_OF"))]
    if has(verdict, *_CONDEMNS):
        condemned = has(verdict[: min(negatives, default=None)], *_CONDEMNS)
    elif negatives == [len(verdict) - 1] and has(verdict[:1], "IS"):
        # "Tagging is fine, deleting tags *isn't*"
        condemned = said.previous is not None and said.previous.frame.kind == "permit"
    else:
        condemned = len(negatives) == 1 and _is_refusal(verdict[negatives[0] + 1 :])
    if condemned and (_is_nominal(subject[0]) or "DEED" in subject[0]):
        yield subject


def _is_refusal(negated: Words) -> bool:
    """ "... not *allowed*", "... not *to be used*", "... not *you*"."""
    rest = without(negated, ("PREPOSITION", "IS"))
    opens = any("ALLOWED" in word or word["VERB"] in ("use", "run") for word in rest[:1])
    return opens or (len(rest) == 1 and "YOU" in rest[0])


def _gated(core: Words) -> Iterator[Words]:
    """The deed beside a call for approval: "*any refund*, you ask me first"."""
    at = next((at for at, word in enumerate(core) if word["ASK"] == "ask" or "CONSENT" in word), None)
    if at is None or has(core, *_NEGATIVE, "STOP", "WITHOUT", "FREELY", "WEARY"):
        return
    after = list(dropwhile(lambda word: "BEFORE" not in word, core[at:]))[1:]
    if after:
        yield list(dropwhile(lambda word: word.among(_PERSONS), after))
    if at and has(core, "FIRST", "BEFORE", "NEEDS", "MUST") and not core[0].among(_ENDS_DEED):
        yield from () if core[0].commands and "DEED" not in core[0] else [core[:at]]
    if at and has(after[:1], "PRONOUN") and "THING" in core[0]:
        yield [*after[1:2], core[0]]
    if not at and core[0].text.lower().startswith("i "):
        yield core[1:]


def _spurned(said: Utterance) -> Iterator[Words]:
    """The wrong side of a choice: "push to dev, *not to main*", "*never* the system *gradle*"."""
    core, rejected = said.core, said.frame["rejected"][1:]
    if said.score.rule < _LIKELY:
        return
    chosen = said.act
    if core[0].text.lower() == "not to" and said.previous and not said.opens_sentence:
        chosen, rejected = said.previous.act, [implied("PREPOSITION", "to"), *core[1:]]
    parallel = has(chosen[1:2], "PREPOSITION") and has(rejected[:1], "PREPOSITION")
    if parallel and chosen[0].commands and has(rejected[1:2], *PLACES):
        yield [chosen[0], *rejected]
    named = without(core, (*GLUE, "NOT", "DONT"))
    commands = [word for word in named if "COMMAND" in word]
    negated = ("NOT" in core[0] or core[0]["DONT"] == "never") and not has(core, "PREPOSITION")
    after_ban = said.previous is not None and said.previous.frame.kind in ("ban", "refusal")
    negated |= after_ban and "NOT" in core[-1] and has(said.marks, "ALSO")
    only_programs = bool(commands) and named[-len(commands) :] == commands and len(named) <= len(commands) + 1
    if negated and only_programs and not named[0].commands:
        yield [word for command in commands for word in (implied("OR"), command)][1:]


def _is_bare_cue(core: Words) -> bool:
    """Whether a clause forbids or gates something and leaves unsaid what: "don't", "so ask me each time"."""
    named = [w for w in without(core, (*GLUE, "YOU", "MUST", "EVERY", "FIRST", "WH")) if w["VERB"] != "act"]
    if len(named) != 1:
        return False
    cue = named[0]
    stops = cue["STOP"] == "doing" and len(core) > 1
    return stops or cue["DONT"] in ("plain", "never") or cue["ASK"] == "ask" or "OBJECTION" in cue


def _pointed_at(said: Utterance) -> Deed:
    """The deed in the clauses before it that a bare cue answers."""
    if not _is_bare_cue(said.core):
        return Deed()
    for other in list(said.earlier())[:_NEARBY]:
        if has(other.core, *_NEGATIVE) or other.frame.kind in ("instruction", "permit"):
            break
        for words in _blamed(other.core):
            if deed := _bound(other, words, partly=True):
                return replace(deed, antecedent=words[0])
    return Deed()


def _blamed(core: Words) -> Iterator[Words]:
    """What a complaint is about: its subject, what "you" did, or the one command in it."""
    if core and "gerund" in core[0].forms:
        named = next((at for at, word in enumerate(core[1:], 2) if word.among(("THING", *TARGETS))), 0)
        yield from (core[:end] for end in (named + 1, named) if named)
        yield from [core[:1]] if len(core) > 1 and "finite" in core[1].forms else ()
    if has(core[:1], "KEEPS", "YOU") and any(word.forms & {"gerund", "participle"} for word in core[1:2]):
        yield core[1:]
    commands = [word for word in core if word.among(("COMMAND", "FLAG"))]
    if len(commands) == 1 and (has(core, "YOU", "KEEPS") or core[0] is commands[0]):
        yield commands


def _bound(said: Utterance, words: Words, *, partly: bool) -> Deed:
    """The deed that the words open with, less the qualifiers that cannot be read.

    One that is only `partly` read must be so rare that asking about it each time is bearable.
    """
    span = list(takewhile(lambda word: not word.among(_ENDS_DEED), words[:_LONGEST_DEED]))
    cuts = [at for at, word in enumerate(span) if at > 1 and word.among(_QUALIFIES)]
    for end in (len(span), *reversed(cuts)) if span else ():
        if has(span[end:], *PLACES):
            break
        deed = said.deed(span[:end])
        whole = deed.sure and end == len(span) and not partly and not has(span, "PRONOUN")
        if deed and not deed.comparison.startswith("<") and deed.count is None and (whole or deed.rare):
            return Deed() if deed.actions[0] in _EVERYTHING else deed
    return Deed()
