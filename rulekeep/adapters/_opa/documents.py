"""The data that `rulekeep.rego` decides with: a catalogue, and one document for each session."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import assert_never

from rulekeep.adapters._opa import regexes
from rulekeep.engine.calls import SELF_PROTECTION
from rulekeep.engine.opa.inputs import Json, number
from rulekeep.engine.project import anchored, checkout_of
from rulekeep.engine.session import BaseSession
from rulekeep.rules import policies as p
from rulekeep.rules.content import mask
from rulekeep.rules.effects import EFFECTS, lineage
from rulekeep.rules.patterns import KINDS
from rulekeep.rules.printer import print_policy
from rulekeep.rules.render import quotation
from rulekeep.rules.rule import Rule

DATA = "rulekeep_data"
"""Where it lives in OPA. Beneath the policy's own package, OPA would copy all of it at every write."""


@dataclass(frozen=True, slots=True)
class Omission:
    """A policy that OPA does not enforce."""

    session: str
    rule: str
    policy: str
    why: str


@dataclass(frozen=True, slots=True)
class Export:
    session: str
    document: Json
    enforced: int
    """How many of the policies OPA enforces."""
    omissions: Sequence[Omission]

    @property
    def revision(self) -> str:
        return digest(self.document)


def rego() -> str:
    return files(__package__).joinpath("rulekeep.rego").read_text(encoding="utf-8")


@cache
def catalogue() -> Json:
    """What is the same for every session. OPA's `lower` is not `casefold`, so that table goes along."""
    characters = map(chr, range(sys.maxunicode + 1))
    return {
        "effects": {name: sorted(lineage(name)) for name in EFFECTS},
        "kinds": {
            kind: {
                "paths": [regexes.path(path) for path in paths if not path.startswith("!")],
                "except": [regexes.path(path[1:]) for path in paths if path.startswith("!")],
            }
            for kind, paths in KINDS.items()
        },
        "casefold": {
            character: folded for character in characters if (folded := character.casefold()) != character
        },
    }


def export_session(session: BaseSession) -> Export:
    workspace = session._workspace
    folder = Path(workspace.identity.folder)
    rules = session.rules(all=True)
    if (checkout := checkout_of(folder)) != folder:
        rules = [anchored(rule, checkout) for rule in rules]
    return export_rules(session.id, rules, workspace.rules_file.load().exempt_tools)


def export_rules(session: str, rules: Iterable[Rule], exempt_tools: Iterable[str] = ()) -> Export:
    """A rule that is paused until a time goes along, so that a bundle enforces it from then on."""
    standing = [rule for rule in rules if rule.in_force or _resumes(rule)]
    document = {
        "rules": list(map(_rule, standing)),
        "self_protection": _rule(SELF_PROTECTION),
        "exempt_tools": [regexes.pattern_for("name", pattern) for pattern in exempt_tools],
    }
    omissions = [
        Omission(session, rule.id, mask(print_policy(policy)), why)
        for rule in standing
        for policy in rule.policies
        if (why := _why_not(policy))
    ]
    enforced = sum(len(rule.policies) for rule in standing) - len(omissions)
    return Export(session, document, enforced, omissions)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _resumes(rule: Rule) -> datetime | None:
    return rule.pause.until if rule.status == "suspended" and rule.pause else None


def _rule(rule: Rule) -> Json:
    times = {"from": _resumes(rule), "until": rule.scope.until}
    return {
        "id": rule.id,
        "words": mask(quotation(rule)),
        "operators": rule.is_operators,
        "policies": [_policy(policy, sure=rule.sure) for policy in rule.policies],
        **{name: time.timestamp() for name, time in times.items() if time},
    }


def _policy(policy: p.Policy, *, sure: bool) -> Json:
    common = {
        "text": mask(print_policy(policy)),
        "verdict": "deny" if sure and not p.only_asks(policy) else "ask",
    }
    if isinstance(policy, p.Gate):
        return {
            "kind": "gate",
            **common,
            "action": _action(policy.action),
            "unless": [*map(_action, policy.unless)],
        }
    if isinstance(policy, p.Halt):
        return {"kind": "halt", **common}
    return {"kind": "unchecked", **common, "actions": list(map(_action, p.bound_actions(policy)))}


def _action(action: p.Action) -> Json:
    bound = action.bound
    return {
        "effect": action.effect,
        "where": [
            {"fact": s.fact, "patterns": [regexes.pattern_for(s.fact, value) for value in s.values]}
            for s in action.where
        ],
        **({"bound": {"comparison": bound.comparison, "amount": number(bound.amount)}} if bound else {}),
    }


def _why_not(policy: p.Policy) -> str:
    match policy:
        case p.ActionApproval() | p.ActionDeny() | p.PathDeny() | p.Halt():
            return ""
        case p.Limit():
            return "it counts earlier calls"
        case p.Prerequisite():
            return "it depends on earlier calls"
        case p.ContentDeny() | p.ContentRequire():
            return "it searches text"
        case p.ReplyShape() | p.ReplyLength() | p.ReplyText() | p.ReplyLanguage() | p.ReplyFeature():
            return "it checks replies"
        case _:
            assert_never(policy)
