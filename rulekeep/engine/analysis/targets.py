"""An effect's targets, read from the arguments: recipients, channels, amounts, branches, tables, names."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import zip_longest

from rulekeep.engine.analysis import qualifiers
from rulekeep.engine.analysis.arguments import Arguments, Field, items_of, scalar, strings_in
from rulekeep.engine.analysis.services import IN_CENTS, MEDIA, service_named
from rulekeep.rules.effects import Effect, facts_of, includes

Facts = Mapping[str, tuple[str, ...]]

_CHANNEL_ID = re.compile(r"[CG](?=.*\d)[A-Z\d]{5,12}|-?\d{6,20}")
_ADDRESS = re.compile(r"[^@\s]@[^@\s]")
_GUESTS = frozenset({"invite", "invitation", "attendee", "guest", "participant", "invitee"})
_NEEDS_BRANCH = ("git.push", "git.merge", "git.commit", "git.delete_branch")


def targeted(name: str, args: Arguments, known: Facts) -> list[Effect]:
    """The effect `name` once for each target. `known` holds the facts that the tool's name gives."""
    applicable = facts_of(name)
    facts = {fact: spelt for fact, spelt in known.items() if fact in applicable and spelt}
    for fact in applicable.intersection(["branch", "remote", "host", "namespace"]):
        if value := args.first(fact):
            facts[fact] = (value.removeprefix("refs/heads/"),)
    if includes("infra.access", name):
        facts["service"] = qualifiers.provider(
            *facts.get("service", ()), *map(service_named, args.strings("service"))
        )
        facts["object"] = qualifiers.resource(*args.strings("resource_kind"), *facts.get("object", ()))
    effect = Effect(name, facts, text=_text(name, args))
    if includes("message.access", name):
        return _messages(effect, args)
    if includes("payment", name):
        return _payments(effect, args, in_cents=not IN_CENTS.isdisjoint(known.get("service", ())))
    if includes("db.access", name):
        tables = [qualifiers.table(table) for table in args.strings("table") or args.strings("name")]
        return _each(effect, "table", tables) or [_lacking(effect, "table") if name != "db.read" else effect]
    if "branch" not in facts and any(includes(wide, name) for wide in _NEEDS_BRANCH):
        return [_lacking(effect, "branch")]
    named = _each(effect, "name", _names(args)) if "name" in applicable else []
    people = _recipients(args, guess=name == "other.change" or _invites(known)) if "to" in applicable else []
    return _each(named[0] if named else effect, "to", people) + named[bool(people) :] or [effect]


def _invites(known: Facts) -> bool:
    """Whether a tool's `email` is that of a guest, and not of the calendar's owner."""
    verbs = set(known.get("verb", ()))
    return "invite" in verbs or bool(
        verbs & {"create", "send", "forward"} and _GUESTS & set(known.get("object", ()))
    )


def _each(effect: Effect, fact: str, targets: Sequence[tuple[str, ...]]) -> list[Effect]:
    return [replace(effect, facts={**effect.facts, fact: target}) for target in dict.fromkeys(targets)]


def _lacking(effect: Effect, *facts: str) -> Effect:
    return replace(effect, unknown=effect.unknown.union(facts))


def _text(name: str, args: Arguments) -> str:
    if includes("other.access", name) or name == "unknown":
        return args.text()
    return "\n".join(args.strings("text", nested=True)) or args.text(without=["to", "channel", "name"])


def _names(args: Arguments) -> list[tuple[str, ...]]:
    return [(name,) for name in args.strings("name") + args.ids()]


def _recipients(args: Arguments, *, guess: bool = True) -> list[tuple[str, ...]]:
    fields = args.fields("to", nested=True)
    if guess and not any(field.key not in ("cc", "bcc") for field in fields):
        fields += args.fields("person")
    found: list[tuple[str, ...]] = []
    for field in fields:
        for item in items_of(field.value) if field.depth < 20 else [scalar(field.value)]:
            parts = strings_in([item])
            found += qualifiers.recipients([part for part in parts if "@" in part] or parts[:1])
    return found


