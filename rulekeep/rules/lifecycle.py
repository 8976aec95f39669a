"""The life of a rule: stating, revising, suspending, lifting, keeping and undoing it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from rulekeep.rules.ledger import KEPT, Book, Event, EventKind
from rulekeep.rules.policies import AnyGate, Policy, bound_actions
from rulekeep.rules.revisions import displaces, equivalent
from rulekeep.rules.rule import Compiler, Draft, Reach, Rule, Scope, Span
from rulekeep.rules.words import occurs, resemblance, words_of

MOST_REMARKS = 80
"""More than any prompt has room for. Beyond it the least likely remark expires."""
_SAME_SENTENCE = 0.9
_LONGEST_SMALL_WORD = 3
Replaces = Callable[[Policy, Policy], bool]


def state(
    book: Book, draft: Draft, by: Compiler | None = None, replaces: Replaces | None = displaces
) -> Rule:
    """Add a rule, unless it only restates one. Without `replaces`, no other rule changes."""
    if draft.tier == "remark":
        return _remark(book, draft, by)
    # The project's file can change under a session, so what the user says is kept beside it.
    standing = [rule for rule in book.standing() if rule.is_operators or not rule.locked]
    if twin := next((rule for rule in standing if _restates(draft, rule)), None):
        return twin if twin.locked or not replaces else _restate(book, twin, draft)
    if twin := next(
        (rule for rule in standing if _insists(draft, rule) and not book.has_changed(rule)), None
    ):
        return revise(book, twin, "restated", twin.policies, draft.words)
    new = book.create(draft, by=by)
    for old in standing:
        if replaces and not (old.locked or book.has_changed(old)):
            _displace(book, old, new, replaces)
    reminders = [
        old
        for old in standing
        if new.policies and old.tier == "reminder" and old.scope.reach == "session" and not old.locked
    ]
    for weaker in (*book.remarks(), *reminders):
        if resemblance(weaker.words, new.words) >= _SAME_SENTENCE:
            book.record("superseded", weaker.but(status="superseded", pause=None))
    return new


def _restates(draft: Draft, rule: Rule) -> bool:
    if draft.policies:
        return all(any(_repeats(new, old) for old in rule.policies) for new in draft.policies)
    return any(resemblance(draft.words, span.text) >= _SAME_SENTENCE for span in rule.spans)


def _insists(draft: Draft, rule: Rule) -> bool:
    """Whether words that did not compile say an enforced rule again: "for the third time, ..."."""
    if draft.policies or not rule.policies or rule.locked or not rule.in_force or draft.scope != rule.scope:
        return False
    telling = [word for word in words_of(rule.spans[0].text) if len(word) > _LONGEST_SMALL_WORD]
    return len(telling) > 1 and all(occurs(word, words_of(draft.words)) for word in telling)


def _repeats(new: Policy, old: Policy) -> bool:
    if isinstance(new, AnyGate) and type(new) is type(old) and equivalent(new.action, old.action):
        ignored = {"action", "instead"}
        return new.model_dump(exclude=ignored) == old.model_dump(exclude=ignored)
    return new == old


def _restate(book: Book, rule: Rule, draft: Draft) -> Rule:
    """Saying a rule again wakes it and confirms it. It can lengthen its life, but not shorten it."""
    scope = rule.scope if rule.scope.is_endless else draft.scope.but(reach=rule.scope.reach)
    again = rule.but(status="active", pause=None, scope=scope, sure=rule.sure or draft.sure)
    rule = book.record("restated" if rule.status == "active" else "resumed", again, draft.words)
    return rule if draft.scope.reach in ("session", scope.reach) else keep(book, rule, draft.scope.reach)


def _displace(book: Book, old: Rule, new: Rule, replaces: Replaces) -> None:
    left = [policy for policy in old.policies if not any(replaces(other, policy) for other in new.policies)]
    if len(left) == len(old.policies):
        return
    outlived = old.scope.is_endless and not new.scope.is_endless
    if outlived and any(map(bound_actions, new.policies)):
        return  # A passing rule on calls stands beside a lasting one, and the stricter wins.
    if outlived:
        suspend(book, old, new.scope.but(reach="session"), new.words)
    elif left:
        revise(book, old, "narrowed", left, new.words)
    else:
        lift(book, old, new.words, "superseded")


def _remark(book: Book, draft: Draft, by: Compiler | None) -> Rule:
    known = book.in_force() + book.remarks()
    if twin := next((r for r in known if resemblance(r.words, draft.words) >= _SAME_SENTENCE), None):
        return twin
    remark = book.create(draft, by=by)
    if len(remarks := book.remarks()) > MOST_REMARKS:
        book.record("expired", min(remarks, key=lambda r: r.rank or 0).but(status="expired"))
    return remark


def revise(book: Book, rule: Rule, kind: EventKind, policies: Iterable[Policy], words: str = "") -> Rule:
    """Give the rule other policies. The words that changed it become part of it."""
    spans = (*rule.spans, Span(text=words, amends=True)) if words else rule.spans
    return book.record(kind, rule.but(policies=tuple(dict.fromkeys(policies)), spans=spans), words)


def rewrite(book: Book, rule: Rule, draft: Draft) -> Rule:
    """Put a rule written in the rule language in this one's place. Spoken words stay beside it."""
    spoken = rule.words != rule.policy
    spans = (*rule.spans, *(span.but(amends=True) for span in draft.spans)) if spoken else draft.spans
    scope = rule.scope if draft.scope.is_endless else draft.scope.but(reach=rule.scope.reach)
    rule = book.record(
        "edited", rule.but(spans=spans, policies=draft.policies, scope=scope, sure=True), draft.words
    )
    return rule if draft.scope.reach in ("session", scope.reach) else keep(book, rule, draft.scope.reach)


