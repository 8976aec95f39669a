"""Split a sentence into words and look up their classes in classes.toml."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts that are read one character at a time."""
_TOKEN = re.compile(
    rf"""(?P<CODE>`[^`]{{1,200}}`) | (?P<QUOTE>(?<!\w)["“„«][^"“”«»]{{1,200}}["“”»])
    | (?P<URL>https?://\S+) | (?P<FLAG>(?<!\S)--?[a-z][\w-]*) | (?P<MENTION>(?<!\S)@\S+)
    | (?P<PATH>(?<![^\s(])[\w~*.@-]*(?:[/\\][\w*./\\-]*|\.[a-z]\w*)) | (?P<NUMBER>\d[\d.,:]*(?<=\d))
    | [{_UNSPACED}] | [^\W\d{_UNSPACED}]+ | [?!:,;(=]""",
    re.VERBOSE,
)
_MARKS = re.compile(r"[\u0300-\u036f]|(?<=\w)['’](?=\w)")
_ENDINGS = {"s": "-S", "es": "-S", "n": "-S", "ed": "-ED", "d": "-ED", "ing": "-ING"}
_SHORTEST_MISSPELT = 6
_TELLING_ENDINGS = ("ing", "ed", "ly", "s", "en")


class Word(NamedTuple):
    """A token, seen at each level of detail."""

    text: str
    """Lower case and without accents. Code, a path, a number and the like are their kind, in capitals."""
    kind: str
    """Its class and inflection, in capitals; else the word if it is short, or its ending."""
    families: frozenset[str]
    roles: frozenset[str]
    ending: str
    """What it ends in, if that is "s", "ed" or the like and the word is no class's base form."""


@dataclass(frozen=True)
class _Classes:
    of_word: dict[str, str]
    typos: dict[str, str]
    families: dict[str, frozenset[str]]
    roles: dict[str, frozenset[str]]
    phrases: dict[str, str]
    phrase: re.Pattern[str]


def words(text: str) -> list[Word]:
    """The words of a text, in order."""
    known = _classes()
    plain = known.phrase.sub(lambda match: known.phrases[match[0]], _plain(text))
    return [_word(match.lastgroup or match[0]) for match in _TOKEN.finditer(plain)]


def sounds_lasting(text: str) -> bool:
    """A quick look for a word such as "never" or "from now on"."""
    return bool(_lasting().search(_plain(text)))


@cache
def _lasting() -> re.Pattern[str]:
    known = _classes()
    cues = {word for word in known.of_word if "lasting" in _word(word).roles}
    cues |= {phrase for phrase, word in known.phrases.items() if word.strip() in cues}
    return re.compile(rf"(?<![a-z])(?:{'|'.join(sorted(cues))})(?![a-z])")


def _plain(text: str) -> str:
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text.casefold().replace("´", "'")))
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=8192)
def _word(text: str) -> Word:
    known = _classes()
    text = known.typos.get(text, text)
    name, inflection = _class_of(text)
    kind = name + inflection
    families = known.families.get("-ed" if inflection == "-ED" else name, frozenset())
    families |= known.families.get(name, frozenset())
    return Word(text, kind, families, known.roles.get(kind, frozenset()), kind.partition("-")[2].lower())


def _class_of(text: str) -> tuple[str, str]:
    known = _classes().of_word
    if text in known or text.isupper():
        return known.get(text, text), ""
    for ending, inflection in _ENDINGS.items():
        stem = text.removesuffix(ending)
        if stem != text and len(stem) > 2:
            for form in (stem, stem + "e", stem[:-1] if stem[-1] == stem[-2] else stem):
                if len(form) > 2 and form in known:
                    return known[form], inflection
    if len(text) <= 4:
        return text, ""
    return next((f"-{ending}" for ending in _TELLING_ENDINGS if text.endswith(ending)), "-"), ""


@cache
def _classes() -> _Classes:
    data = tomllib.loads(files(__package__).joinpath("classes.toml").read_text(encoding="utf-8"))
    phrases = {_plain(phrase): word for word, listed in data["phrases"].items() for phrase in listed}
    longest_first = sorted(phrases, key=len, reverse=True)
    roles = _inverted(data["roles"])
    of_word = {word: name for name, listed in data["classes"].items() for word in _plain(listed).split()}
    cues = (word for word, name in of_word.items() if "misspelt" in roles.get(name, ()))
    return _Classes(
        typos={typo: word for word in cues for typo in _typos(word) if typo not in of_word},
        of_word=of_word,
        families=_inverted(data["families"]),
        roles=roles,
        phrases={phrase: f" {word} " for phrase, word in phrases.items()},
        phrase=re.compile(rf"(?<![a-z])(?:{'|'.join(longest_first)})(?![a-z])"),
    )


def _typos(word: str) -> Iterator[str]:
    if len(word) >= _SHORTEST_MISSPELT:
        for at in range(1, len(word) - 1):
            yield word[:at] + word[at + 1 :]
            yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _inverted(groups: dict[str, str]) -> dict[str, frozenset[str]]:
    memberships: dict[str, frozenset[str]] = {}
    for group, members in groups.items():
        for member in members.split():
            memberships[member] = memberships.get(member, frozenset()) | {group}
    return memberships
