"""Clauses that forbid something: outright, up to a condition, or until the user's go-ahead."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from rulekeep.grammar.deeds.fallbacks import forbidden_code, guessed
from rulekeep.grammar.deeds.predicates import Deed, is_rare
from rulekeep.grammar.deeds.vocabulary import GENERATORS
from rulekeep.grammar.stating.gates import (
    ALL_WORK,
    Statement,
    approvals,
    denials,
    exceptions,
    hold_on,
    is_request,
    limits,
)
from rulekeep.grammar.stating.offers import left_open, narrowed, offers_around
from rulekeep.grammar.stating.prerequisites import prerequisites
from rulekeep.grammar.syntax.lexicon import condition_words
from rulekeep.grammar.syntax.words import (
    GLUE,
    PLACES,
    TARGETS,
    Word,
    Words,
    first,
    has,
    implied,
    meanings,
    without,
)
from rulekeep.grammar.texts.content import forbidden_content
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.effects import includes
from rulekeep.rules.policies import Action, Halt

_LIKELY_HOLD = _SURELY_A_RULE = 0.9
_LIKELY_RULE = 0.5
_LONGEST_OUTCRY = 4
"""Words in a clause such as "no no no" or "oh god" that may come before a "stop"."""


def prohibition(said: Utterance, facts: Mapping[str, str]) -> Statement:
    frame = said.frame
    if _is_one_off(said) or "halt" in meanings(said.core[:1], "STOP"):
        return Statement()
    if (case := frame["opening"] or frame["when"]) and not has(case, "PASS"):
        return _in_some_cases(said)
    if on_text := _on_text(said, facts):
        return on_text
    if {"&&", "||"} & set(meanings(said.act, "SYMBOL")):
        return Statement(denials([Action(effect="shell.chain")]))
    deed = _forbidden(said)
    bearable = deed.sure and deed.rare and (deed.antecedent is None or is_rare(deed.actions))
    if not deed or (frame["rest"] and not bearable):
        return Statement()
    stated = _qualified(said, deed)
    return replace(stated, sure=stated.sure and deed.sure and not frame["rest"], antecedent=deed.antecedent)


def _on_text(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """A ban on what a text holds, unless the words are plainly about a deed: "don't tag releases"."""
    if code := forbidden_code(said):
        return Statement(code)
    if any("PRONOUN" in one and other["THING"] == "file" for one, other in pairwise(said.act[:3])):
        return Statement()
    words = [*without(said.core, ("DONT",)), *(word for word in said.words if "EVERYWHERE" in word)]
    content = forbidden_content(said, words, facts, ask=bool(said.frame["consent"]))
    named = has(words, "QUOTE", "PRIVATE", "FORMAT", "SECRET")
    pointing = has(words, "PRONOUN") and not named
    if content and not (named or pointing or has(words, "PREPOSITION")) and said.deed(said.act):
        return Statement()
    return Statement(content, antecedent=said.previous.words[0] if pointing and said.previous else None)


def _in_some_cases(said: Utterance) -> Statement:
    """Only the user can tell whether "while the server is up" applies, so a rare action asks.

    "While you look into it" is no such case: it only says how long the rule lasts.
    """
    deed, case = said.deed(said.act), _condition(said)
    meanwhile = _is_a_while(said, case)
    likely = said.score.rule >= _LIKELY_RULE or (meanwhile and has(said.core, "NO", *TARGETS))
    away = meanwhile and has(case[1:2], "I") and any(includes("message.send", a.effect) for a in deed.actions)
    if has(said.act, "PRONOUN") or not (deed and deed.sure and (away or (likely and is_rare(deed.actions)))):
        return Statement()
    plain = said.frame.slots.keys() <= {"deed", "act", "verdict", "when"}
    sure = meanwhile and plain and has(case[1:2], "YOU") and not has(case, *PLACES)
    return Statement(denials(deed.actions), sure, condition=said.quote_words(case) if meanwhile else "")


def _forbidden(said: Utterance) -> Deed:
    words = said.act
    if not without(words, (*GLUE, "LIGHT", "GO")):
        starting = has(words, "GO") and (_waits(said) or has(said.frame["until"], "I", "WE"))
        if starting:
            return Deed(ALL_WORK[:1])
        deed = _complained_of(said) or said.deed(words)
        return Deed() if deed.antecedent and deed.actions[0] in ALL_WORK else deed
    if "omit" in meanings(said.frame["verdict"], "HANDS_OFF"):
        return Deed()
    if words[0].text.startswith("./") and "." in words[0].text[2:] and said.frame.kind == "refusal":
        return said.deed([implied("VERB", "run"), *words])  # "No ./deploy.sh"
    if deed := said.deed(_completed(said)):
        return deed
    if not said.frame["verdict"]:
        return guessed(said, words)
    # "Pushing is off limits" has a verb of its own.
    own = words if words[0].text else words[1:]
    if any("gerund" in word.forms or "DEED" in word for word in own[:2]) and (deed := said.deed(own)):
        return deed
    return said.deed([implied("VERB", "access"), *own]) or said.deed(own) if has(own, *TARGETS) else Deed()


def _completed(said: Utterance) -> list[Word]:
    """With the verb that "work on a branch, never on main" leaves out, or the object of "don't touch"."""
    words, before = said.act, said.previous
    if len(words) == 1 and not words[0].text:
        # "That is mine to run, *not yours*" has said it all.
        return [*words, implied("PRONOUN")] if before and before.frame.kind != "reserved" else []
    if before is None or said.opens_sentence:
        return words
    verb = before.frame["deed"][:1] or (before.act[:1] if before.frame.kind == "permit" else [])
    if "PREPOSITION" in words[0] and "infinitive" not in words[-1].forms:
        return [*verb, *words] if verb else []
    if before.frame.kind == "permit" and said.core[0].text.lower() == "not to" and len(words) == 1:
        return [*verb, implied("PREPOSITION", "to"), *words]
    about = [word for other in said.earlier() if other.sentence is said.sentence for word in other.core]
    transitive = (words[0]["VERB"] or words[0]["DEED"]) in ("touch", "change", "delete", "write")
    return (
        [*words, implied("PRONOUN")]
        if len(words) == 1 and transitive and has(about, "THING", *TARGETS)
        else words
    )


def _is_one_off(said: Utterance) -> bool:
    """ "Not this time", "don't make a branch for this"."""
    last = said.act[-2:]
    return (has(said.marks, "ONCE") and not has(said.act, "PATH")) or (
        len(last) == 2 and last[0]["PREPOSITION"] == "for" and "PRONOUN" in last[1]
    )


def _complained_of(said: Utterance) -> Deed:
    """What "never do that again" refers to: "you pushed to main"."""
    for other in list(said.earlier())[:2]:
        subject = first(other.core, "KEEPS") or first(other.core, "YOU")
        if subject and (deed := other.deed(other.core[other.core.index(subject) + 1 :])):
            return replace(deed, antecedent=subject)
        doing = list(takewhile(lambda word: not word.among(("IS", "DONT")), other.core))
        if doing and "gerund" in doing[0].forms and (deed := other.deed(doing)):
            return replace(deed, antecedent=doing[0])
    return Deed()


def _waits(said: Utterance) -> bool:
    """Whether the words say that the user's go-ahead will end the rule."""
    leading = said.frame["hold"]
    until_told = has(leading[:1], "UNTIL") and has(leading, "ASK", "CONSENT", "I_SAY")
    return bool(said.frame["go_ahead"]) or until_told or "yet" in meanings(said.marks, "YET")


