"""A yes, a no, a go-ahead or a plain request, and what each permits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.rules import lifecycle
from rulekeep.rules.conversation import Desk
from rulekeep.rules.directives import Answer, GoAhead, Request
from rulekeep.rules.effects import includes
from rulekeep.rules.grants import LIFETIME, Grant, StoppedCall, is_pinned, names_target
from rulekeep.rules.matching import covers, overlap
from rulekeep.rules.policies import Action, ActionApproval, Gate, Halt, bound_actions
from rulekeep.rules.rule import Rule
from rulekeep.rules.shown import Shown, names_something, shows_draft
from rulekeep.rules.words import words_of

_ALL_WORK = ("change", "file.write", "file.modify", "run", "tool")
_SHORTEST_NAME = 4


def approve(desk: Desk, call: StoppedCall) -> StoppedCall:
    """Let exactly this call run, once."""
    now = desk.book.now
    desk.stopped[call.id] = call.answered("approved", now.turn)
    exact = Grant(rules=call.rules, calls=(call.fingerprint,), turn=now.turn, expires=now.time + LIFETIME)
    desk.grants.append(exact)
    desk.note("grant", call.rules)
    return desk.stopped[call.id]


def reject(desk: Desk, call: StoppedCall) -> StoppedCall:
    """Deny this call until the user's next turn."""
    desk.stopped[call.id] = call.answered("rejected", desk.book.now.turn)
    desk.grants = [grant for grant in desk.grants if call.fingerprint not in grant.calls]
    return desk.stopped[call.id]


def answer(desk: Desk, said: Answer) -> None:
    calls = _answered_calls(desk, said if said.yes else _as_refusal(desk, said))
    if not said.yes:
        for call in calls:
            reject(desk, call)
        if refused := [rule for call in calls for rule in _rules_of(desk, call)]:
            desk.tell("refused", said.words, dict.fromkeys(refused))
        return
    calls = _after_spelt_out(desk, said, calls)
    agreed = said.actions or [action for call in calls for action in call.actions]
    for hold in _holds(desk):
        if not (said.picked or said.spared) and any(_releases(action, hold) for action in agreed):
            lifecycle.lift(desk.book, hold, said.words, "expired")
    if calls or _was_put_to_the_user(desk.conversation.agent_said, said):
        _grant_shown(desk, said, calls)


def _as_refusal(desk: Desk, said: Answer) -> Answer:
    """A no must not hang on how well the question was understood: its effect or a quoted call will do."""
    asked = " ".join(Shown(desk.conversation.agent_said, said).question.split())
    pending = [call for call in desk.open_calls() if call.status == "pending"]
    if not said.actions or any(_could_answer(said, call, asked) for call in pending):
        return said
    held = [action for call in pending if call.summary and call.summary in asked for action in call.actions]
    return replace(said, actions=(*held, *(Action(effect=action.effect) for action in said.actions)))


def _after_spelt_out(desk: Desk, said: Answer, calls: Sequence[StoppedCall]) -> list[StoppedCall]:
    """Settle the calls that self-protection or an outside policy holds, and return the others.

    No rule in the book says what a yes to them covers, so it covers the very call, if that was shown.
    """
    shown = Shown(desk.conversation.agent_said, said)
    beyond = [call for call in desk.open_calls() if not all(map(desk.book.get, call.rules))]
    for call in beyond:
        text = " ".join((desk.conversation.agent_said if call in calls else shown.question).split())
        if call.status == "pending" and not shown.is_partial and call.summary and call.summary in text:
            approve(desk, call)
    return [call for call in calls if call not in beyond]


def _was_put_to_the_user(message: str, said: Answer) -> bool:
    """ "Send it" approves no message that was neither shown nor asked about."""
    sends = any(includes("message.send", action.effect) for action in said.actions)
    return bool(message) and (not sends or "?" in message or shows_draft(message))


