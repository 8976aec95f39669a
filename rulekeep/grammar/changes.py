"""Clauses that lift or change a rule, or ask about the rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import dropwhile

from rulekeep.grammar.actions import compose
from rulekeep.grammar.formats import format_policies
from rulekeep.grammar.frames import Frame, parse
from rulekeep.grammar.gates import denials
from rulekeep.grammar.objects import read_object
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import GLUE, TARGETS, Word, Words, first, has, implied, meanings, without
from rulekeep.rules import directives as d
from rulekeep.rules.policies import Policy, Selector
from rulekeep.rules.rule import Moment, Scope

_CUES = ("RULE", "RULE_ID", "DROP", "PAUSE", "RESTORE", "VOID", "BACK", "APPLIES", "SAME", "KEEP", "PROMOTE", "UNDO", "RECITE", "MISREAD", "EXCEPT", "RETUNE", "NARROW")  # fmt: skip
_UNTELLING = GLUE | {
    "RULE", "RULE_ID", "PLAIN", "EVERY", "ORDINAL", "YOU", "I", "WE", "IS", "MAY", "MUST", "DONT", "NO", "NOT", "NEEDNT",
    "ONLY", "LIGHT", "BEFORE", "FIRST", "WITHOUT", "FREELY", "ALLOWED", "BANNED", "ME", "OPENER", "NEEDS", "UNASKED",
    "ASK", "CONSENT", "STOP", "KINDLY", "VOID", "NUMBER", "AMOUNT",
}  # fmt: skip


def amendment_of(said: Utterance, now: Moment, *, after_rule: Callable[[], bool]) -> d.Directive | None:
    """`after_rule` tells whether a rule was just stated, so that a bare "scratch that" can mean it."""
    if hinted := _hinted(said, after_rule):
        return hinted
    if not has(said.phrases, *_CUES):
        return None
    frame = parse([_as_rule(word) for word in said.phrases], said.language, "changes")
    if frame.kind in _ABOUT_THE_RULES:
        return _ABOUT_THE_RULES[frame.kind](said.text)
    if not frame.kind or said.questions or has(said.idioms, "UNREAL"):
        return None
    subject = frame["rule"] or _rule_before(said, frame)
    vague = frame["vague"]
    if not subject and (
        without(vague, (*GLUE, "EVERY", "NUMBER", "AMOUNT")) and frame.kind not in ("revoke", "keep")
    ):
        return None
    if not _is_about_a_rule(said, frame, subject, after_rule):
        return None
    rule = reference_to(subject or vague)
    return _amendment(said, frame, rule, now) if not _is_undecided(subject) else None


_ABOUT_THE_RULES: Mapping[str, Callable[[str], d.Directive]] = {
    "undo": lambda _: d.Undo(),
    "recite": lambda _: d.Recite(),
    "misread": d.Revoke,
    "promote": d.Confirm,
}


def _hinted(said: Utterance, after_rule: Callable[[], bool]) -> d.Directive | None:
    """Amendments that lean on what was just said: "develop too", "just ask me instead"."""
    words = without(said.core, GLUE)
    if said.questions or not words:
        return None
    if all(word.among((*TARGETS, "BRANCH", "ENV")) for word in words) and has(said.marks, "ALSO"):
        return _widening(said.text, d.Reference(), words) if said.previous is None and after_rule() else None
    if (
        has(words, "ASK")
        and has(words, "INSTEAD")
        and not without(words, ("ASK", "INSTEAD", "FIRST", "YOU", "MAY"))
    ):
        return (
            d.Reweigh(said.text, ask=True) if not any(has(o.core, "DONT") for o in said.earlier()) else None
        )
    if has(said.idioms, "UNASKABLE") and len(words) <= 2 and after_rule():
        return d.Reweigh(said.text, ask=False)
    return None


def _as_rule(word: Word) -> Word:
    """An id is a rule, and a noun that is one only counts as that."""
    if "RULE_ID" in word:
        return Word(word.text, word.start, word.end, {"RULE": "rule", **word.senses})
    return word


def _rule_before(said: Utterance, frame: Frame) -> list[Word]:
    """The rule in "that rule about stories, drop it"."""
    previous = said.previous
    if (
        previous
        and not said.opens_sentence
        and has(previous.phrases, "RULE")
        and not without(frame["vague"], GLUE)
    ):
        return previous.phrases
    return []


def _is_about_a_rule(said: Utterance, frame: Frame, subject: Words, after_rule: Callable[[], bool]) -> bool:
    """Most of these verbs and nouns have an everyday sense too: "drop it", "raise the limit"."""
    nouns = meanings(subject, "RULE")
    clear = "clear" in meanings(said.phrases, "DROP")
    if {"rule", "said"} & set(nouns):
        return frame.kind != "resume" or has(said.idioms, "BACK", "RESTORE", "AGAIN")
    if frame.kind in ("narrow", "widen", "exempt"):
        exact = has(frame["target"], *TARGETS, "BRANCH", "ENV") or any(
            "gerund" in word.forms for word in frame["target"]
        )
        if frame.kind == "exempt" and not has(said.phrases, "APPLIES", "IS"):
            return exact and after_rule()
        return bool(nouns) or exact or after_rule()
    if frame.kind == "keep":
        return not without(frame["vague"], (*GLUE, "EVERY"))
    if frame.kind == "retune":
        return len(keywords_in(subject)) <= 3 and (bool(nouns) or after_rule())
    if nouns:
        return (
            clear
            or frame.kind != "revoke"
            or said.score.lift > 0.2
            or has(said.phrases, "VOID")
            or after_rule()
        )
    if frame.kind == "revoke" and without(frame["vague"], (*GLUE, "EVERY")):
        return (
            has(frame["vague"], "FORMAT", "LANGUAGE")
            and (clear or has(said.phrases, "VOID"))
            or clear
            and said.score.lift > 0.5
        )
    return frame.kind == "revoke" and (clear or has(said.phrases, "APPLIES")) and after_rule()


def _is_undecided(subject: Words) -> bool:
    """ "One of those rules" names none of them."""
    several = any("RULE" in word and "plural" in word.forms for word in subject)
    return several and any(word["NUMBER"] == "1" or word.text.lower().startswith(("one of", "eine ", "some")) or word.text.lower() == "eine" for word in subject)  # fmt: skip


def _amendment(said: Utterance, frame: Frame, rule: d.Reference, now: Moment) -> d.Directive | None:
    words, target = said.text, frame["target"]
    scope = scope_of(said.marks, now)
    if frame["until"]:
        scope = scope.model_copy(
            update={"condition": said.quote(frame["until"][0].start, frame["until"][-1].end)}
        )
    match frame.kind:
        case "revoke" if has(said.marks, "ONCE"):
            return d.Permit(words, rule, lasting=False)
        case "revoke" if scope == Scope() and not has(said.marks, "YET"):
            return d.Revoke(words, rule)
        case "revoke" | "suspend":
            return d.Suspend(words, rule, scope)
        case "resume":
            return d.Resume(words, rule)
        case "keep":
            return d.Keep(words, rule, "owner" if has(said.marks, "REACH") else "project")
        case "retune":
            numbers = [
                word["AMOUNT"] or word["NUMBER"] for word in said.phrases if word.among(("AMOUNT", "NUMBER"))
            ]
            return d.Retune(words, rule, Decimal(numbers[-1])) if numbers else None
        case "widen" if scope.reach != "session":
            return d.Keep(words, rule, scope.reach)
        case "widen" if (
            has(said.idioms, "SAME", "ALSO")
            or "base" not in said.phrases[0].forms
            and not frame["rule"] + frame["vague"]
        ):
            return _widening(words, rule, target)
        case "narrow" | "exempt" if where := selectors_in(target):
            return (d.Narrow if frame.kind == "narrow" else d.Except)(words, rule, where)
    return None


def _widening(words: str, rule: d.Reference, target: Words) -> d.Directive | None:
    doing = any(
        word.among(("DEED", "COMMAND")) or "gerund" in word.forms or "infinitive" in word.forms
        for word in target
    )
    if doing and not has(target, "ENV") and (actions := compose(target).actions):
        return d.Widen(words, rule, actions=actions)
    where = selectors_in(target)
    return d.Widen(words, rule, where) if where else None


def selectors_in(words: Words) -> tuple[Selector, ...]:
    """What some words single out, whatever the action. A bare word becomes a `name`."""
    found = read_object(without(words, ("AND", "OR", "COMMA")))
    for thing in found.things if not found.facts else ():
        for fact, values in thing.where.items():
            found.add(fact, *values)
    unread = [*found.unread_object, *found.unread_qualifier]
    if not found.facts and 0 < len(unread) <= 2:
        found.add("name", *(word["QUOTE"] or word.text for word in unread))
    if found.commands:
        found.add("command", *found.commands)
    return tuple(Selector(fact=fact, values=values) for fact, values in found.facts.items())


def reference_to(words: Words) -> d.Reference:
    """The rule that "the rule about pushing to main" describes."""
    ordinal = first(words, "ORDINAL")
    several = any("RULE" in word and "plural" in word.forms for word in words)
    described = list(dropwhile(lambda word: word.among(GLUE), without(words, _UNTELLING - GLUE - {"LIGHT"})))
    keywords = keywords_in(words)
    return d.Reference(
        ids=meanings(words, "RULE_ID"),
        policies=tuple(negated(without(described, ("PRONOUN",)))),
        keywords=keywords,
        every=several or (has(words, "EVERY", "ANYTHING") and not keywords),
        position=int(ordinal["ORDINAL"]) if ordinal and not keywords else None,
    )


def negated(words: Words) -> list[Policy]:
    """The policies that would forbid what the words name, or demand the format that they name."""
    forbidding = format_policies([implied("NO"), *words], standing=True)
    formats = [*forbidding, *format_policies([implied("SAY"), *words], standing=True)]
    return formats + denials(compose(words).actions) if words else []


def keywords_in(words: Words) -> tuple[str, ...]:
    telling = (
        word["QUOTE"] or word.text for word in words if not word.among(_UNTELLING) or word["VERB"] == "run"
    )
    return tuple(dict.fromkeys(part for text in telling for part in text.lower().split()))
