"""The laws of deciding, revising and printing, over generated policies and effects."""

from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from rulekeep import Session
from rulekeep.grammar.language import parse_policies
from rulekeep.rules import printer, revisions
from rulekeep.rules.decide import STRICTNESS, Situation, decide
from rulekeep.rules.effects import EFFECTS, facts_of, includes
from rulekeep.rules.index import RuleIndex
from rulekeep.rules.matching import Match, covers, match, match_gate
from rulekeep.rules.policies import Policy
from rulekeep.rules.rule import Moment, Rule, Source, Span
from rulekeep.testing import _strategies as some
from rulekeep.testing import calls, rules

pytestmark = pytest.mark.laws

NOW = Moment(1, datetime(2030, 1, 1, tzinfo=UTC))
POLICY = TypeAdapter(Policy)
seeded = settings(
    max_examples=200, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def strictness(policies, effects, status="active"):
    source = Source(turn=NOW.turn, time=NOW.time, compiler="api")
    made = [
        Rule(id=f"r{n}", spans=(Span(text="words"),), policies=(policy,), source=source, status=status)
        for n, policy in enumerate(policies)
    ]
    return STRICTNESS.index(decide(RuleIndex(made).concerns(effects), Situation(NOW)).verdict)


def effects_of(action):
    """Effects that the action has a chance to match."""
    names = [name for name in EFFECTS if includes(action.effect, name)]
    return st.lists(
        (st.just(action.effect) | st.sampled_from(names)).flatmap(some.effects), min_size=4, max_size=4
    )


def selectors_for(action):
    facts = sorted({*facts_of(action.effect), "name"} - {"amount"})
    own = [selector.fact for selector in action.where] or facts
    return (st.sampled_from(own) | st.sampled_from(facts)).flatmap(some.selectors).map(lambda one: (one,))


many_policies = st.lists(some.gates() | some.policies(), max_size=5)
many_effects = st.lists(some.effects(), min_size=1, max_size=4)


def printing_then_parsing_is_the_identity(policy):
    assert parse_policies(printer.print_policy(policy)) == (policy,)


def narrowing_never_stops_more(data):
    gate = data.draw(some.gates())
    narrowed = revisions.narrow(gate, data.draw(selectors_for(gate.action)))
    for effect in data.draw(effects_of(gate.action)):
        assert not narrowed or match_gate(narrowed, effect) <= match_gate(gate, effect)


@settings(seeded, max_examples=500)
@given(some.policies(wild=True))
def test_printing_then_parsing_is_the_identity(policy):
    printing_then_parsing_is_the_identity(policy)


@seeded
@given(some.policies(wild=True))
def test_saving_then_loading_is_the_identity(policy):
    assert POLICY.validate_json(policy.model_dump_json()) == policy


@seeded
@given(many_policies, many_effects, st.randoms())
def test_order_and_duplicates_change_nothing(policies, effects, random):
    shuffled = random.sample(policies * 2, 2 * len(policies))
    assert strictness(shuffled, effects[::-1]) == strictness(policies, effects)


@seeded
@given(many_policies, some.policies(), many_effects)
def test_the_strictest_rule_decides_so_one_more_never_permits(policies, new, effects):
    alone = max(strictness(policies, effects), strictness([new], effects))
    assert strictness([*policies, new], effects) == alone


@seeded
@given(many_policies, many_effects, st.sampled_from(["suspended", "superseded", "revoked", "expired"]))
def test_a_rule_that_is_not_active_never_decides(policies, effects, status):
    assert strictness(policies, effects, status) == 0


@seeded
@given(st.data())
def test_narrowing_never_stops_more(data):
    narrowing_never_stops_more(data)


@seeded
@given(st.data())
def test_an_exception_never_stops_more(data):
    gate = data.draw(some.gates())
    excepted = revisions.exclude(gate, data.draw(selectors_for(gate.action)))
    for effect in data.draw(effects_of(gate.action)):
        assert not excepted or match_gate(excepted, effect) <= match_gate(gate, effect)


@seeded
@given(st.data())
def test_widening_never_stops_less(data):
    gate = data.draw(some.gates())
    widened = revisions.widen(gate, data.draw(selectors_for(gate.action)), ())
    for effect in data.draw(effects_of(gate.action)):
        assert max(match_gate(policy, effect) for policy in widened) >= match_gate(gate, effect)


@seeded
@given(st.data())
def test_an_action_matches_whatever_one_that_it_covers_matches(data):
    wide = data.draw(some.actions())
    narrow = data.draw(some.actions(wide.effect))
    for effect in data.draw(effects_of(wide)):
        assert (
            not covers(wide, narrow)
            or match(narrow, effect) is not Match.YES
            or match(wide, effect) is Match.YES
        )


@settings(seeded, max_examples=40)
@given(st.lists(rules(), max_size=4), some.gates(), st.lists(calls(), min_size=4, max_size=4))
def test_adding_a_prohibition_to_a_session_never_permits_a_call(known, gate, tried):
    session = Session("laws", store=":memory:")
    for text in known:
        session.add(text)
    before = [session.explain(*call) for call in tried]
    session.add(printer.print_policy(revisions.reweigh(gate, ask=False)))
    for call, earlier in zip(tried, before, strict=True):
        later = session.explain(*call)
        assert not later.error
        assert STRICTNESS.index(later.verdict) >= STRICTNESS.index(earlier.verdict)


# The laws must bite.

until_it_fails = settings(seeded, max_examples=3000, phases=[Phase.generate], report_multiple_bugs=False)


def test_the_round_trip_fails_if_backslashes_are_not_escaped(monkeypatch):
    monkeypatch.delitem(printer._ESCAPED, ord("\\"))
    with pytest.raises((AssertionError, ValueError)):
        until_it_fails(given(some.policies(wild=True))(printing_then_parsing_is_the_identity))()


def test_the_narrowing_law_fails_if_any_selector_may_take_the_place_of_another(monkeypatch):
    monkeypatch.setattr(revisions, "selectors_cover", lambda *_: True)
    with pytest.raises(AssertionError):
        until_it_fails(given(st.data())(narrowing_never_stops_more))()