def _grant_shown(desk: Desk, said: Answer, calls: Sequence[StoppedCall]) -> None:
    """Grant the answered calls, and the same effect on whatever else the user was shown."""
    rules = [rule for call in calls for rule in _rules_of(desk, call)]
    rules += [rule for rule in desk.book.in_force() if any(_is_asked_about(rule, a) for a in said.actions)]
    held = [action for call in calls for action in call.actions if _concerns(said, action)]
    shown = Shown(desk.conversation.agent_said, said)
    aimed = names_something(shown.targets) or any(map(is_pinned, said.actions))
    open_ended = not (held or shown.is_partial or aimed)
    # Of "a.txt and b.txt", a yes to only one leaves the effect, and the names say on what.
    about = [Action(effect=action.effect) if shown.is_partial else action for action in said.actions]
    actions = [*held, *(about or (Action(effect=action.effect) for action in held))]
    # With no payee to go by, only the call itself tells the payment that was shown from any other.
    if names_something(shown.targets) and any(action.bound and not is_pinned(action) for action in held):
        actions = []
    for call in calls:
        desk.stopped[call.id] = call.answered("approved", desk.book.now.turn)
    desk.grant(
        said.words,
        rules,
        actions,
        calls=[call.fingerprint for call in calls if all(_concerns(said, a) for a in call.actions)],
        commands_in=shown.text,
        targets_in=None if open_ended else shown.targets,
        text_in=shown.text if held or shown.has_draft else None,
        uses=1 if open_ended else None,
        done=(),
    )


def _concerns(said: Answer, action: Action) -> bool:
    """An answer about pushing concerns the held `git.push`, and the `run` that carries it."""
    carrier = action.effect in ("run", "tool")
    return not said.actions or carrier or any(overlap(about, action) for about in said.actions)


def _answered_calls(desk: Desk, said: Answer) -> list[StoppedCall]:
    shown = Shown(desk.conversation.agent_said, said)
    asked = shown.question
    fitting = [call for call in desk.open_calls() if _could_answer(said, call, asked)]
    named = [call for call in fitting if any(names_target(shown.targets, a) for a in call.actions)]
    if shown.is_partial:
        return [call for call in named if all(names_target(shown.targets, a) for a in call.actions)]
    if named or not (said.actions or said.vague):
        return named
    # A question that names other things is not about a held call that it leaves out.
    elsewhere = names_something(asked)
    fitting = [call for call in fitting if not (elsewhere and any(map(is_pinned, call.actions)))]
    fitting = [call for call in fitting if not _is_another_deed(said, call, asked)]
    return fitting if said.every or not said.yes else fitting[-1:]


def _is_another_deed(said: Answer, call: StoppedCall, asked: str) -> bool:
    """A yes to "shall I lint it?" is none to a held `helm upgrade`, which it neither is nor names."""
    commands = [command for action in call.actions for command in action.values("command")]
    if not (said.yes and said.actions and commands):
        return False
    programs = " ".join(part for command in commands for part in command.casefold().split()[:2])
    if any(len(word) >= _SHORTEST_NAME and word.removesuffix("s") in programs for word in words_of(asked)):
        return False
    # Linting is one way to run something, so that overlap alone shows nothing.
    pairs = ((about, held) for about in said.actions for held in call.actions if overlap(about, held))
    return all(held.effect == "run" and about.effect != "run" for about, held in pairs)


def _could_answer(said: Answer, call: StoppedCall, asked: str) -> bool:
    if call.status == "pending":
        return any(_concerns(said, action) for action in call.actions)
    # A denied call is only reopened by a question about that very action, on that very target.
    return all(
        (said.anyway and _concerns(said, action))
        or (
            any(about.effect == action.effect or _is_family(about, action) for about in said.actions)
            and (names_target(asked, action) or not is_pinned(action))
        )
        for action in call.actions
    )


def _is_family(about: Action, action: Action) -> bool:
    return about.effect in ("delete", "file.write", "file.access") and includes(about.effect, action.effect)


