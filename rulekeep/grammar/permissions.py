"""Clauses that permit something, or waive being asked."""

from __future__ import annotations

from rulekeep.grammar.predicates import Deed
from rulekeep.grammar.changes import keywords_in, negated
from rulekeep.grammar.content import forbidden_content
from rulekeep.grammar.gates import Statement, approvals, denials, limits
from rulekeep.grammar.prerequisites import prerequisites
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.words import GLUE, TARGETS, Words, has, implied, meanings, without
from rulekeep.rules.directives import Permit, Reference
from rulekeep.rules.policies import Policy
from rulekeep.rules.rule import Moment, Scope

_LIKELY = 0.4
"""How much the scorer must believe in a lifting for a permission with no known action to count."""


def permits(said: Utterance) -> bool:
    """Whether the clause has the form of a permission: "you can X", or "do X whenever you like"."""
    frame = said.frame
    if (
        said.questions
        or has(said.idioms, "UNREAL")
        or (said.previous and not said.opens_sentence and has(said.previous.idioms, "UNREAL"))
    ):
        return False
    freed = (
        frame["freely"]
        or has(frame["consent"], "WITHOUT")
        or (has(said.marks, "ONCE") and not frame["rejected"])
    )
    urged = (
        said.previous is not None
        and not said.opens_sentence
        and "ahead" in meanings(said.previous.idioms, "GO")
    )
    freed = freed or (urged and (said.standing or frame["when"]))
    if frame.kind == "waiver" and "show" in meanings(said.core, "ASK") and has(said.core[:1], "ASK"):
        return False
    return frame.kind in ("permit", "waiver", "release") or (
        frame.kind in ("instruction", "duty") and bool(freed)
    )


def condition_of(said: Utterance) -> Statement:
    """The rule in a permission with strings attached: "deleting is fine if you ask first"."""
    if (
        has(said.core, "BOUND")
        and said.frame.kind == "permit"
        and not (said.frame["consent"] or has(said.marks, "ONCE"))
    ):
        return Statement(limits(said.deed(said.act), said.words, allowed=True))
    condition = said.frame["when"] or said.frame["until"]
    actions = _permitted(said, said.act).actions if condition else ()
    if has(condition, "ASK", "CONSENT", "I_SAY"):
        return Statement(approvals(actions))
    return Statement(prerequisites(said, condition[1:], actions) if actions else [])


def permit_of(said: Utterance, now: Moment) -> Permit | None:
    frame, words = said.frame, said.act
    strings = (
        frame["when"][1:] and not has(frame["when"][:2], "YOU") and len(frame["when"][0].text.split()) < 3
    )
    if strings or frame["exception"] or frame["unless"] or frame["rest"]:
        return None
    if frame.kind == "waiver":
        words = [*words, *frame["shown"]] if not words or has(words, "PRONOUN") else words
    deed = _permitted(said, words)
    policies = _negated(said, words, deed)
    if not _is_meant(said, words, policies):
        return None
    scope = scope_of(said.marks, now)
    if frame["until"] or frame["go_ahead"]:
        end = frame["until"] or frame["go_ahead"]
        scope = scope.model_copy(update={"condition": said.quote(end[0].start, end[-1].end)})
    temporary = scope != Scope() or "now" in meanings(said.marks, "YET")
    counted = deed.count is not None and not deed.comparison and deed.count <= 100
    keywords = keywords_in([*words, deed.antecedent] if deed.antecedent else words)
    return Permit(
        words=said.text,
        what=Reference(policies=tuple(policies), keywords=keywords),
        lasting=False if counted or has(said.marks, "ONCE") else _lasts(said),
        uses=max(deed.count or 1, 1) if counted else 1,
        asking=frame.kind == "waiver",
        scope=scope if temporary else None,
    )


def _permitted(said: Utterance, words: Words) -> Deed:
    deed = said.deed(words)
    if not deed and "access" in meanings(said.core, "ALLOWED") + meanings(said.core, "BANNED"):
        return said.deed([implied("VERB", "access"), *words])
    if not deed and has(said.core, "BANNED"):
        return said.deed([implied("VERB", "change"), *words])
    if not deed and said.frame["freely"]:
        return said.deed([*words, implied("ANYTHING")])
    loose = Deed() if deed else said.deed(words, loosely=True)
    return deed or (
        loose if all(action.effect != "file.write" or action.where for action in loose.actions) else deed
    )


def _negated(said: Utterance, words: Words, deed: Deed) -> list[Policy]:
    """The rules that the permission would contradict."""
    if said.frame.kind == "waiver":
        return approvals(deed.actions)
    formats = negated(words) if has(words, "FORMAT", "LANGUAGE", "UNIT") else []
    content = forbidden_content(said, words, {}) if words else []
    if said.frame.kind == "release":
        before = said.deed(
            [word for word in said.core if word not in words and not word.among(("YOU", "NEEDNT", "BEFORE"))]
        )
        return formats or (prerequisites(said, words, before.actions) if before else [])
    return list(dict.fromkeys([*formats, *content, *denials(deed.actions)]))


def _is_meant(said: Utterance, words: Words, policies: list[Policy]) -> bool:
    """ "The tests are fine" and "you can see the bug" have the form of a permission, and are none."""
    marked = has(said.marks, "STANDING", "AGAIN", "REVISED", "ONCE")
    likely = said.score.lift >= _LIKELY
    if said.frame.kind == "waiver":
        return (
            bool(policies)
            or (has(said.core, "NEEDNT", "MAY", "NEEDS") and (marked or likely or not words))
            or (marked and likely)
        )
    if not without(words, GLUE):
        return bool(policies) or (has(said.marks, "ONCE") and has(said.core, "MAY", "ALLOWED"))
    if "weak" in meanings(said.core, "ALLOWED") or (has(said.core[1:], "MAY") and not has(said.core, "YOU")):
        doing = any(
            word.forms & {"gerund", "infinitive"} or word.among(("DEED", "COMMAND")) for word in words
        )
        return likely or (bool(policies) and (doing or marked or has(said.marks, "NOW") or words[0].commands))
    named = has(words, *TARGETS) and has(said.core, "ALLOWED")
    return bool(policies) or likely or named or (marked and said.frame.kind != "instruction")


def _lasts(said: Utterance) -> bool | None:
    frame = said.frame
    if (
        has(said.marks, "STANDING", "AGAIN", "REVISED")
        or frame["freely"]
        or frame["consent"]
        or frame["when"]
        or has(said.marks, "UNASKED")
    ):
        return True
    return True if frame.kind in ("waiver", "release") else None
