"""Turn a sentence into the features that the model weighs. Training and scoring share this code."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

_TOKEN = re.compile(
    r"""(?P<CODE>`[^`]{1,200}`) | (?P<QUOTE>(?<!\w)["“„«][^"“”«»]{1,200}["“”»])
    | (?P<URL>https?://\S+) | (?P<FLAG>(?<!\S)--?[a-z][\w-]*) | (?P<MENTION>(?<!\S)@\S+)
    | (?P<PATH>(?<![^\s(])[\w~*.@-]*(?:[/\\][\w*./\\-]*|\.[a-z]\w*)) | (?P<NUMBER>\d[\d.,:]*(?<=\d))
    | [\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af] | [^\W\d\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+ | [?!:,;(=]""",
    re.VERBOSE,
)
_UNMARKED = re.compile(r"[\u0300-\u036f]|(?<=\w)['’´](?=\w)")
_ENDINGS = ("s", "es", "ed", "d", "ing", "n")
_REACH = 5
"""How many words apart two classes may stand and still count as a pair."""


def tokens(text: str) -> list[str]:
    """Lower-case words without accents; code, paths, numbers and the like become their kind, in capitals."""
    plain = _UNMARKED.sub("", unicodedata.normalize("NFKD", text.casefold()))
    plain = unicodedata.normalize("NFC", plain).replace("do not ", "dont ")
    return [match.lastgroup or match[0] for match in _TOKEN.finditer(plain)]


def features(words: Sequence[str]) -> dict[str, set[str]]:
    """The features of a run of tokens, by group. Each group is normalised on its own."""
    classes = [word_class(word) for word in words]
    return {
        "words": {*words, *_grams(["^", *words, "$"], 2), *_grams(["^", *words], 3)},
        "letters": {gram for word in words for gram in _letter_grams(word)},
        "classes": set(_class_features(words, classes)),
    }


def _grams(words: Sequence[str], size: int) -> Iterator[str]:
    return map(" ".join, zip(*(words[offset:] for offset in range(size)), strict=False))


@lru_cache(maxsize=4096)
def _letter_grams(word: str) -> tuple[str, ...]:
    """Pieces of a word, which carry over to its misspellings, inflections and compounds."""
    padded = f"<{word[:24]}>"
    return tuple(padded[at : at + size] for size in (3, 4, 5) for at in range(len(padded) - size + 1))


def _class_features(words: Sequence[str], classes: Sequence[str]) -> Iterator[str]:
    skeleton = ["^", *classes, "$"]
    yield f"length {min(len(words), 32).bit_length()}"
    yield from classes
    yield from _grams(skeleton, 2)
    yield from _grams(skeleton, 3)
    for (word, kind), (next_word, next_kind) in pairwise(zip(words, classes, strict=True)):
        yield f"{word}+{next_kind}"
        yield f"{kind}+{next_word}"
    known = [(at, kind) for at, kind in enumerate(classes) if kind.isupper()]
    for index, (at, kind) in enumerate(known):
        yield f"{classes[0]}>>{kind}"
        yield from (f"{kind}>{other}" for to, other in known[index + 1 : index + _REACH] if to - at <= _REACH)


@lru_cache(maxsize=4096)
def word_class(word: str) -> str:
    """The class of a token, in capitals; else the token if it is short, or its ending."""
    known = _classes()
    if word in known or word.isupper():
        return known.get(word, word)
    for ending in _ENDINGS:
        stem = word.removesuffix(ending)
        if stem != word and len(stem) > 2:
            for form in (stem, stem + "e", stem[:-1] if stem[-1] == stem[-2] else stem):
                if len(form) > 2 and form in known:
                    return known[form] + (
                        "ED" if ending in ("ed", "d") else "ING" if ending == "ing" else "S"
                    )
    if len(word) <= 4:
        return word
    return next((f"-{ending}" for ending in ("ing", "ed", "ly", "s", "en") if word.endswith(ending)), "-")


@cache
def _classes() -> dict[str, str]:
    data = tomllib.loads(files(__package__).joinpath("classes.toml").read_text(encoding="utf-8"))
    return {word: name for name, words in data.items() for word in tokens(words)}