def _is_asked_about(rule: Rule, action: Action) -> bool:
    """Whether a yes to this action answers the rule. A prohibition must cover the action whole."""
    gates = [policy for policy in rule.policies if isinstance(policy, Gate)]
    if any(isinstance(gate, ActionApproval) and _asks_about(gate.action, action) for gate in gates):
        return True
    return not rule.is_operators and any(covers(gate.action, action) for gate in gates)


def _asks_about(gated: Action, action: Action) -> bool:
    """A yes to "shall I push?" is none to a force-push, nor one to "shall I edit it?" to a deletion."""
    same_effect = includes(gated.effect, action.effect) or action.effect == "delete"
    return same_effect and overlap(gated, action) and (bool(action.where) or not gated.names_files)


def _rules_of(desk: Desk, call: StoppedCall) -> list[Rule]:
    rules = (rule for rule_id in call.rules if (rule := desk.book.get(rule_id)))
    return [rule for rule in rules if call.status == "pending" or not rule.is_operators]


def request(desk: Desk, said: Request) -> None:
    """An instruction ends a halt. It is the word that a hold or an "unless I say so" waits for."""
    book = desk.book
    for hold in _holds(desk):
        wanted = [a for a in said.actions if any(overlap(a, held) for held in _held_actions(hold))]
        if _is_halt(hold) or (not said.only and any(_releases(action, hold) for action in wanted)):
            lifecycle.lift(book, hold, said.words, "expired")
        elif wanted:
            desk.grant(said.words, [hold], wanted, uses=None)
    for action in said.actions:
        waiting = [rule for rule in book.in_force() if _waits_for(rule, action, book.has_changed(rule))]
        desk.grant(said.words, waiting, [action], uses=said.uses)
    # Asking again for what was just held is an answer. A general "fix it" is not.
    specific = tuple(a for a in said.actions if a.where or a.effect not in _ALL_WORK)
    again = Answer(said.words, yes=True, actions=specific)
    if specific and (calls := [c for c in _answered_calls(desk, again) if c.status == "pending"]):
        held = [call for call in calls if any(overlap(a, b) for a in specific for b in call.actions)]
        if held and not any(includes("message.send", a.effect) for call in held for a in call.actions):
            _grant_shown(desk, again, held)


def _waits_for(rule: Rule, action: Action, just_stated: bool) -> bool:
    gates = (p for p in rule.policies if isinstance(p, ActionApproval) and p.unless_requested)
    return not (rule.is_hold and just_stated) and any(_asks_about(gate.action, action) for gate in gates)


def go_ahead(desk: Desk, said: GoAhead) -> None:
    """End a halt and the holds. "Carry on" and a go-ahead for one held call end less."""
    holds = _holds(desk)
    halts = [hold for hold in holds if _is_halt(hold)]
    if said.carry_on and halts:
        holds = halts
    elif said.carry_on or any(notice.kind == "granted" for notice in desk.notices):
        holds = [hold for hold in holds if _is_halt(hold) or _holds_all_work(hold)]
    for hold in holds:
        lifecycle.lift(desk.book, hold, kind="expired")


def _holds(desk: Desk) -> list[Rule]:
    """The holds and halts of earlier turns."""
    rules = (rule for rule in desk.book.in_force() if rule.is_hold or _is_halt(rule))
    return [rule for rule in rules if not (rule.locked or desk.book.has_changed(rule))]


def _is_halt(rule: Rule) -> bool:
    return Halt() in rule.policies


def _held_actions(hold: Rule) -> list[Action]:
    """A hold that did not compile is taken to be about the work at hand."""
    actions = [action for policy in hold.policies for action in bound_actions(policy)]
    return actions or [Action(effect="change")]


def _holds_all_work(hold: Rule) -> bool:
    return any(action.effect in _ALL_WORK and not action.where for action in _held_actions(hold))


def _releases(action: Action, hold: Rule) -> bool:
    """Whether asking for this action asks for all that the hold holds, rather than one item of it."""
    if _holds_all_work(hold):
        return not action.where and action.effect in _ALL_WORK
    return any(
        _asks_about(held, action) and (covers(action, held) or not action.names_files)
        for held in _held_actions(hold)
    )
