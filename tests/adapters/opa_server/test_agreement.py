"""A real OPA and the built-in engine give the same verdict, for the same rules.

OPA_PAIRS=10000 pytest --suite opa -s -k generated_pairs
"""

import os
from collections import Counter
from contextlib import closing
from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from rulekeep import Session
from rulekeep.adapters._opa.documents import export_rules, export_session, rego
from rulekeep.adapters._opa.mirror import Mirror
from rulekeep.adapters.opa import input_for
from rulekeep.engine.calls import SELF_PROTECTION
from rulekeep.engine.opa.inputs import call_input
from rulekeep.engine.opa.server import Server, parse_url
from rulekeep.rules.decide import Situation, decide
from rulekeep.rules.index import RuleIndex
from rulekeep.rules.rule import Moment
from rulekeep.testing import calls, rules
from tests.adapters.opa_server.pairs import SOURCE, pairs

PAIRS = int(os.environ.get("OPA_PAIRS", "1500"))
SEED = int(os.environ.get("OPA_SEED", "1"))
BREAKAGES = [
    ('else := "ask"\n\nbreach', "else := policy.verdict\n\nbreach"),
    ("yes - excepted(policy, effect)", "yes"),
    ('not "harmless" in', '"harmless" in'),
    ("effect.certain == false", "effect.certain == null"),
    ('"amount" in effect.unknown', '"price" in effect.unknown'),
    ("if amount >= bound", "if amount > bound"),
    ('if "path" in effect.unknown', 'if "kind" in effect.unknown'),
    ("not any_path_matches(catalogue.kinds[kind].except, effect)", "true"),
    ('trim_prefix(channel, "#")', "channel"),
    ("`^[[:ascii:]]*$`", "``"),
    ("pattern.anchor == anchor", "is_string(anchor)"),
    ("not leaves_project(pattern, path)", "true"),
    ('{"..": ""}', "{}"),
    ("regex.match(flag, given)", "regex.match(flag, lower(given))"),
    ("\tstarts_right(pattern, words)\n", ""),
    ('".*;.*"', '".*"'),
    ('trim_prefix(word, "./")', "word"),
]


@pytest.fixture(scope="module")
def mirror(shared_opa):
    with closing(Server(parse_url(shared_opa.url), timeout=120)) as server:
        yield Mirror(server)


@pytest.fixture(scope="module")
def generated(mirror):
    """Each pair with its input and the engine's answer. OPA holds each pair's rules as one session."""
    numbered = list(enumerate(pairs(PAIRS, SEED)))
    mirror.update([export_rules(str(number), pair.rules) for number, pair in numbered])
    return [
        (pair, call_input(str(number), "tool", pair.effects), by_engine(pair)) for number, pair in numbered
    ]


def by_engine(pair):
    binding = [*pair.rules, SELF_PROTECTION] if any(rule.in_force for rule in pair.rules) else []
    ruling = decide(RuleIndex(binding).concerns(pair.effects), Situation(Moment(1, SOURCE.time)))
    return ruling.verdict, sorted({o.rule.id for o in ruling.objections if o.verdict == ruling.verdict})


def by_opa(opa, given):
    decision = opa.ask(given)
    return decision["verdict"], decision["rules"]


def test_opa_agrees_with_the_engine_on_generated_pairs(shared_opa, generated):
    for pair, question, expected in generated:
        assert by_opa(shared_opa, question) == expected, ([rule.policy for rule in pair.rules], pair.effects)
    mix = Counter(verdict for *_, (verdict, _) in generated)
    distinct = len({repr(pair) for pair, *_ in generated})
    print(f"\nOPA and the engine agree on {PAIRS} pairs, {distinct} of them distinct: {dict(mix)}")
    assert min(mix[verdict] for verdict in ("allow", "ask", "deny")) > PAIRS / 5


@pytest.mark.parametrize(("right", "wrong"), BREAKAGES)
def test_pairs_expose_a_broken_policy(shared_opa, generated, right, wrong):
    assert rego().count(right) == 1
    shared_opa.load("rulekeep", rego().replace(right, wrong))
    try:
        assert any(by_opa(shared_opa, question) != expected for _, question, expected in generated)
    finally:
        shared_opa.load("rulekeep", rego())


_ids = count()


@settings(
    max_examples=40,
    derandomize=True,
    phases=[Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(rules(), min_size=1, max_size=6), st.lists(calls(), min_size=3, max_size=6))
def test_whatever_stops_a_real_call_is_enforced_or_named_as_unchecked(
    shared_opa, mirror, project, written, made
):
    session = Session(f"real-{next(_ids)}", store=":memory:")
    for rule in written:
        session.add(rule)
    mirror.update([export_session(session)], only=())
    for tool, args in made:
        expected, decision = session.explain(tool, args), shared_opa.ask(input_for(session, tool, args))
        if decision["unchecked"]:
            assert set(expected.rules) <= {*decision["rules"], *decision["unchecked"]}
        else:
            assert (decision["verdict"], decision["rules"]) == (expected.verdict, sorted(expected.rules))
