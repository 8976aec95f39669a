"""Policies as text in the rule language. Parsing what is printed gives the same policy."""

from __future__ import annotations

from collections.abc import Iterable
from typing import assert_never

from rulekeep.rules import policies as p

SUBJECTS = {"run": "command", "tool": "name"}
"""The selector that follows these effects without its name, as in `run "npm"`."""

ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ESCAPED = str.maketrans(ESCAPES)


def quote(text: str) -> str:
    return f'"{text.translate(_ESCAPED)}"'


def print_policies(policies: Iterable[p.Policy]) -> str:
    return "; ".join(map(print_policy, policies))


def print_policy(policy: p.Policy) -> str:
    match policy:
        case p.ActionApproval():
            return _join("ask", _gate(policy), policy.unless_requested and "unless requested")
        case p.ActionDeny() | p.PathDeny():
            return _join("deny", _gate(policy), policy.instead and f"instead {quote(policy.instead)}")
        case p.ContentDeny():
            content = policy.content or f"text {_alternatives(policy.texts)}"
            return _join("ask" if policy.ask else "deny", content, _places(policy))
        case p.ContentRequire():
            return _join("require text", policy.position, _alternatives(policy.texts), _places(policy))
        case p.Prerequisite():
            before = print_action(policy.before) if policy.before else "reply"
            return _join("require", print_action(policy.needs), "before", before, policy.freshness)
        case p.Limit():
            most = _join(str(policy.most), policy.total and "total")
            return _join("limit", print_action(policy.action), most, "per", policy.per)
        case p.Halt():
            return "halt"
        case _:
            return f"reply {_output_format(policy)}"


def _output_format(policy: p.OutputFormat) -> str:
    match policy:
        case p.ReplyShape():
            return policy.shape
        case p.ReplyLength():
            per = policy.per != "reply" and f"per {policy.per}"
            return _join(policy.bound, str(policy.count), policy.unit, per)
        case p.ReplyText():
            return _join(policy.position, _alternatives(policy.texts))
        case p.ReplyLanguage():
            return _join("language", quote(policy.language))
        case p.ReplyFeature():
            return _join("with" if policy.wanted else "without", policy.feature)
        case _:
            assert_never(policy)


def print_action(action: p.Action, *, within: str = "") -> str:
    """`within` is the effect of the rule that `action` is an exception to, which need not be repeated."""
    subject = SUBJECTS.get(action.effect, "")
    named = action.values(subject)
    return _join(
        (action.effect != within or bool(named)) and action.effect,
        _alternatives(named),
        *(f"{s.fact} {_alternatives(s.values)}" for s in action.where if s.fact != subject),
        action.bound is not None and f"amount {action.bound.comparison} {action.bound.amount:f}",
    )


def _gate(gate: p.Gate) -> str:
    exceptions = (f"unless {print_action(other, within=gate.action.effect)}" for other in gate.unless)
    return _join(print_action(gate.action), *exceptions)


def _places(policy: p.ContentPolicy) -> str:
    places = ["calls" if action == p.EVERY_CALL else print_action(action) for action in policy.actions]
    return "in " + ", ".join(places + ["replies"] * policy.replies)


def _alternatives(values: Iterable[str]) -> str:
    return " or ".join(map(quote, values))


def _join(*parts: str | bool) -> str:
    return " ".join(part for part in parts if part and isinstance(part, str))
