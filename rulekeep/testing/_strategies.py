"""Hypothesis strategies for policies, effects and calls.

Values mostly come from small pools, so that a generated rule and a generated call often meet.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar, get_args

from hypothesis import strategies as st
from pydantic import ValidationError

from rulekeep.rules import policies as p
from rulekeep.rules.effects import EFFECTS, Effect, facts_of, related
from rulekeep.rules.patterns import KINDS, split_command
from rulekeep.rules.printer import print_policy

T = TypeVar("T")

_VALUES = {
    "path": ("src/app.py", "src/billing/tax.py", "docs/guide.md", "tests/test_app.py", ".env", "../other/x"),
    "command": (
        "git push origin main",
        "git push -f",
        "git status",
        "npm install",
        "pytest -q",
        "rm -rf src",
    ),
    "branch": ("main", "develop", "release/1"),
    "to": ("ann@example.com", "bob@example.com", "eve@example.org"),
    "host": ("example.com", "api.example.com", "example.org"),
    "env": ("production", "staging"),
    "medium": p.MEDIA,
}
_PATTERNS = _VALUES | {
    "path": ("src", "src/**", "src/billing", "*.md", "docs/**", ".env", "**/billing/*.py", "../**"),
    "command": ("git", "git push", "git push -f", "npm", "pytest", "rm -rf"),
    "branch": ("main", "develop", "release/*"),
    "to": ("ann@example.com", "*@example.com", "eve@example.org"),
    "kind": tuple(KINDS),
}
_NAMES = ("alpha", "beta")
_COMMON = (
    "run", "change", "delete", "file.read", "file.write", "file.modify", "file.delete", "git.push",
    "git.force_push", "message.send", "net.request", "payment",
)  # fmt: skip

_effect_names = st.sampled_from(_COMMON) | st.sampled_from(list(EFFECTS))
_amounts = st.sampled_from(["0", "99.5", "100", "500"]).map(Decimal)
_any_text = st.text(min_size=1, max_size=12) | st.sampled_from(
    ['a "b"', "c:\\n", "x\ny", "; halt", "# no", "“q”"]
)
_texts = st.lists(_any_text, min_size=1, max_size=2).map(tuple)


def _one_of(literal: Any) -> st.SearchStrategy[Any]:
    return st.sampled_from(get_args(literal))


def _field(model: type[p.Model], name: str) -> st.SearchStrategy[Any]:
    return _one_of(model.model_fields[name].annotation)


def _valid(make: Callable[..., T], **fields: st.SearchStrategy[Any]) -> st.SearchStrategy[T]:
    """What `make` builds from the fields, leaving out the combinations that it refuses."""

    def attempt(drawn: dict[str, Any]) -> list[T]:
        try:
            return [make(**drawn)]
        except ValidationError:
            return []

    return st.fixed_dictionaries(fields).map(attempt).filter(bool).map(lambda built: built[0])


def selectors(fact: str, *, wild: bool = False) -> st.SearchStrategy[p.Selector]:
    """With `wild`, the patterns may be any text."""
    values: st.SearchStrategy[str] = st.sampled_from(_PATTERNS.get(fact, _NAMES))
    values = values | _any_text if wild and fact not in ("kind", "medium") else values
    return _valid(
        p.Selector, fact=st.just(fact), values=st.lists(values, min_size=1, max_size=2, unique=True)
    )


@st.composite
def actions(draw: st.DrawFn, effect: str | None = None, *, wild: bool = False) -> p.Action:
    effect = effect or draw(_effect_names)
    known = sorted(facts_of(effect), key=lambda fact: (fact not in _PATTERNS or fact == "env", fact))
    facts = draw(st.lists(st.sampled_from(known[:2]) | st.sampled_from(known), max_size=2, unique=True))
    bounds = st.builds(p.Bound, comparison=_one_of(p.Comparison), amount=_amounts)
    return p.Action(
        effect=effect,
        where=tuple(draw(selectors(fact, wild=wild)) for fact in facts if fact != "amount"),
        bound=draw(bounds) if "amount" in facts else None,
    )


@st.composite
def gates(draw: st.DrawFn, *, wild: bool = False) -> p.AnyGate:
    action = draw(actions(wild=wild))
    kin = st.just(action.effect) | st.sampled_from([name for name in EFFECTS if related(name, action.effect)])
    exceptions = draw(st.lists(kin.flatmap(lambda name: actions(name, wild=wild)), max_size=2))
    unless = tuple(exception for exception in exceptions if p.fits_as_exception(exception, action))
    if draw(st.booleans()):
        return p.ActionApproval(action=action, unless=unless, unless_requested=draw(st.booleans()))
    return p.deny(action, unless, draw(st.just("") | _any_text) if wild else "")


def policies(*, wild: bool = False) -> st.SearchStrategy[p.Policy]:
    """Policies of every kind."""
    action, flag, count = actions(wild=wild), st.booleans(), st.integers(1, 500)
    places: dict[str, st.SearchStrategy[Any]] = {"actions": st.lists(action, max_size=2), "replies": flag}
    return st.one_of(
        gates(wild=wild),
        _valid(p.ContentDeny, texts=_texts, ask=flag, **places),
        _valid(p.ContentDeny, content=_one_of(p.ContentClass), ask=flag, **places),
        _valid(p.ContentRequire, position=_field(p.ContentRequire, "position"), texts=_texts, **places),
        _valid(p.Prerequisite, needs=action, before=action | st.none(), freshness=_one_of(p.Freshness)),
        _valid(p.Limit, action=action, most=st.integers(0, 3), total=flag, per=_one_of(p.Period)),
        st.just(p.Halt()),
        _valid(p.ReplyShape, shape=_one_of(p.Shape)),
        _valid(p.ReplyLength, count=count, **{f: _field(p.ReplyLength, f) for f in ("bound", "unit", "per")}),
        _valid(p.ReplyText, position=_field(p.ReplyText, "position"), texts=_texts),
        _valid(p.ReplyLanguage, language=st.sampled_from(["en", "de", "es"])),
        _valid(p.ReplyFeature, feature=_one_of(p.Feature), wanted=flag),
    )


@st.composite
def effects(draw: st.DrawFn, name: str | None = None) -> Effect:
    name = name or draw(_effect_names)
    known = sorted(facts_of(name) - {"kind", "amount"})
    facts = {fact: (draw(st.sampled_from(_VALUES.get(fact, _NAMES))),) for fact in known}
    unknown = draw(st.frozensets(st.sampled_from(known), max_size=1))
    return Effect(
        name,
        {fact: value for fact, value in facts.items() if fact not in unknown},
        command=split_command(facts["command"][0]) if "command" in facts.keys() - unknown else None,
        amount=draw(_amounts) if "amount" in facts_of(name) else None,
        unknown=unknown,
        certain=draw(st.sampled_from([True, True, True, False])),
    )


def rules() -> st.SearchStrategy[str]:
    """Rules of every kind in the rule language, for `Session.add`."""
    return policies().map(print_policy)


def calls() -> st.SearchStrategy[tuple[str, dict[str, object]]]:
    """Tools with their arguments, for `Session.check`. Many of them meet the generated `rules`."""

    def call(
        tool: str, **args: st.SearchStrategy[object]
    ) -> st.SearchStrategy[tuple[str, dict[str, object]]]:
        return st.tuples(st.just(tool), st.fixed_dictionaries(args))

    path = st.sampled_from(_VALUES["path"])
    return st.one_of(
        call("Bash", command=st.sampled_from(_VALUES["command"])),
        call("Read", file_path=path),
        call("Write", file_path=path, content=st.just("text")),
        call("delete_file", path=path),
        call("WebFetch", url=st.sampled_from(_VALUES["host"]).map("https://{}/".format)),
        call("send_email", to=st.sampled_from(_VALUES["to"]), body=st.just("Hello")),
        call("make_payment", payee=st.just("Ann"), amount=_amounts.map(float)),
    )
