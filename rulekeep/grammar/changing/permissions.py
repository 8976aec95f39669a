"""Clauses that permit something, or waive being asked."""

from __future__ import annotations

from dataclasses import replace

from rulekeep.grammar.changing.descriptions import formats_named, keywords_in, name_at_end
from rulekeep.grammar.changing.look_alikes import is_hearsay
from rulekeep.grammar.changing.reservations import left_out
from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.scopes import scope_of
from rulekeep.grammar.stating.gates import Statement, approvals, denials, limits
from rulekeep.grammar.stating.prerequisites import prerequisites
from rulekeep.grammar.syntax.words import GLUE, TARGETS, Words, has, implied, meanings, without
from rulekeep.grammar.texts.content import forbidden_content
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.directives import Directive, Guess, Permit, Reference, Request
from rulekeep.rules.policies import Action, Policy, bound_actions
from rulekeep.rules.revisions import aimed
from rulekeep.rules.rule import Draft, Moment, Scope, Span

_LIKELY = 0.4
"""How much the scorer must believe in a lifting for a permission with no known action to count."""
_ANY_WORK = tuple(Action(effect=effect) for effect in ("change", "run", "tool"))


def permits(said: Utterance) -> bool:
    """Whether the clause has the form of a permission: "you can X", or "do X whenever you like"."""
    frame = said.frame
    if said.questions or said.supposes or is_hearsay(said):
        return False
    if has(said.act, "RULE") and hints_of(said)("rule") and hints_of(said)("drops", "ends", "pauses"):
        return False  # "You can bin the calendar rule" is no leave to bin anything else.
    if frame.kind == "waiver":
        return "show" not in meanings(said.core[:1], "ASK")
    if frame.kind not in ("instruction", "duty"):
        return frame.kind in ("permit", "release")
    before = said.previous.idioms if said.previous and not said.opens_sentence else []
    urged = "ahead" in meanings(before, "GO") and (said.standing or bool(frame["when"]))
    excepted = has(said.words, "ONCE") and not frame["rejected"]
    return urged or excepted or bool(frame["freely"]) or has(frame["consent"], "WITHOUT")


def condition_of(said: Utterance) -> Statement:
    """The rule in a permission with strings attached: "you may send three", "fine if you ask first"."""
    frame = said.frame
    if (
        has(said.core, "BOUND")
        and has(said.core, "MAY")
        and not (frame["consent"] or has(said.marks, "ONCE"))
    ):
        return Statement(limits(said.deed(said.act), said.words, allowed=True))
    if has(place := left_out(said)[1:], "PREPOSITION") and said.act:
        return Statement(denials(said.deed([said.act[0], *place]).actions))
    condition = frame["when"] or frame["until"]
    actions = _permitted(said, said.act).actions if condition and frame.kind != "waiver" else ()
    if has(condition, "ASK", "CONSENT", "I_SAY"):
        return Statement(approvals(actions))
    return Statement(prerequisites(said, condition[1:], actions) if actions else [])


def permit_of(said: Utterance, now: Moment) -> Permit | None:
    """Nothing if a condition or an unread word may limit it: to lift too much is the worse mistake."""
    frame, words = said.frame, said.act
    condition = frame["when"]
    conditional = len(condition) > 1 and condition[0]["IF"] != "wanted" and "YOU" not in condition[1]
    if conditional or frame["exception"] or frame["unless"] or frame["rest"]:
        return None
    if not words or has(words, "PRONOUN"):
        words = [*words, *frame["shown"]]
    if has(frame["freely"], *TARGETS):
        words = [*words, *without(frame["freely"], ("FREELY",))]
    deed = _aimed(_permitted(said, words), words)
    policies = _contradicted(said, words, deed)
    if not _is_meant(said, words, policies):
        return None
    scope = scope_of(said.marks, now).but(condition=said.quote_words(frame["until"] or frame["go_ahead"]))
    return Permit(
        words=said.sentence.text if deed.antecedent else said.text,
        what=Reference(
            policies=tuple(policies), keywords=keywords_in([*words, *filter(None, [deed.antecedent])])
        ),
        lasting=_lasts(said, deed),
        uses=deed.uses,
        asking=frame.kind == "waiver",
        scope=scope if scope != Scope() or "now" in meanings(said.marks, "YET") else None,
    )


def standing_leave(said: Utterance, permit: Permit) -> Draft | None:
    """The rule that "from now on, send mails without asking" is where no rule stands against it."""
    unasked = (
        permit.asking or bool(said.frame["consent"] or said.frame["freely"]) or has(said.marks, "UNASKED")
    )
    looks_back = has(said.marks, "AGAIN", "REVISED") or has(said.words, "RULE")
    if (
        permit.lasting is False
        or looks_back
        or not (said.declared or (unasked and permit.lasting) or said.standing)
    ):
        return None
    return Draft(spans=(Span(text=said.sentence.text),), category="process", scope=permit.scope or Scope())


