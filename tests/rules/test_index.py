"""Every fast path of deciding gives what the obvious evaluator gives."""

from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from rulekeep.grammar.language import parse_policies
from rulekeep.rules import index, patterns
from rulekeep.rules.decide import Situation, decide, marks_left
from rulekeep.rules.effects import Effect
from rulekeep.rules.index import RuleIndex
from rulekeep.rules.rule import Moment, Rule, Source, Span
from rulekeep.rules.sieve import Sieve
from rulekeep.testing import _strategies as some
from tests.rules import obvious

NOW = Moment(1, datetime(2030, 1, 1, tzinfo=UTC))
seeded = settings(
    max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

# Few pieces, so that patterns and values often meet.
PIECES = ["a", "A", "b", "ß", "SS", ".", "..", "/", "/", " ", "./", "~", "#", "[", "-f", "c:", "\\", "\n"]
values = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)


def near(value, random):
    """The value with a few of its characters dropped, in other case or hidden by wildcards."""
    return "".join(random.choice([c] * 9 + [c.swapcase(), "", "*", "?", "**", "/**/"]) for c in value)


def rules_of(policies):
    source = Source(turn=NOW.turn, time=NOW.time, compiler="api")
    return [
        Rule(id=f"r{n}", spans=(Span(text="words"),), policies=tuple(own), source=source)
        for n, own in enumerate(policies)
    ]


@st.composite
def rules_and_effects(draw):
    policies = draw(st.lists(st.lists(some.gates() | some.policies(), max_size=2), min_size=1, max_size=5))
    return rules_of(policies), draw(st.lists(some.effects(), min_size=4, max_size=8))


def the_index_changes_no_outcome(drawn):
    rules, effects = drawn
    concerns = RuleIndex(rules).concerns(effects)
    marks = marks_left([concern.rule for concern in concerns], effects, NOW)

    assert (decide(concerns, Situation(NOW)), marks) == obvious.outcome(rules, effects, Situation(NOW))


@seeded
@given(rules_and_effects())
def test_the_index_changes_no_outcome(drawn):
    the_index_changes_no_outcome(drawn)


def test_the_comparison_fails_if_the_index_forgets_wider_effects(monkeypatch):
    monkeypatch.setattr(index, "lineage", lambda name: {name})
    until_it_fails = settings(seeded, max_examples=3000, phases=[Phase.generate], report_multiple_bugs=False)
    with pytest.raises(AssertionError):
        until_it_fails(given(rules_and_effects())(the_index_changes_no_outcome))()


@pytest.mark.parametrize("fact", ["path", "command", "host", "channel", "branch"])
@seeded
@given(st.lists(values, min_size=8, max_size=8), st.randoms(use_true_random=True))
def test_the_sieve_holds_back_no_pattern_that_matches(fact, tried, random):
    known = {near(value, random) for value in tried * 3}
    sieve = Sieve()
    for pattern in sorted(known):
        sieve.add(patterns.globs_in(fact, pattern), pattern)
    for value in tried:
        matching = {pattern for pattern in known if patterns.value_matches(fact, pattern, value)}
        assert matching <= set(sieve.sift(patterns.words_in(fact, [value])))


@seeded
@given(st.lists(values, min_size=8, max_size=8), st.randoms(use_true_random=True))
def test_patterns_match_as_plain_recursion_has_it(tried, random):
    for pattern in (near(value, random) for value in tried * 3):
        for value in tried:
            assert patterns.path_matches(pattern, value) == obvious.path_matches(pattern, value)
            assert patterns.glob_matches(pattern, value) == obvious.glob_matches(pattern, value)


@pytest.mark.parametrize(
    ("policy", "name", "fact", "value"),
    [
        ('deny file.write path "vendor/lib{}/**"', "file.create", "path", "vendor/lib{}/a.py"),
        ('deny file.write path "lib{}/src/*.py"', "file.delete", "path", "lib{}/src/a.py"),
        ('deny file.access path "*.key{}"', "file.read", "path", "deploy/a.key{}"),
        ('deny file.read path "key{}_*"', "file.read", "path", "deploy/key{}_a"),
        ('deny run "npm run deploy{}"', "run", "command", "npm run deploy{} --now"),
        ('ask message.send medium "email" to "*@{}.example"', "message.send", "to", "ann@{}.example"),
        ('deny net.request host "{}x.example"', "net.write", "host", "api.{}x.example"),
    ],
)
def test_a_call_meets_only_a_few_of_many_like_rules(policy, name, fact, value):
    many = RuleIndex(rules_of(parse_policies(policy.format(n)) for n in range(100)))
    met = [concern.rule.id for concern in many.concerns([Effect(name, {fact: (value.format(77),)})])]
    assert "r77" in met
    assert len(met) <= 4
