"""How rules, changes, calls and decisions look, as tables or as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from rulekeep.adapters import _json as as_json
from rulekeep.adapters._commands.terminal import COLOURS, print_json, print_table, say
from rulekeep.engine.calls import Decision
from rulekeep.rules.grants import StoppedCall
from rulekeep.rules.ledger import Event
from rulekeep.rules.receipts import Change, describe_scope
from rulekeep.rules.rule import Rule

Entry = Event | StoppedCall
LOG_HEADINGS = ("time", "turn", "id", "what", "detail")


def when(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def _tier(rule: Rule) -> str:
    return rule.tier if rule.sure or not rule.policies else "asks until confirmed"


def _scope(rule: Rule) -> str:
    """A rule that was not said in a turn counts its turns from the next one."""
    first_turn = rule.source.turn + (rule.source.compiler in ("api", "cli"))
    if rule.locked:
        return "locked" if rule.is_operators else "project file"
    return describe_scope(rule.scope, first_turn)


def rules(listed: Sequence[Rule], *, json: bool) -> None:
    if json:
        print_json([as_json.rule(rule) for rule in listed])
    elif listed:
        rows = ([r.id, r.words, r.policy or "-", _tier(r), _scope(r), r.status] for r in listed)
        print_table(["id", "words", "policy", "tier", "scope", "status"], rows)
    else:
        say("No rules are in force.")


def rule(shown: Rule, history: Sequence[Event], stops: Sequence[StoppedCall], *, json: bool) -> None:
    if json:
        past = {
            "history": list(map(as_json.event, history)),
            "stopped": list(map(as_json.stopped_call, stops)),
        }
        print_json(as_json.rule(shown) | past)
        return
    source = shown.source
    print_table(
        [],
        [
            ["id", shown.id],
            *([f"{span.speaker}{', later' * span.amends}", span.text] for span in shown.spans),
            ["policy", shown.policy or "none: it is repeated after compaction, but not checked"],
            ["tier", _tier(shown)],
            ["category", shown.category],
            ["scope", _scope(shown)],
            ["status", shown.status],
            ["source", f"{source.compiler}, turn {source.turn}, {when(source.time)}"],
        ],
    )
    if history or stops:
        say("")
        entries: list[Entry] = [*history, *stops]
        print_table(LOG_HEADINGS, map(entry_row, sorted(entries, key=time_of)))


def changed(verb: str, result: Rule, *, json: bool) -> None:
    if json:
        print_json(as_json.rule(result))
    else:
        terms = f" ({_tier(result)}, {_scope(result)})" if result.in_force else ""
        say(f"{verb} {result.id}{terms}: {result.policy or result.words}")


def changes(made: Sequence[Change], *, json: bool) -> None:
    if json:
        print_json([as_json.change(change) for change in made])
        return
    for change in made:
        say(change.receipt)
        if len(change.rules) == 1 and (changed_rule := change.rules[0]).in_force and changed_rule.policy:
            say(f"  {changed_rule.policy}", "cyan")
    if not made:
        say("That changes no rule.")


def time_of(entry: Entry) -> datetime:
    return entry.source.time if isinstance(entry, Event) else entry.time


def entry_row(entry: Entry) -> list[str]:
    if isinstance(entry, Event):
        source = entry.source
        what = f"{entry.kind} ({source.compiler})"
        return [when(source.time), str(source.turn), entry.rule.id, what, entry.words or entry.rule.words]
    what = f"{entry.status} ({', '.join(entry.rules)})"
    return [when(entry.time), str(entry.turn), entry.id, what, f"{entry.tool}: {entry.summary}"]


def answered(call: StoppedCall, *, json: bool) -> None:
    if json:
        print_json(as_json.stopped_call(call))
    else:
        say(f"{call.status.capitalize()} {call.id}. {call.tool}: {call.summary}")


def decision(made: Decision, *, json: bool, in_full: bool) -> None:
    """The verdict, then each effect beside the rules it breaks. `in_full` leaves nothing out."""
    explanation = as_json.explanation(made)
    if json:
        print_json(explanation)
        return
    say(made.verdict, f"bold {COLOURS[made.verdict]}")
    if made.reason:
        say(made.reason)
    effects = [e for e in explanation["effects"] if in_full or e["matched"] or e["name"] != "tool"]
    if rows := list(dict.fromkeys((e["name"], _facts(e, in_full), _matched(e)) for e in effects)):
        say("")
        print_table(["effect", "facts", "matched"], rows)


def _facts(effect: as_json.Json, in_full: bool) -> str:
    facts = [
        f"{fact} {values if fact == 'amount' else ' | '.join(values if in_full else values[:1])}"
        for fact, values in effect["facts"].items()
        if values and (in_full or fact != "via")
    ]
    facts += [f"{fact} unknown" for fact in effect["unknown"]] + ["uncertain"] * (not effect["certain"])
    return ("\n" if in_full else ", ").join(facts)


def _matched(effect: as_json.Json) -> str:
    return "\n".join(f"{match['rule']}: {match['policy']}" for match in effect["matched"])
