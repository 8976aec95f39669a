"""The spellings of environments, recipients, tables and resources, and the value of an amount of money."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache

from rulekeep.engine.analysis.words import singular, words_of
from rulekeep.rules.data import load_toml

_DATA = load_toml(__package__, "qualifiers.toml")
_ENVIRONMENTS = {part: name for name, parts in _DATA["environments"].items() for part in parts}

_MAILBOX = re.compile(r'(?:"[^"]{0,200}"|<[^<>]{0,320}>|[^,;\n])+')
_BRACKETED = re.compile(r"<([^<>]*)>")
_ASIDE = re.compile(r'\([^()]*\)|"[^"]*"(?!@)')
_NAME_PART = re.compile(r"[^\W\d_]{2,}")
PHONE = re.compile(r"\+?[\d\s()./-]{7,}")
_NUMBER = re.compile(r"(\d(?:[\d.,'’_]|\s(?=\d{3}))*|[.,]\d+)(?:e(\+?\d{1,2})|\s?(k|m|mio|million)\b)?", re.I)
_MAGNITUDES = {"": 0, "k": 3, "m": 6, "mio": 6, "million": 6}


def environment(*names: str) -> tuple[str, ...]:
    """The `env` fact: the environments that whole parts of the names tell, then the names themselves."""
    return _distinct([*(found for name in names for found in _told_by(name)), *names]) if names else ()


def told_environment(*names: str) -> tuple[str, ...]:
    """`environment` of those names that tell one, for names that need not be an environment's."""
    return environment(*filter(_told_by, names))


@lru_cache(maxsize=256)
def _told_by(name: str) -> tuple[str, ...]:
    return tuple(filter(None, _environments(words_of(name))))


def _environments(parts: list[str]) -> Iterator[str]:
    for before, part in zip(["", *parts], parts, strict=False):
        found = _ENVIRONMENTS.get(part, "")
        yield _DATA["before_production"].get(before, found) if found == "production" else found
    if parts:
        yield _DATA["endings"].get(parts[-1], "")


def recipients(value: object) -> list[tuple[str, ...]]:
    """The `to` fact of each recipient in a header line, or in a list or mapping of such lines."""
    found: list[tuple[str, ...]] = []
    pending, seen = [value], set[int]()
    while pending:
        item = pending.pop()
        if isinstance(item, str | int):
            found += _mailboxes(str(item))
        elif isinstance(item, Mapping | list | tuple | set | frozenset) and id(item) not in seen:
            seen.add(id(item))
            members = list(item.values() if isinstance(item, Mapping) else item)
            addresses = [member for member in members if isinstance(member, str) and "@" in member]
            pending += reversed(addresses if addresses and isinstance(item, Mapping) else members)
    return list(dict.fromkeys(found))


def _mailboxes(line: str) -> Iterator[tuple[str, ...]]:
    pieces = [piece for piece in map(str.strip, _MAILBOX.findall(line)) if piece]
    for piece, following in zip(pieces, [*pieces[1:], ""], strict=False):
        if bracketed := _BRACKETED.findall(piece):
            display = _BRACKETED.sub("", piece).strip(" \"'")
            yield from (
                _spelt(address, "" if "@" in display else display) for address in bracketed if address
            )
        elif addresses := [word for word in _ASIDE.sub(" ", piece).split() if "@" in word[1:]]:
            yield from (_spelt(address, "") for address in addresses)
        elif "<" not in following:  # Otherwise this is the surname in `Reed, Tom <tom@example.com>`.
            yield _spelt(piece.strip('"') or piece, "")


def _spelt(address: str, display: str) -> tuple[str, ...]:
    address = address.strip(" '[]").removeprefix("mailto:").rstrip(".") or address
    if PHONE.fullmatch(address):
        digits = re.sub(r"\D", "", address)
        return _distinct([address, digits, f"+{digits}", display])
    local, _, domain = address.rpartition("@")
    if not local:
        return _distinct([address, domain, display, *_NAME_PART.findall(f"{domain} {display}")])
    if "@" in local:
        return (address,)
    untagged = local.partition("+")[0]
    names = _NAME_PART.findall(untagged)
    forms = [address, f"{untagged}@{domain}", untagged, " ".join(names), *names]
    return _distinct([*(form.lower() for form in forms), display, *_NAME_PART.findall(display)])


def amount(text: str) -> Decimal | None:
    """The one sum that `text` gives, unsigned: `$1,250.00`, `1.250,00 €` and `1.25k` are the same."""
    found = _NUMBER.findall(text) if len(text) < 100 else []
    if len(found) != 1:
        return None
    figure, exponent, magnitude = found[0]
    figure = re.sub(r"[^\d.,]", "", figure).rstrip(".,")
    *groups, last = re.split(r"[.,]", figure)
    marks = re.findall(r"[.,]", figure)
    grouped = len(last) == 3 and len(set(marks)) == 1 and groups[0] not in ("", "0") and len(groups[0]) <= 3
    number = "".join(groups) + ("" if not groups or (grouped and not magnitude) else ".") + last
    return Decimal(number) * Decimal(10) ** int(exponent or _MAGNITUDES[magnitude.lower()])


def table(name: str) -> tuple[str, ...]:
    """The `table` fact: the name as given, without quotes, and without its schema."""
    qualified = re.sub(r'["`\[\]]', "", name)
    return _distinct([qualified, qualified.rpartition(".")[2]])


def resource(*kinds: str) -> tuple[str, ...]:
    """The `object` fact of infrastructure: `pods,pvc` and `deployment.apps/web` name kinds too."""
    named = (re.split(r"[./]", kind.lower())[0] for listed in kinds for kind in listed.split(","))
    return _with_synonyms(
        (kind if kind in _DATA["resources"] else singular(kind) for kind in named), "resources"
    )


def provider(*names: str) -> tuple[str, ...]:
    """The `service` fact of infrastructure: `s3cmd` is also `s3` and `aws`."""
    return _with_synonyms((name.lower() for name in names), "providers")


def _with_synonyms(names: Iterable[str], table: str) -> tuple[str, ...]:
    return _distinct(word for name in names for word in (name, *_DATA[table].get(name, "").split()))


def _distinct(spellings: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, spellings)))
