"""The plain orders in a point, reworded so that the grammar reads them in one way only.

Most of an instruction file describes the code or says how to write it. The grammar for chat would find
prohibitions in that too, so it is shown nothing but short orders in a closed vocabulary.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rulekeep.grammar.instructions.points import Point
from rulekeep.grammar.segment.sentences import sentence_spans
from rulekeep.grammar.syntax.lexicon import lexicon_of
from rulekeep.grammar.syntax.tagger import tag
from rulekeep.rules.data import load_toml

_FLAGS = re.IGNORECASE | re.VERBOSE
_WORDING = load_toml(__package__, "wording.toml")
_PLAIN = frozenset(_WORDING.pop("plain").split())
_REWRITES = [(re.compile(pattern, _FLAGS), reads) for pattern, reads in _WORDING.pop("rewrites")]
_CUES = {name: re.compile(pattern, _FLAGS) for name, pattern in _WORDING.items()}
_LEADS = [
    (re.compile(one["pattern"], _FLAGS), one["reads"]) for one in load_toml(__package__, "leads.toml")["lead"]
]

_CODE = re.compile(r"`[^`]+`")
_ASIDE = re.compile(r"\s*\(([^()]*)\)")
_CONTRAST = re.compile(
    r"\s*\((?=(?:not|never) )([^()]*)\)|\s*[—–-]+ ?(?=(?:not|never) `?\w+`?(?: or \S+)?\W*$)", re.I
)
_PATH = re.compile(r"(?:[\w.*@~-]*/)+[\w.*-]*|[\w.*-]*\.[\w*-]+")
_FLAG = re.compile(r"--?\w[\w-]*|\.")
_BETWEEN_THINGS = re.compile(r",? (?:or|and) |, ")
_LONGEST_ORDER = 300


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence that sounds like a rule."""

    words: str
    orders: tuple[str, ...]
    """What of it is plain enough to compile."""
    offers: tuple[str, ...]
    """What its point quotes outside these orders, such as the command to use instead."""
    negotiable: bool
    """Whether its neighbours say that the user can allow what it forbids."""


def statements_in(point: Point) -> Iterator[Statement]:
    text = point.text
    sentences = [text[start:end] for start, end in sentence_spans(text, 0, len(text))]
    confined = any(map(_CUES["occasion"].search, point.above))
    for at, sentence in enumerate(sentences):
        following = "".join(sentences[at + 1 : at + 2])
        lead = point.lead if at == 0 and _completes(point.lead, sentence) else ""
        orders = []
        if not (confined or _CUES["next_excepts"].match(following) or _announces_list(point, sentence)):
            orders = list(_orders(sentence, lead, text, opens=at == 0 and not point.nested))
        if orders or (
            (lead or _CUES["rule"].match(sentence)) and not (point.is_heading or sentence.endswith(":"))
        ):
            rest = _CODE.sub("", " ".join([*_clauses(sentence)[1:], *sentences[at + 1 :]]))
            words = f"{lead.rstrip(':.')}: {sentence}" if lead else sentence
            if at and orders and _CUES["subject"].match(text):
                words = " ".join(sentences[: at + 1])
            offers = (code for code in text.split("`")[1::2] if all(f"`{code}`" not in one for one in orders))
            yield Statement(words, tuple(orders), tuple(offers), bool(_CUES["consent"].search(rest)))
        confined = confined or bool(_CUES["occasion"].match(sentence))


def is_program(name: str) -> bool:
    return any("COMMAND" in word for word in tag(name, 0, lexicon_of("en"))[0]) and " " not in name


def _announces_list(point: Point, sentence: str) -> bool:
    """The objects of "Never commit:" are beneath it, and a heading is no order unless it is a sentence."""
    return sentence.endswith(":") or (point.is_heading and bool(_readings(sentence)))


