"""Clauses that lift or change a rule, or ask about the rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal

from rulekeep.grammar.changing.descriptions import keywords_in, reference_to, selectors_in
from rulekeep.grammar.changing.look_alikes import is_hearsay
from rulekeep.grammar.deeds.actions import compose
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.syntax.frames import Frame, parse
from rulekeep.grammar.syntax.words import (
    GLUE,
    PLACES,
    TARGETS,
    Words,
    classes,
    has,
    implied,
    meanings,
    without,
)
from rulekeep.grammar.texts.formats import format_policies
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules import directives as d
from rulekeep.rules.rule import Draft, Moment, Scope, Span

_CUES = classes("""
    RULE DROP PAUSE RESTORE VOID BACK APPLIES SAME NARROW EXCEPT EXEMPT RETUNE
    KEEP PROMOTE UNDO RECITE MISREAD
""")
_POINTING = GLUE | classes("EVERY NUMBER AMOUNT")
_ABOUT_THE_RULES: Mapping[str, Callable[[str], d.Directive]] = {
    "undo": lambda _: d.Undo(),
    "recite": lambda _: d.Recite(),
    "misread": d.Revoke,
    "promote": d.Confirm,
}
_POSSIBLE_LIFT, _LIKELY_LIFT = 0.2, 0.5
_MOST_KEYWORDS = 3


def amendment_of(said: Utterance, now: Moment, *, after_rule: Callable[[], bool]) -> d.Directive | None:
    """`after_rule` tells whether a rule was just stated, so that a bare "scratch that" can mean it."""
    frame = parse(said.phrases, said.language, "changes") if has(said.phrases, *_CUES) else Frame()
    if frame.kind in _ABOUT_THE_RULES:
        return _ABOUT_THE_RULES[frame.kind](said.text)
    if hints_of(said)("recites") and not hints_of(said).rest[_MOST_KEYWORDS:]:
        return d.Recite()
    if hints_of(said)("promotes") and not (said.questions or hints_of(said)("negated")):
        return d.Confirm(said.text)
    if said.questions or said.supposes or is_hearsay(said) or _negates_its_verb(said):
        return None
    if _needs_the_turn(said, frame):
        return None
    subject = frame["rule"] or _rule_before(said, frame)
    if not frame.kind or not _is_about_a_rule(said, frame, subject, after_rule):
        return _hinted(said, after_rule)
    undecided = has(subject, "UNDECIDED")
    return None if undecided else _amendment(said, frame, reference_to(subject or frame["vague"]), now)


def _needs_the_turn(said: Utterance, frame: Frame) -> bool:
    """Whether it is left to a guess, which sees the other clauses: "keep this rule, drop the other"."""
    hints = hints_of(said)
    if frame.kind == "revoke":
        return hints("rues", "rest", "both") or reference_to(frame["rule"] or frame["vague"]).other
    if frame.kind == "widen":
        return hints("points") and said.previous is not None and not has(frame["target"], *PLACES)
    return frame.kind == "resume" and said.previous is not None and hints_of(said.previous)("rues")


def _negates_its_verb(said: Utterance) -> bool:
    """German negates after the verb or at the very end: "vergiss die Regel bitte *nicht*"."""
    words = without(said.words, GLUE)
    return has(words[:1], "DROP", "PAUSE") and has([*words[1:2], *words[-1:]], "NOT")


def _rule_before(said: Utterance, frame: Frame) -> Words:
    """The rule in "that rule about stories, drop it"."""
    before = said.previous.phrases if said.previous else []
    return before if has(before, "RULE") and frame["vague"] and not without(frame["vague"], GLUE) else []


def _is_about_a_rule(said: Utterance, frame: Frame, subject: Words, after_rule: Callable[[], bool]) -> bool:
    """Most of these verbs and nouns have an everyday sense too: "drop it", "raise the limit"."""
    nouns = set(meanings(subject, "RULE"))
    if nouns - {"loose"}:
        return frame.kind != "resume" or has(said.idioms, "BACK", "RESTORE", "AGAIN")
    if frame.kind == "revoke":
        return _revokes(said, frame, bool(nouns), after_rule)
    if without(frame["vague"], _POINTING):
        return False
    if frame.kind in ("narrow", "widen", "exempt"):
        exact = has(frame["target"], *PLACES) or any("gerund" in word.forms for word in frame["target"])
        if frame.kind == "exempt" and not has(said.phrases, "APPLIES", "IS", "EXEMPT"):
            return exact and after_rule()
        return bool(nouns) or exact or after_rule()
    if frame.kind == "retune":
        return len(keywords_in(subject)) <= _MOST_KEYWORDS and (bool(nouns) or after_rule())
    return frame.kind == "keep" or bool(nouns)


def _revokes(said: Utterance, frame: Frame, named: bool, after_rule: Callable[[], bool]) -> bool:
    """Whether "forget X" or "X is over" lifts a rule, where X is not called one."""
    clear = "clear" in meanings(said.phrases, "DROP")
    void = has(said.phrases, "VOID")
    if named:
        return clear or void or said.score.lift > _POSSIBLE_LIFT or after_rule()
    if without(frame["vague"], _POINTING):
        about_replies = has(frame["vague"], "FORMAT", "LANGUAGE")
        return (about_replies and (clear or void)) or (clear and said.score.lift > _LIKELY_LIFT)
    return (clear or has(said.phrases, "APPLIES")) and after_rule()


def _hinted(said: Utterance, after_rule: Callable[[], bool]) -> d.Directive | None:
    """Amendments that lean on what was just said: "develop too", "just ask me instead"."""
    words = without(said.core, GLUE)
    if words and not without(words, PLACES) and has(said.marks, "ALSO") and said.previous is None:
        return _widening(said.text, d.Reference(), words) if after_rule() else None
    adds = has(said.marks, "ALSO") or (said.clause.joint is not None and "AND" in said.clause.joint)
    if has(words[:1], "BEFORE") and adds and said.previous is None and not said.frame.kind:
        actions = compose(said.core[1:]).actions
        return d.Widen(said.text, actions=actions) if actions and after_rule() else None
    if relief := _relief(said):
        return relief
    only_asks = has(words, "ASK") and not without(words, ("ASK", "INSTEAD", "FIRST", "YOU", "MAY"))
    if only_asks and has(words, "INSTEAD") and not any(has(other.core, "DONT") for other in said.earlier()):
        return d.Reweigh(said.text, ask=True)
    refuses = has(said.idioms, "UNASKABLE") and not without(said.idioms, (*GLUE, "UNASKABLE"))
    return d.Reweigh(said.text, ask=False) if refuses and after_rule() else None


def _relief(said: Utterance) -> d.Permit | None:
    """ "You can stop with the bullets" lifts the rule that asks for them, and forbids them if none does."""
    if not (has(said.core, "STOP") and has(said.core, "FORMAT")) or said.standing:
        return None
    if not sentence_hints(said)("permits"):
        return None
    named = [word for word in said.core if "FORMAT" in word]
    bans = tuple(format_policies([implied("NO"), *named], standing=True))
    ban = Draft(spans=(Span(text=said.text),), category="output", policies=bans)
    return d.Permit(said.text, reference_to(named), lasting=True, otherwise=ban)


def _amendment(said: Utterance, frame: Frame, rule: d.Reference, now: Moment) -> d.Directive | None:
    words = said.text
    scope = scope_of(said.marks, now).but(condition=said.quote_words(frame["until"]))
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
            everywhere = has(said.idioms, "EVERY_SESSION", "REACH") and scope.reach != "project"
            return d.Keep(words, rule, "owner" if everywhere else "project")
        case "retune" if numbers := meanings(said.phrases, "AMOUNT") or meanings(said.phrases, "NUMBER"):
            return d.Retune(words, rule, Decimal(numbers[-1]))
        case "widen" if hints_of(said)("narrows") or has(said.marks, "AGAIN", "STILL"):
            return None
        case "widen" if has(said.words, *TARGETS) and not has(frame["target"], *TARGETS):
            return None  # In "treat docs/ the same way", what follows "same" is no target.
        case "widen" if has(said.idioms, "SAME", "ALSO") or not (frame["rule"] or frame["vague"]):
            return _widening(words, rule, frame["target"])
        case "narrow" | "exempt" if where := selectors_in(frame["target"]):
            return (d.Narrow if frame.kind == "narrow" else d.Except)(words, rule, where)
    return None


def _widening(words: str, rule: d.Reference, target: Words) -> d.Widen | None:
    doing = any(word.among(("DEED", "COMMAND")) or word.forms & {"gerund", "infinitive"} for word in target)
    if doing and not has(target, "ENV") and (actions := compose(target).actions):
        return d.Widen(words, rule, actions=actions)
    where = selectors_in(target)
    return d.Widen(words, rule, where) if where else None
