"""The JSON shapes that the stream and the CLI share. Fields may be added, but never changed."""

from __future__ import annotations

from typing import Any

from rulekeep.engine.calls import Decision
from rulekeep.engine.store.directory import Listing
from rulekeep.rules.effects import Effect
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import Event
from rulekeep.rules.printer import print_policy
from rulekeep.rules.receipts import Change
from rulekeep.rules.rule import Rule

Json = dict[str, Any]


def rule(of: Rule) -> Json:
    stored = of.model_dump(mode="json", include={"category", "status", "sure", "scope", "spans", "source"})
    return {
        "id": of.id,
        "words": of.words,
        "policy": of.policy,
        "tier": of.tier,
        "locked": of.locked,
        **stored,
    }


def change(of: Change) -> Json:
    return {"kind": of.kind, "receipt": of.receipt, "rules": [rule(changed) for changed in of.rules]}


def event(of: Event) -> Json:
    return {"kind": of.kind, "words": of.words, **of.source.model_dump(mode="json"), "rule": rule(of.rule)}


def decision(of: Decision) -> Json:
    optional = {"approval": of.approval, "error": of.error}
    answer = {"verdict": of.verdict, "reason": of.reason, "rules": list(of.rules)}
    return answer | {field: value for field, value in optional.items() if value}


def explanation(of: Decision) -> Json:
    """The decision with the call's effects, each with the policies that it breaks."""
    return decision(of) | {"effects": [_effect(e) | {"matched": _matches(of, e)} for e in of.effects]}


def _effect(of: Effect) -> Json:
    facts: Json = {fact: list(spellings) for fact, spellings in of.facts.items()}
    amount = {} if of.amount is None else {"amount": str(of.amount)}
    return {"name": of.name, "facts": facts | amount, "unknown": sorted(of.unknown), "certain": of.certain}


def _matches(made: Decision, effect: Effect) -> list[Json]:
    return [
        {"rule": objection.rule.id, "policy": print_policy(objection.policy), "verdict": objection.verdict}
        for objection in made._objections
        if objection.effect is effect
    ]


def session(of: Listing, in_force: int | None) -> Json:
    listed = {"id": of.id, "owner": of.owner, "folder": of.folder, "touched": of.touched.isoformat()}
    return listed | {"in_force": in_force}


def stopped_call(of: StoppedCall) -> Json:
    return of.model_dump(mode="json", exclude={"actions", "fingerprint"})