def _orders(sentence: str, lead: str, text: str, *, opens: bool) -> Iterator[str]:
    clauses = _clauses(sentence)
    if len(clauses) > 1 and _completes(clauses[0], clauses[1]) and sentence.startswith(f"{clauses[0]}:"):
        lead, *clauses = clauses
    asides = _ASIDE.findall(_CODE.sub("", sentence))
    for at, clause in enumerate(clauses):
        others = [*clauses[:at], *clauses[at + 1 :], *asides]
        if any(
            _CUES["exception"].search(_CODE.sub("", other))
            for other in others
            if not _is_plain(_reworded(other))
        ):
            continue
        if len(clause) <= _LONGEST_ORDER and not any(map(_CUES["occasion"].search, clauses[:at])):
            order = _completed(lead, clause) if lead and at == 0 else _reworded(clause)
            if about_path := _about_subject(order, text):
                yield about_path
            elif (opens and at == 0) or not _CUES["objectless"].match(order):
                yield from filter(_is_plain, _one_by_one(order))


def _clauses(sentence: str) -> list[str]:
    """Without asides. Punctuation within code spans divides nothing."""
    spans = _CODE.findall(sentence)
    numbers = iter(range(len(spans)))
    masked = _CODE.sub(lambda _: f"`{next(numbers)}`", sentence.replace("’", "'"))
    masked = _ASIDE.sub("", _CONTRAST.sub(lambda found: f", {found[1] or ''}", masked))
    clauses = (clause.strip(" .!,") for clause in _CUES["joint"].split(masked))
    return [re.sub(r"`(\d+)`", lambda number: spans[int(number[1])], one) for one in clauses if one]


def _readings(lead: str) -> list[str]:
    """The sentences that a lead makes of an `{item}`."""
    bare = _ASIDE.sub("", lead).replace("’", "'").strip(" :!.")
    for pattern, readings in _LEADS:
        if found := pattern.fullmatch(bare):
            return [one.format(item="{item}", **found.groupdict("")) for one in readings]
    return []


def _completes(lead: str, item: str) -> bool:
    """An item under a lead such as "Never" only says half of its rule."""
    return bool(_readings(lead)) and not _CUES["rule"].match(item) and not item.lower().startswith("no ")


def _completed(lead: str, item: str) -> str:
    """A lead's last reading is for an item that is only a command."""
    readings = _readings(lead)
    item = item[:1].lower() + item[1:] if item[1:2].islower() else item
    is_command = item.startswith("`") and not _PATH.fullmatch(item.split("`")[1])
    return _reworded(readings[-1 if is_command else 0].replace("{item}", item))


def _reworded(clause: str) -> str:
    for pattern, reads in _REWRITES:
        clause = pattern.sub(reads, clause)
    return _CODE.sub(_unquoted_path, clause)


def _unquoted_path(code: re.Match[str]) -> str:
    """In backticks, the grammar would take `.env` for a text that must not be written."""
    return code[0][1:-1] if _PATH.fullmatch(code[0][1:-1]) and not code[0].startswith("`./") else code[0]


def _about_subject(order: str, text: str) -> str:
    subject, ban = _CUES["subject"].match(text), _CUES["hands_off"].fullmatch(order)
    if not (subject and ban):
        return ""
    return f"Never commit {subject['path']}" if ban["commit"] else f"Never edit {subject['path']} by hand"


def _one_by_one(order: str) -> list[str]:
    listing = _CUES["listing"].fullmatch(order)
    if not listing or _CUES["qualifier"].search(_CODE.sub("", listing["things"])):
        return [order]
    return [f"{listing['verb']} {thing}" for thing in _BETWEEN_THINGS.split(listing["things"])]


def _is_plain(order: str) -> bool:
    words = (word.strip(",\"“”„‘’‚'") for word in _CODE.sub("", order).split())
    return bool(_CUES["order"].match(order)) and all(
        not word
        or word.lower() in _PLAIN
        or _PATH.fullmatch(word)
        or _FLAG.fullmatch(word)
        or is_program(word)
        for word in words
    )
