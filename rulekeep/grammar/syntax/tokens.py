"""Cut a sentence into tokens, and recognise the literals that look alike in every language."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from rulekeep.rules.data import load_toml

_TOKEN = re.compile(
    r"""(?P<code>``[^`\n]{1,200}`` | `[^`\n]{1,200}`)
    | (?P<quote>(?<!\w)(?:"[^"\n]{1,200}" | “[^”\n]{1,200}” | „[^“”"\n]{1,200}[“”"] | «[^»\n]{1,200}»
        | ['‘](?:[^'’\n]|['’](?=\w)){1,200}['’](?!\w)))
    | (?P<tag>\[[A-Z]{2,20}\])
    | (?P<phone>(?<![\w.-])(?:\+\d{1,3}[ -]?)?(?:\(\d{2,4}\)[ ]?|\d{2,5}[ /-])\d{3,4}[ -]?\d{3,6}(?![\w-]))
    | (?P<amount>[$€£][ ]?\d[\d.,]*(?<![.,])k?|\d[\d.,]*k?[ ]?[$€£])
    | (?P<dots>\.{3,})
    | (?P<run>(?:[\w~./\\*@\#+%$=:'’-] | (?<=\d),(?=\d)
        | (?<=/)[\[(]{1,2}[\w.-]+[\])]{1,2} | (?<=[/.])\{[\w.,-]+\})+)
    | (?P<other>&&|\|\||\S)""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"[^\W_]+(?:['’][^\W_]*)*")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*k?")
_EMPHASIS = re.compile(
    r"(\*{1,2}|_)?(?P<word>[^\W_](?:[\w'’-]*[^\W_])?)[.:]?(?:\*\*|\1)|\*\*(?P<rest>[^\W_].*)"
)
_COMPOUND = re.compile(r"(.*[./].*)-([A-Z][a-z]+)")
"""A literal and the noun that says what it is: ".csproj-Dateien"."""
_BOLD = re.compile(r"\*\*(?!/.*/\*\*|\*\w)(?P<name>.*[^*])\*\*-?(?P<after>(?<=-)\w+|[.:]*)")
"""The stars of `**/tests/**` belong to the path."""
_OPENS_BOLD = re.compile(r"\*\*[-#~.@]+/?\.?\w")
_NESTED_CODE = re.compile(r"` *([^`\s](?:[^`]*[^`\s])?) *`")
_AFTER_MARK = re.compile(r"""(?<=\S[`"'“”’])(?:\*\*)?-""")
"""The hyphen of "`.pem`-Dateien" starts no flag."""
_ASIDE = re.compile(r"\[\w+ [^\]]{20,300}\]")
"""Square brackets hold a remark if they hold this much, and else a marker such as [done]."""
_FOLDS = str.maketrans({"'": "", "’": "", "ä": "ae", "ö": "oe", "ü": "ue"})
_PUNCTUATION = {",": "COMMA", "&": "AND", "+": "AND", "/": "OR", "?": "QUERY"} | dict.fromkeys(
    [*";:()—–-", "--", "..."], "BREAK"
)
_SYMBOLS = frozenset({"&&", "||", "|", ";", "—", "–", "!"})


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    start: int
    key: str = ""
    """The spelling under which the lexicon would list it. Empty for a literal."""
    senses: dict[str, str] = field(default_factory=dict)
    hyphenated: bool = False
    """Whether a hyphen joins it to the token before."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def fold(text: str) -> str:
    """One spelling for "Don't" and "dont", "lösche" and "loesche"."""
    return text.casefold().translate(_FOLDS)


def tokenise(sentence: str, offset: int = 0) -> list[Token]:
    """The tokens of a sentence that starts at `offset` in its turn."""
    return [token for match in _TOKEN.finditer(sentence) for token in _tokens(match, offset + match.start())]


def _tokens(match: re.Match[str], start: int) -> Iterator[Token]:
    text = match[0]
    match match.lastgroup:
        case "code" | "quote":
            inner = text[1:-1].strip() or text
            nested = _NESTED_CODE.fullmatch(inner)
            inner = nested[1] if nested else inner
            code = {"CODE": inner} if nested or match.lastgroup == "code" else {}
            yield Token(text, start, senses={"QUOTE": inner, **code, **literal_senses(inner)})
        case "tag":
            yield Token(text, start, senses={"QUOTE": text})
        case "phone":
            yield Token(text, start, senses={"PHONE": text})
        case "amount":
            yield Token(text, start, senses={"AMOUNT": _number(text.strip("$€£ "))})
        case "run" if _AFTER_MARK.match(match.string, match.start()):
            yield from _plain_words(text, start)
        case "run" if text.startswith(".**") and match.string.endswith(" ", 0, match.start()):
            yield from _run(".", start)
        case "run" if text != "." or match.string[: match.start()].endswith(" "):
            yield from _run(text, start)
        case "other" if _ASIDE.match(match.string, match.start()):
            yield Token(text, start, senses={"BREAK": "("})
        case _:
            yield from _punctuation(text, start)


def _punctuation(text: str, start: int) -> Iterator[Token]:
    senses = {_PUNCTUATION[text]: text} if text in _PUNCTUATION else {}
    if text in _SYMBOLS:
        senses["SYMBOL"] = text
    if text == "!":
        senses["FILLER"] = ""
    if senses:
        yield Token(text, start, senses=senses)
    elif text in "👍✅🛑<>":
        yield Token(text, start, key=text)
    elif unicodedata.category(text[0]) == "So":
        yield Token(text, start, senses={"QUOTE": text, "EMOJI": ""})


def _run(text: str, start: int) -> Iterator[Token]:
    """Characters with no space between them: a word, a compound or a literal, and what clings to it."""
    if text in _PUNCTUATION:
        yield from _punctuation(text, start)
        return
    if text == ".":
        yield Token(text, start, senses={"FILLER": "", "HERE": text})
        return
    if bold := _BOLD.fullmatch(text):
        yield from _run(bold["name"], start + bold.start("name"))
        if bold["after"].strip("."):
            yield from _run(bold["after"], start + bold.start("after"))
        return
    if _OPENS_BOLD.match(text):
        text, start = text[2:], start + 2
    elif emphasised := _EMPHASIS.fullmatch(text):
        group = "word" if emphasised["word"] else "rest"
        text, start = emphasised[group], start + emphasised.start(group)
    core = text.rstrip(".:")
    if core.endswith("**") and not core.endswith("/**"):
        core = core.rstrip("*.:")
    colon = text[len(core) :].startswith(":")
    if colon and core.isupper() and core.isalpha():
        yield Token(core, start, fold(core), {"LABEL": f"{core}:"})
    elif (compound := _COMPOUND.fullmatch(core)) and (senses := literal_senses(compound[1])):
        yield Token(compound[1], start, senses=senses)
        yield from _plain_words(compound[2], start + compound.start(2))
    elif senses := literal_senses(core):
        yield Token(core, start, senses=senses)
    else:
        yield from _plain_words(core, start)
    if colon:
        yield from _punctuation(":", start + len(core))


def _plain_words(text: str, start: int) -> Iterator[Token]:
    for part in re.finditer(rf"{_PLAIN.pattern}|/", text):
        if part[0] == "/":
            yield from _punctuation("/", start + part.start())
        elif part[0].isdecimal():
            yield Token(part[0], start + part.start(), part[0], {"NUMBER": part[0]})
        else:
            yield Token(
                part[0], start + part.start(), fold(part[0]), hyphenated=text[: part.start()].endswith("-")
            )


@cache
def _shapes() -> list[tuple[str, re.Pattern[str]]]:
    shapes = load_toml(__package__, "literals.toml")["shape"]
    return [(shape["class"], re.compile(shape["pattern"], re.VERBOSE)) for shape in shapes]


def literal_senses(text: str) -> dict[str, str]:
    """What `text` is if it is no ordinary word: a path, a host, a flag, a number..."""
    if text.isalpha() and text.islower():
        return {}
    if _NUMBER.fullmatch(text) and not text.isdigit() and text.count(".") < 3:
        return {"NUMBER": _number(text)}
    if text in _SYMBOLS:
        return {"SYMBOL": text}
    for word_class, pattern in _shapes():
        if found := pattern.fullmatch(text):
            if word_class == "RULE_ID":
                return {"RULE": "rule", word_class: text}
            return {word_class: found.groupdict().get("value") or text} if word_class else {}
    return {}


def _number(text: str) -> str:
    """Plain digits for "1,250.00", "1.250,00" and "2k"."""
    digits = re.sub(r"[.,](?=\d{3}(?!\d))", "", text.removesuffix("k")).replace(",", ".")
    whole, _, fraction = digits.partition(".")
    fraction = fraction.replace(".", "")
    if text.endswith("k"):
        return whole + fraction.ljust(3, "0")[:3]
    return f"{whole}.{fraction}" if fraction else whole