def no_longer_than(guess: Guess, plain: Directive | None) -> Guess:
    """Leave that a frame has read as being for one occasion is not guessed to last."""
    if isinstance(guess.change, Permit) and isinstance(plain, Permit) and plain.lasting is False:
        return replace(guess, change=replace(guess.change, lasting=False))
    return guess


def for_this_errand(permit: Permit, said: Utterance, errand: Request) -> Permit:
    """ "Mail it to Kim, no need to ask" waives nothing for later."""
    bare = permit.asking and permit.what == Reference() and not (said.standing or said.opens_sentence)
    what = Reference(policies=tuple(approvals(errand.actions)))
    return Permit(permit.words, what, lasting=False, asking=True) if bare and errand.actions else permit


def _permitted(said: Utterance, words: Words) -> Deed:
    if deed := said.deed(words):
        return deed
    if verdict := next(
        (word["BANNED"] or word["ALLOWED"] for word in said.core if word.among(("BANNED", "ALLOWED"))), ""
    ):
        return said.deed([implied("VERB", verdict), *words]) if verdict in ("access", "change") else Deed()
    if said.frame["freely"]:
        return said.deed([*words, implied("ANYTHING")])
    loose = said.deed(words, loosely=True)
    return Deed() if Action(effect="file.write") in loose.actions else loose


def _aimed(deed: Deed, words: Words) -> Deed:
    """Take an unread last word for a name, so that leave "to push to sandbox" is not leave to push."""
    if deed.sure or not (name := name_at_end(words)):
        return deed
    actions = tuple(action if action.where else aimed(action, name) for action in deed.actions)
    return replace(deed, actions=actions, sure=actions != deed.actions)


def _contradicted(said: Utterance, words: Words, deed: Deed) -> list[Policy]:
    """The rules that the permission would contradict."""
    if said.frame.kind == "waiver":
        return approvals(deed.actions)
    formats = formats_named(words)
    if said.frame.kind == "release":
        before = said.deed(without([word for word in said.core if word not in words], ("NEEDNT", "BEFORE")))
        return formats or (prerequisites(said, words, before.actions) if before else [])
    content = forbidden_content(said, words, {}) if words else []
    return list(dict.fromkeys([*formats, *content, *denials(deed.actions)]))


def _is_meant(said: Utterance, words: Words, policies: list[Policy]) -> bool:
    """ "The tests are fine" and "you can see the bug" have the form of a permission, and are none."""
    core, known = said.core, bool(policies)
    marked = has(said.marks, "STANDING", "AGAIN", "REVISED", "ONCE")
    likely = said.score.lift >= _LIKELY
    if said.frame.kind == "waiver":
        relieves = has(core, "NEEDNT", "MAY", "NEEDS")
        return known or (marked and likely) or (relieves and (marked or likely or not words))
    if said.frame.kind in ("instruction", "duty"):
        # "Act without asking" lifts nothing in particular, and is a rule of its own.
        return any(action not in _ANY_WORK for policy in policies for action in bound_actions(policy))
    if not without(words, GLUE):
        return known or (has(said.marks, "ONCE") and has(core, "MAY", "ALLOWED"))
    if "weak" in meanings(core, "ALLOWED") or (has(core[1:], "MAY") and not has(core, "YOU")):
        doing = words[0].commands or any(
            w.forms & {"gerund", "infinitive"} or w.among(("DEED", "COMMAND")) for w in words
        )
        return likely or (
            known and (doing or marked or has(said.marks, "NOW") or bool(said.frame["consent"]))
        )
    return known or likely or marked or (has(words, *TARGETS) and has(core, "ALLOWED"))


def _lasts(said: Utterance, deed: Deed) -> bool | None:
    """A permission for one particular thing, as in "you can push the hotfix", does not last."""
    frame = said.frame
    once = (
        has(said.marks, "ONCE") or said.words[-1].text.lower() == "once" or sentence_hints(said)("next_step")
    )
    if once or (deed.count is not None and not deed.comparison):
        return False
    unbounded = frame["freely"] or frame["consent"] or frame["when"] or frame.kind in ("waiver", "release")
    if unbounded or has(said.marks, "STANDING", "AGAIN", "REVISED", "UNASKED"):
        return True
    return False if deed and not deed.sure and not has(said.marks, "PERIOD", "YET") else None