def lift(book: Book, rule: Rule, words: str = "", kind: EventKind = "revoked") -> Rule:
    """End the rule as `revoked`, `superseded` or `expired`, and drop the remarks about it."""
    lifted = book.record(kind, rule.but(status=kind, pause=None), words)
    if rule.tier != "remark":
        for remark in book.remarks():
            if not book.has_changed(remark) and is_about(remark, rule):
                book.record(kind, remark.but(status=kind), words)
    return lifted


def is_about(remark: Draft, rule: Rule) -> bool:
    said = words_of(remark.words)
    actions = [action for policy in rule.policies for action in bound_actions(policy)]
    targets = [value for action in actions for selector in action.where for value in selector.values]
    subjects = targets or [action.effect.rpartition(".")[2] for action in actions]
    return any(occurs(subject, said) for subject in subjects) or resemblance(remark.words, rule.words) >= 0.4


def suspend(book: Book, rule: Rule, pause: Scope, words: str = "") -> Rule:
    return book.record("suspended", rule.but(status="suspended", pause=pause), words)


def resume(book: Book, rule: Rule, words: str = "") -> Rule:
    """Bring back a suspended or lifted rule. One whose time has run out comes back without that limit."""
    scope = Scope(reach=rule.scope.reach) if rule.scope.is_over(book.now) else rule.scope
    kind: EventKind = "resumed" if rule.status == "suspended" else "reinstated"
    back = book.record(kind, rule.but(status="active", pause=None, scope=scope), words)
    for other in book.in_force():
        if kind == "reinstated" and not (other.locked or book.has_changed(other)):
            _displace(book, other, back, displaces)
    return back


def conclude(book: Book, rule: Rule, words: str = "") -> Rule:
    """The condition that the rule's pause waited for is met, or else its own."""
    return resume(book, rule, words) if rule.pause else lift(book, rule, words, "expired")


def keep(book: Book, rule: Rule, reach: Reach, words: str = "") -> Rule:
    """Extend the rule to later sessions. It moves to its owner's ledger, and so gets a new id."""
    scope = rule.scope.but(reach=reach, last_turn=None)
    if rule.id.startswith(KEPT):
        project = book.project if reach == "project" else ""
        return book.record("kept", rule.but(scope=scope, project=project), words)
    book.record("superseded", rule.but(status="superseded", pause=None), words)
    return book.create(rule.but(scope=scope, rank=None), "kept", rule.source.compiler)


def confirm(book: Book, rule: Rule, words: str = "") -> Rule:
    """Make a remark a reminder, or let a rule that rulekeep was unsure of deny."""
    if rule.tier == "remark":
        return state(book, rule.but(rank=None))
    return book.record("confirmed", rule.but(sure=True), words)


def expire(book: Book) -> None:
    for rule in book.due():
        if rule.scope.is_over(book.now):
            book.record("expired", rule.but(status="expired", pause=None), by="clock")
        else:
            book.record("resumed", rule.but(status="active", pause=None), by="clock")


def end_task(book: Book) -> None:
    for rule in book.standing():
        if book.has_changed(rule):
            continue
        if rule.scope.ends == "task":
            lift(book, rule, kind="expired")
        elif rule.pause and rule.pause.ends == "task":
            resume(book, rule)


def undo(book: Book) -> bool:
    """Take back the session's last change that has not been taken back. Returns whether there was one.

    A rule that has changed again since, by expiring or in another session, is left as it is.
    """
    history = book.history()
    own = [event for event in history if event.session == book.session]
    undone = {event.undoes for event in own}
    batches = {event.batch for event in own if event.is_chosen and event.kind != "undone"}
    for batch in sorted(batches - undone, reverse=True):
        if changes := [c for c in _changes_of(batch, book.session, history) if book.get(c[1].id) == c[1]]:
            for before, after in changes:
                book.record("undone", before or after.but(status="revoked"), undoes=batch)
            return True
    return False


def _changes_of(batch: int, session: str, history: Sequence[Event]) -> list[tuple[Rule | None, Rule]]:
    """Each rule that the batch changed, as it was before and after."""
    latest: dict[str, Rule] = {}
    changes: dict[str, tuple[Rule | None, Rule]] = {}
    for event in history:
        rule = event.rule
        if (event.session, event.batch) == (session, batch) and event.source.compiler != "clock":
            changes[rule.id] = (changes.get(rule.id, (latest.get(rule.id),))[0], rule)
        latest[rule.id] = rule
    return [(before, after) for before, after in changes.values() if before != after]
