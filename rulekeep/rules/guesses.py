"""Whether the session bears out a change that the user's words only hint at, and to which rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum

from rulekeep.rules import directives as d
from rulekeep.rules import policies as p
from rulekeep.rules import revisions
from rulekeep.rules.conversation import Desk
from rulekeep.rules.effects import includes, related
from rulekeep.rules.matching import overlap, selectors_cover
from rulekeep.rules.references import candidates, keyword_share
from rulekeep.rules.rule import Rule
from rulekeep.rules.words import occurs, words_of

_VAGUE_EFFECTS = ("change", "run", "tool")
_MOST_STRAY_WORDS = 2


class Mention(IntEnum):
    """How clearly some words are about a rule."""

    NONE = 0
    WORDS = 1
    """They repeat some of its words."""
    ACTION = 2
    TARGET = 3


def subjects(desk: Desk, guess: d.Guess, pool: Sequence[Rule]) -> list[Rule]:
    """The rules of the pool that the guess could well be about."""
    change, reference = guess.change, guess.reference
    fitting = [rule for rule in pool if _can_take(desk, guess, rule)]
    if isinstance(change, d.Conclude | d.Unexcept):
        return fitting
    if reference.position is not None or (reference.every and not reference.keywords):
        on_topic = guess.named or guess.likely or any(is_fresh(desk, rule) for rule in pool)
        if reference.sparing and not guess.named:
            on_topic &= any(keyword_share(reference.sparing, rule) for rule in pool)
        found = [rule for rule in candidates(reference, pool, ()) if on_topic and rule in fitting]
        if reference.count and len(found) > reference.count:
            found = [rule for rule in found if is_fresh(desk, rule)]
        return found if not reference.count or len(found) <= reference.count else []
    if reference.category:
        return [rule for rule in fitting if rule.category == reference.category]
    parts = [rule for rule in fitting if _is_about_a_part(desk, guess, rule)]
    targeted = [rule for rule in pool if mention(reference, rule) is Mention.TARGET] if parts else []
    if parts := [rule for rule in parts if rule in targeted or not targeted]:
        return parts
    if isinstance(change, d.Retune) and (quoted := [r for r in fitting if _has_number(r, guess.numbers)]):
        return quoted
    if mentioned := _mentioned(guess, reference, fitting) or _sharing_a_verb(guess, fitting):
        return mentioned
    paused = all(rule.status == "suspended" for rule in fitting)
    return _pointed_at(desk, guess, fitting) if _only_points(guess, paused=paused) else []


def repeats(guess: d.Guess, changed: Sequence[Rule]) -> bool:
    """Whether the guess only goes over what this turn has already done to these rules."""
    reference = guess.reference
    return not (isinstance(guess.change, d.Conclude) or reference.count) and (
        not (reference.keywords or (isinstance(guess.change, d.Reweigh) and reference.policies))
        or isinstance(guess.change, d.Keep)
        or any(
            mention(reference, rule) >= Mention.ACTION or keyword_share(reference.keywords, rule) >= 0.5
            for rule in changed
        )
    )


def _can_take(desk: Desk, guess: d.Guess, rule: Rule) -> bool:
    """Whether the change makes any sense for the rule."""
    change = guess.change
    match change:
        case d.Conclude(meets=meets):
            condition = words_of((rule.pause or rule.scope).condition)
            return bool(condition) and any(all(occurs(word, condition) for word in one) for one in meets)
        case d.Widen() if change.instead_of:
            # After a stopped call, the same words may correct the agent and not the rule.
            return _alters(change, rule) and (guess.admitted or not desk.has_stopped(rule))
        case d.Widen() if change.actions:
            return any(action.names_files and _names(action) for action in _actions(rule))
        case _ if isinstance(change, d.Rewriting):
            return _alters(change, rule)
        case d.Revoke() | d.Suspend() if _is_beneath(guess.where, rule):
            return False
        case d.Resume():
            return rule.status == "suspended" or guess.named or is_fresh(desk, rule)
        case d.Permit():
            return p.Halt() not in rule.policies and permission(guess, rule) is not None
    return p.Halt() not in rule.policies


def _alters(change: d.Rewriting, rule: Rule) -> bool:
    return any(revisions.rewritten(policy, change) != [policy] for policy in rule.policies)


def _mentioned(guess: d.Guess, reference: d.Reference, rules: Sequence[Rule]) -> list[Rule]:
    """A permission has many everyday uses, so it needs more: the scorer's belief, or a mark of time."""
    change = guess.change
    believed = guess.named or guess.likely
    if isinstance(change, d.Permit) and not believed and change.lasting is None:
        return []
    least = Mention.WORDS if believed else Mention.ACTION
    ranks = [((mention(reference, rule), keyword_share(reference.keywords, rule)), rule) for rule in rules]
    best = max((rank for rank, _ in ranks), default=(Mention.NONE, 0))
    return [rule for rank, rule in ranks if rank[0] >= least and (rank == best or reference.every)]