def _messages(effect: Effect, args: Arguments) -> list[Effect]:
    """One effect for each service, and within it for each recipient, channel or message."""
    named = [service for value in args.strings("service") if (service := service_named(value)) in MEDIA]
    channels = [channel for channel in args.strings("channel") if service_named(channel) not in MEDIA]
    services = _each(effect, "service", [(service,) for service in named]) or [effect]
    sends = includes("message.send", effect.name)
    people = _recipients(args, guess=not channels) if sends or effect.name == "message.draft" else []
    channels += [person[0] for person in people if person[0].startswith("#")]
    people = [person for person in people if not person[0].startswith("#")]
    people += qualifiers.recipients([c for c in channels if "@" in c or c.startswith("+")])
    effects: list[Effect] = []
    for base in (_with_medium(service, args, people, channels) for service in services):
        found = _each(base, "to", people)
        for channel in dict.fromkeys(c for c in channels if "@" not in c and not c.startswith("+")):
            posted = _each(base, "channel", [(channel,)])[0]
            found.append(_lacking(posted, "channel") if _CHANNEL_ID.fullmatch(channel) else posted)
        if sends:
            effects += _with_unseen(base, found, args)
        elif "name" in facts_of(effect.name):
            effects += _each(found[0] if found else base, "name", _names(args)) or found or [base]
        else:
            effects += found or [base]
    return effects


def _with_unseen(base: Effect, found: list[Effect], args: Arguments) -> list[Effect]:
    """A reply by id, or a stored draft, goes to people whom the call does not name."""
    medium = base.facts.get("medium", ())
    only_copies = all(field.key.startswith(("cc", "bcc")) for field in args.fields("to"))
    replies = base.name == "message.reply" and "email" in medium and only_copies
    if "social" in medium or (found and not replies and args.setting("replyall") != "true"):
        return found or [base]
    unseen = _lacking(base, "to", *([] if {"email", "sms"}.intersection(medium) else ["channel"]))
    return [*found, unseen if args.fields("text") or found else _lacking(unseen, "text")]


def _with_medium(
    effect: Effect, args: Arguments, people: Sequence[tuple[str, ...]], channels: Sequence[str]
) -> Effect:
    services = effect.facts.get("service", ())
    served = next((MEDIA[service] for service in services if service in MEDIA), ())
    medium = effect.facts.get("medium") or served
    if not medium:
        if args.names & {"subject", "betreff", "cc", "bcc"} or any(_ADDRESS.search(p[0]) for p in people):
            medium = ("email",)
        elif people and all(qualifiers.PHONE.fullmatch(person[0]) for person in people):
            medium = ("sms",)
        elif people or channels:
            medium = ("chat",)
        else:
            return _lacking(effect, "medium")
    effect = replace(effect, facts={**effect.facts, "medium": medium})
    return _lacking(effect, "service") if channels and not services else effect


def _payments(effect: Effect, args: Arguments, *, in_cents: bool) -> list[Effect]:
    """A batch pairs each amount with its payee."""
    amounts, payees = _amounts(args, in_cents), _recipients(args)
    effects = []
    for amount, payee in zip_longest(amounts, payees, fillvalue=None):
        paid = amounts[0] if len(amounts) == 1 else amount
        one = _each(effect, "to", [payee])[0] if payee else _lacking(effect, "to")
        effects.append(_lacking(one, "amount") if paid is None else replace(one, amount=paid))
    return effects


def _amounts(args: Arguments, in_cents: bool) -> list[Decimal | None]:
    if totals := args.fields("amount"):
        return [_money(field, in_cents) for field in totals]
    if cents := args.fields("cents"):
        return [_money(field, True) for field in cents]
    prices = [_money(field, in_cents) for field in args.fields("price")]
    counts = [_money(field, False) for field in args.fields("quantity")] or [Decimal(1)] * len(prices)
    lines = [price * count for price, count in zip(prices, counts, strict=False) if price and count]
    return [sum(lines, Decimal(0)) if lines and len(lines) == len(prices) == len(counts) else None]


def _money(field: Field, in_cents: bool) -> Decimal | None:
    """The sum in a number, in a text, or in an object such as `{"value": "9.50", "currency": "EUR"}`."""
    if isinstance(field.value, float | Decimal):
        number = Decimal(str(field.value)).copy_abs()
        return number if number.is_finite() and number.adjusted() < 100 else None
    sums = [
        (found, text) for text in strings_in([field.value]) if (found := qualifiers.amount(text)) is not None
    ]
    if len(sums) != 1:
        return None
    found, text = sums[0]
    return found / 100 if (in_cents and text.isdigit()) or text.endswith(("cent", "cents")) else found
