import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from rulekeep import Session, UsageError, forget_owner, guard
from rulekeep.engine.store import snapshot
from rulekeep.rules import lifecycle
from rulekeep.rules.grants import Grant
from rulekeep.rules.ledger import Book
from rulekeep.rules.rule import Rule
from rulekeep.testing import RevocationMachine, Tool

QUICK = settings(
    max_examples=25,
    stateful_step_count=30,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
UNTIL_IT_FAILS = settings(QUICK, max_examples=1000, report_multiple_bugs=False)


def test_sessions_agree_with_the_model():
    run_state_machine_as_test(RevocationMachine, settings=QUICK)


@pytest.mark.postgres
def test_sessions_agree_with_the_model_on_postgres(postgres):
    class Machine(RevocationMachine):
        def _store(self):
            return postgres

        def teardown(self):
            forget_owner("local")
            super().teardown()

    run_state_machine_as_test(Machine, settings=QUICK)


def machine_for(function):
    class Machine(RevocationMachine):
        tools = (Tool(call=function, selector="message.send channel", targets=["#ops", "#sales"]),)

    return Machine


def post_to_slack(channel, text="Hello"):
    return f"{channel}: {text}"


def test_the_machine_runs_on_a_users_own_guarded_tool():
    run_state_machine_as_test(machine_for(guard(post_to_slack)), settings=settings(QUICK, max_examples=5))


def test_the_machine_finds_a_tool_that_was_left_unguarded():
    with pytest.raises(AssertionError, match="got allow, but the rules say ask"):
        run_state_machine_as_test(machine_for(post_to_slack), settings=UNTIL_IT_FAILS)


def test_a_tool_needs_a_list_of_targets():
    with pytest.raises(UsageError, match="give two or three"):
        Tool(call=print, selector="file.read path", targets="a.txt")


# The laws must bite: each of these breaks the engine on purpose.


def revoked_rules_still_decide(patch):
    patch.setattr(Rule, "in_force", property(lambda rule: rule.status in ("active", "revoked")))
    patch.setattr(Rule, "stands", property(lambda rule: rule.status in ("active", "suspended", "revoked")))


def revoked_rules_are_still_rendered(patch):
    render = Session.render

    def render_all(session, **options):
        return render(session, **options) + " ".join(rule.words for rule in session.rules(all=True))

    patch.setattr(Session, "render", render_all)


def revoking_one_rule_revokes_all(patch):
    lift = lifecycle.lift
    patch.setattr(
        lifecycle, "lift", lambda book, _, *rest: [lift(book, r, *rest) for r in book.standing()].pop()
    )


def narrowing_keeps_the_old_policy_too(patch):
    rewrite = lifecycle.rewrite

    def accumulate(book, rule, draft):
        return rewrite(book, rule, draft.but(policies=rule.policies + draft.policies))

    patch.setattr(lifecycle, "rewrite", accumulate)


def a_new_rule_replaces_any_on_its_effect(patch):
    state = lifecycle.state

    def same_effect(new, old):
        return new.action.effect == old.action.effect

    patch.setattr(lifecycle, "state", lambda book, draft, *_: state(book, draft, None, same_effect))


def any_origin_can_loosen(patch):
    observe = Session.observe
    patch.setattr(Session, "observe", lambda session, text, origin="user": observe(session, text))


def grants_are_never_used_up(patch):
    patch.setattr(Grant, "spend", lambda grant, *_: grant)


def expiry_is_not_written_to_the_ledger(patch):
    append = snapshot.append_events

    def without_the_clock(connection, ledger, after, events):
        append(connection, ledger, after, [event for event in events if event.source.compiler != "clock"])

    patch.setattr(snapshot, "append_events", without_the_clock)


def suspended_rules_still_decide(patch):
    patch.setattr(Rule, "in_force", property(lambda rule: rule.status in ("active", "suspended")))
    patch.setattr(Book, "in_force", Book.standing)


@pytest.mark.laws
@pytest.mark.parametrize(
    "sabotage",
    [
        revoked_rules_still_decide,
        revoked_rules_are_still_rendered,
        revoking_one_rule_revokes_all,
        narrowing_keeps_the_old_policy_too,
        a_new_rule_replaces_any_on_its_effect,
        any_origin_can_loosen,
        grants_are_never_used_up,
        expiry_is_not_written_to_the_ledger,
        suspended_rules_still_decide,
    ],
)
def test_the_machine_fails_when_the_engine_is_broken(sabotage, monkeypatch):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError):
        run_state_machine_as_test(RevocationMachine, settings=UNTIL_IT_FAILS)