def _sharing_a_verb(guess: d.Guess, rules: Sequence[Rule]) -> list[Rule]:
    """The rules that a one-off leave for named things meets by its verb alone: "drop tmp_a, this once"."""
    change = guess.change
    if not (isinstance(change, d.Permit) and change.lasting is False and guess.where):
        return []
    said = words_of(change.words)
    return [
        rule
        for rule in rules
        if any(not a.where and a.effect.partition(".")[2] in said for a in _actions(rule))
    ]


def mention(reference: d.Reference, rule: Rule) -> Mention:
    said = words_of(" ".join(reference.keywords))
    own = _actions(rule)
    meant = [action for policy in reference.policies for action in p.bound_actions(policy)]
    if any(occurs(name.rstrip("/*").rpartition("/")[2], said) for action in own for name in _names(action)):
        return Mention.TARGET
    specific = [action for action in meant if action.where or action.effect not in _VAGUE_EFFECTS]
    if any(
        overlap(a, b) and (b.where or b.effect not in _VAGUE_EFFECTS) and not _is_targeted(b, a)
        for a in specific
        for b in own
    ):
        return Mention.ACTION
    if any(revisions.displaces(new, old) for new in reference.policies for old in rule.policies):
        return Mention.ACTION
    return Mention.WORDS if keyword_share(reference.keywords, rule) >= 1 / 3 else Mention.NONE


def _is_targeted(own: p.Action, meant: p.Action) -> bool:
    """Whether the rule is about particular things, so that its verb alone is no mention of it."""
    return bool(_names(own) or (own.values("kind") and not meant.where))


def _actions(rule: Rule) -> list[p.Action]:
    return [action for policy in rule.policies for action in p.bound_actions(policy)]


def _names(action: p.Action) -> list[str]:
    """What people call the action's targets."""
    return [
        value
        for selector in action.where
        if selector.fact not in ("medium", "kind")
        for value in selector.values
    ]


def _is_about_a_part(desk: Desk, guess: d.Guess, rule: Rule) -> bool:
    """Whether the words single out some of what the rule covers: "src/ui is yours", after a rule on src/."""
    change = guess.change
    parts = [
        (action, part)
        for action in _actions(rule)
        if (part := revisions.aimed(action, guess.where)) != action
    ]
    if isinstance(change, d.Permit) and change.asking:
        return any(selectors_cover(action, part) for action, part in parts)
    inside = any(_names(action) and selectors_cover(action, part) for action, part in parts)
    return inside and (
        isinstance(change, d.Narrow | d.Except) or (isinstance(change, d.Permit) and is_fresh(desk, rule))
    )


def _is_beneath(where: tuple[p.Selector, ...], rule: Rule) -> bool:
    """Whether the paths are some of the rule's, and not all."""
    paths = tuple(selector for selector in where if selector.fact == "path")
    parts = [(action, revisions.aimed(action, paths)) for action in _actions(rule) if action.values("path")]
    return any(selectors_cover(action, part) and not selectors_cover(part, action) for action, part in parts)


def _has_number(rule: Rule, numbers: Sequence[Decimal]) -> bool:
    return len(numbers) > 1 and any(str(number) in words_of(rule.words) for number in numbers)


def _only_points(guess: d.Guess, *, paused: bool) -> bool:
    """Whether the words name nothing that would have to be in the rule: "that one is back on"."""
    change = guess.change
    if isinstance(change, d.Reweigh) and any(map(p.bound_actions, guess.reference.policies)):
        return False
    tightens = isinstance(change, d.Resume | d.Keep) and (guess.named or paused)
    passes = isinstance(change, d.Permit) and change.lasting is False and not guess.where
    return len(guess.reference.keywords) <= (_MOST_STRAY_WORDS if tightens or passes else 0)