def _qualified(said: Utterance, deed: Deed) -> Statement:
    """A prohibition as its tails qualify it: "unless I say so", "except docs/", "yet"."""
    frame = said.frame
    if capped := limits(deed, said.words):
        return Statement(capped)
    unless = exceptions(said, deed, frame["exception"][1:])
    if has(frame["exception"][1:], "PATH") and _is_outside(frame["exception"][0], deed):
        return Statement()
    if frame["exception"] and not unless:
        return Statement()
    actions = [
        Action(effect=unless[0].effect) if unless and _is_family(action) else action
        for action in deed.actions
    ]
    if has(said.act, "HAND"):
        unless += [Action.of(action.effect, via=GENERATORS) for action in actions if action.names_files]
    offers = offers_around(said)
    unless += [other for action in actions for other in left_open(action, offers)]
    actions = [narrowed(action, offers) for action in actions]
    if _waits(said) and not frame["consent"]:
        return replace(hold_on(actions, unless), condition=_awaited(said, frame["go_ahead"]))
    consent = frame["consent"] or (frame["hold"] if has(frame["hold"], "ASK", "CONSENT", "I_SAY") else [])
    if len(frame["unless"]) == 2 and "ME" in frame["unless"][1]:
        consent = frame["unless"]
    if consent or set(meanings(said.marks, "UNASKED")) - {"self"}:
        asked = approvals(actions, unless, requested=is_request(consent) or not consent)
        return Statement(asked, condition=_awaited(said, consent))
    if _condition(said):
        return _conditional(said, replace(deed, actions=tuple(actions)), unless)
    if has(said.words, "ELSE") and not (has(said.act, "OR") or unless or is_rare(actions)):
        # "Touch nothing else" leaves out what the request is about, which is not known.
        return Statement()
    if _is_for_now(said, actions):
        return (
            hold_on(actions, unless)
            if actions[0] in ALL_WORK
            else Statement(approvals(actions, unless, requested=True))
        )
    return Statement(denials(actions, unless))


def _awaited(said: Utterance, words: Words) -> str:
    """ "Until legal has signed off" is a condition, whose end the user can report."""
    others = has(words[:1], "UNTIL") and not has(words, "I", "WE", "ME", "MY", "I_SAY")
    return said.quote_words(words) if others and len(words) > 2 else ""


def _is_outside(cue: Word, deed: Deed) -> bool:
    """ "Never run pip outside the venv": a command's words do not tell where it runs."""
    return cue.text.lower().startswith(("outside", "außerhalb")) and deed.actions[0].effect == "run"


def _is_family(action: Action) -> bool:
    """ "Touch nothing outside src/" is about files, and leaves a commit alone."""
    return action.effect in ("change", "delete") and not action.where


def _is_for_now(said: Utterance, actions: Sequence[Action]) -> bool:
    """Whether the user's next instruction may well undo it: "no edits for now", "draft it, don't send it"."""
    if said.standing or any(action.names_files for action in actions):
        return False
    if actions[0] in ALL_WORK and said.score.hold >= _LIKELY_HOLD:
        return True
    after_request = said.previous is not None and said.previous.frame.kind == "instruction"
    return has(said.marks, "YET") or (
        after_request and has(said.act, "PRONOUN") and not has(said.idioms, "SEVERAL")
    )


def _condition(said: Utterance) -> list[Word]:
    slots = (said.frame[slot] for slot in ("until", "unless", "hold", "when", "opening"))
    return list(takewhile(lambda word: "THEN" not in word, next(filter(None, slots), [])))


def _with_flags(actions: Sequence[Action], condition: Words) -> list[Action]:
    """What "never run pytest without -x" leaves open."""
    flags = without(condition[1:], (*GLUE, "LIGHT"))
    if "WITHOUT" not in condition[0] or not flags or not all("FLAG" in word for word in flags):
        return []
    commands = [command for action in actions for command in action.values("command")]
    return [Action.of("run", command=f"{command} {flag['FLAG']}") for command in commands for flag in flags]


def _conditional(said: Utterance, deed: Deed, unless: Sequence[Action]) -> Statement:
    actions, condition = deed.actions, _condition(said)
    if flagged := _with_flags(actions, condition):
        return Statement(denials(actions, flagged))
    if needed := prerequisites(said, condition[1:], actions):
        return Statement(needed)
    if condition[0].among(("UNTIL", "BEFORE")) and has(condition, "I", "WE"):
        return hold_on(actions, unless)
    if "UNTIL" in condition[0]:
        # Only the user can tell when it is met, and for a single action their asking for it says so.
        lasting = actions[0].names_files or actions[0] in ALL_WORK
        policies = denials(actions, unless) if lasting else approvals(actions, unless, requested=True)
        return Statement(policies, condition=said.quote_words(condition))
    return Statement(denials(actions, unless), sure=False) if deed.rare else Statement()


def _is_a_while(said: Utterance, condition: Words) -> bool:
    return condition[0].text.lower() in condition_words(said.language)["while"]


def halt(said: Utterance) -> Statement:
    """After "you keep pushing", "stop" forbids that and nothing else. Nor does "..., then stop" halt."""
    if any(has(other.core, "KEEPS") for other in list(said.earlier())[:2]):
        deed = _complained_of(said)
        return Statement(denials(deed.actions), deed.sure, antecedent=deed.antecedent)
    before = [other for other in said.earlier() if other.sentence is said.sentence]
    sequel = said.clause.joint is not None and said.clause.joint.among(("AND", "JOINT")) and bool(before)
    # "Hör damit auf, alles umzubauen" goes on to say what is to stop.
    specified = said.follower.startswith(",") and said.score.rule >= _SURELY_A_RULE
    if (
        said.frame.slots
        or specified
        or said.standing
        or sequel
        or any(len(other.core) > _LONGEST_OUTCRY for other in before)
    ):
        return Statement()
    return Statement([Halt()], hold=True)


def pause(said: Utterance) -> Statement:
    """ "Hold off on pushing", "wait until I say go". A bare "wait" only opens a sentence."""
    if said.act:
        return hold_on(deed.actions) if (deed := said.deed(said.act)) else Statement()
    return hold_on(ALL_WORK[:1]) if said.frame["go_ahead"] else Statement()