def _pointed_at(desk: Desk, guess: d.Guess, rules: Sequence[Rule]) -> list[Rule]:
    """What "it" is: the rule just spoken of, or with "that rule" also an earlier or the only one."""
    change = guess.change
    if isinstance(change, d.Permit) and change.asking:
        return [rule for rule in candidates(d.Reference(), rules, desk.conversation.focus) if rule.policies]
    if isinstance(change, d.Permit):
        # "That is fine" says nothing about a rule that was merely stated.
        in_the_way = [rule for rule in rules if _is_in_the_way(desk, rule)]
        return in_the_way if change.lasting is False or guess.likely else []
    paused = isinstance(change, d.Resume) and all(rule.status == "suspended" for rule in rules)
    if guess.reference.other and (guess.named or any(is_fresh(desk, rule) for rule in rules)):
        return candidates(guess.reference, rules, ())
    if guess.named or paused or isinstance(change, d.Keep):
        return candidates(d.Reference(), rules, desk.conversation.focus)
    return [rule for rule in rules if is_fresh(desk, rule)]


def is_fresh(desk: Desk, rule: Rule) -> bool:
    """Whether the user's last turn was about the rule, or it has stopped a call since."""
    last = desk.book.now.turn - 1
    changed = any(e.rule.id == rule.id and e.source.turn == last and e.is_chosen for e in desk.book.history())
    return changed or any(rule.id in call.rules and call.turn == last for call in desk.open_calls())


def _is_in_the_way(desk: Desk, rule: Rule) -> bool:
    """Whether the rule has just stopped a call, or the agent has just named what it forbids."""
    told = words_of(desk.conversation.agent_said)
    return desk.has_stopped(rule) or any(occurs(name, told) for a in _actions(rule) for name in _names(a))


def permission(guess: d.Guess, rule: Rule) -> d.Permit | None:
    """The guessed permission in the rule's own terms, or None if it is for something else."""
    said = guess.change
    assert isinstance(said, d.Permit)
    gates = [policy for policy in rule.policies if isinstance(policy, p.Gate)]
    if not gates:
        return replace(said, what=replace(said.what, policies=rule.policies))
    meant = [action for policy in said.what.policies for action in p.bound_actions(policy)]
    if _sharing_a_verb(guess, [rule]):
        meant = [action for action in meant if action.effect != "tool"]  # Its names are no tools after all.
    allowed = [action for gate in gates if (action := _permitted(gate.action, meant, guess))]
    if not allowed or (said.asking and rule.sure and not any(map(p.only_asks, gates))):
        return None
    # Words that the rule does not have may single out one occasion: "the push for Dana is fine".
    particular = said.lasting is None and not guess.where and keyword_share(said.what.keywords, rule) < 1
    what = replace(said.what, policies=tuple(map(p.deny, allowed)))
    # An environment's values are its several names, and no several targets.
    uses = max([said.uses, *(len(selector.values) for selector in guess.where if selector.fact != "env")])
    return replace(said, what=what, lasting=False if particular else said.lasting, uses=uses)


def _permitted(stopped: p.Action, meant: Sequence[p.Action], guess: d.Guess) -> p.Action | None:
    """The part of the stopped action that the words permit."""
    doings = [action.effect for action in meant if action.where or action.effect not in _VAGUE_EFFECTS]
    if doings and stopped.effect != "run" and not any(related(stopped.effect, effect) for effect in doings):
        return None
    if stopped.effect != "run" and doings and all(_says_less(effect, stopped.effect) for effect in doings):
        return None
    effect = next((effect for effect in doings if includes(stopped.effect, effect)), stopped.effect)
    allowed = revisions.aimed(stopped, guess.where or _singled_out(stopped, guess.reference.keywords))
    return (
        allowed.but(effect=effect if effect == "file.read" else stopped.effect)
        if overlap(allowed, stopped)
        else None
    )


def _singled_out(action: p.Action, keywords: Sequence[str]) -> tuple[p.Selector, ...]:
    """Those of the action's targets that the words name: of "staging or qa", only "qa"."""
    said = words_of(" ".join(keywords))
    named = ((s, tuple(value for value in s.values if occurs(value, said))) for s in action.where)
    return tuple(selector.but(values=values) for selector, values in named if values)


def _says_less(allowed: str, stopped: str) -> bool:
    """ "Pushing is fine" is no leave to force-push, nor "you can use it" one to delete it."""
    graver = allowed.startswith("git.") or (allowed, stopped) == ("file.access", "file.delete")
    return graver and allowed != stopped and includes(allowed, stopped)
