"""Finding literal texts and classes of content, however they are formatted. Every search is linear."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal
from urllib.parse import unquote_plus

from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import ContentClass, ContentDeny, ContentRequire

Span = tuple[int, int]
Position = Literal["starting", "ending", "containing"]

HIDDEN = "[hidden]"

_DATA = load_toml(__package__, "content.toml")
_SECRETS = _DATA["secrets"]
_IBAN_LENGTHS = {
    country: int(length)
    for length, countries in _DATA["accounts"]["iban_lengths"].items()
    for country in countries.split()
}
_PLAIN_FORMS = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ´", "'")
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f", "")
    | {"™": " "}
)
_LETTER = r"[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
"""A letter or digit of a script that sets its words apart. Elsewhere a word has no edges to test."""
_DIGIT_GAP = r"[\s()./,'_-]{0,3}"


def find_forbidden(policy: ContentDeny, text: str) -> str | None:
    """What the policy forbids and the text holds, described so that it is safe to store and show."""
    if policy.content:
        return _CLASSES[policy.content][0] if has_class(policy.content, text) else None
    readings = _readings(text)
    found = (literal for literal in policy.texts if any(_holds(reading, literal) for reading in readings))
    return next(map(_describe, found), None)


def has_class(content: ContentClass, text: str) -> bool:
    _, find = _CLASSES[content]
    return any(any(find(reading)) for reading in _readings(text))


def lacks_required(policy: ContentRequire, text: str) -> bool:
    """Whether the text has none of the policy's texts in the required position."""
    return not any(stands_in(text, wanted, policy.position) for wanted in policy.texts)


def stands_in(text: str, wanted: str, position: Position) -> bool:
    """Whether `wanted` stands at that position. A lone `*` in it is any part of a line."""
    pattern, text = _required_pattern(wanted, position), _fold(text).strip()
    return bool(pattern.match(text) if position == "starting" else pattern.search(text))


def mask(text: str) -> str:
    """The text without its card numbers, bank accounts and secrets. In doubt a value is hidden."""
    spans = [*_cards(text), *_accounts(text), *_issued_secrets(text)]
    spans += [
        span for span, value, _ in _secret_places(text) if not _regex(_SECRETS["reference"]).search(value)
    ]
    pieces, shown_from = [], 0
    for start, end in sorted(spans):
        if start >= shown_from:
            pieces += [text[shown_from:start], HIDDEN]
        shown_from = max(shown_from, end)
    return "".join(pieces) + text[shown_from:]


def is_punctuation(literal: str) -> bool:
    """Whether a literal has no letter or digit, and so matches only as it is written."""
    return not any(character.isalnum() for character in literal)


def _readings(text: str) -> set[str]:
    """The text as written, and with its URL-encoding and escaped line breaks undone."""
    return {text, re.sub(r"\\[nrt]|\u00a0", " ", unquote_plus(text) if "%" in text else text)}


def _describe(literal: str) -> str:
    """Quotes a word or phrase, but nothing that could be a number, address or token to keep private."""
    private = re.search(r"\d|\w@|\S{20}", literal) or mask(literal) != literal
    return "the text that the rule names" if private else f'"{literal}"'


# Literal texts


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text.translate(_PLAIN_FORMS)).replace("ß", "ss")


def _holds(text: str, literal: str) -> bool:
    if is_punctuation(literal):
        return (literal.replace("\ufe0f", "") or literal) in text
    literal, text = _fold(literal).strip(), _fold(text)
    symbols = re.findall(r"[^\W_]", literal)
    digits = sum(map(str.isdigit, symbols))
    if digits >= 5 and digits > 0.6 * len(symbols):
        return any(not _runs_on(match) for match in _number_pattern(literal).finditer(text))
    return bool(_phrase_pattern(literal).search(text))


@lru_cache(maxsize=1024)
def _phrase_pattern(literal: str) -> re.Pattern[str]:
    literal = literal.rstrip(".,!") or literal
    words = re.split(r"(?<=[^\s_-]),?[\s_-]+(?=[^\s_-])", literal)
    # Short words run together make other words: "I am" is not in "IAM".
    gap = r"(?:,?[\s_+*-]++\[?|\.)" + ("?" if len("".join(words)) > 4 else "")
    return re.compile(_whole(literal, gap.join(map(_inflected, words))), re.IGNORECASE)


def _whole(literal: str, pattern: str) -> str:
    """Keeps the pattern for a literal from matching inside a longer word."""
    before = f"(?<!{_LETTER})" if re.match(_LETTER, literal[:1]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, literal[-1:]) else ""
    return before + pattern + after


def _inflected(word: str) -> str:
    """A pattern for a word's regular English and German forms. Short words and names have few."""
    if not word.isalpha() or len(word) < 3:
        return re.escape(word)
    if len(word) < (4 if word.islower() else 5):
        return f"{word}s?"
    stem, last = re.sub(r"(?<=...i)[sz]$", "[sz]", word[:-1]), word[-1].lower()
    endings = {"e": "e|es|ed|ing", "y": "y|ys|ies|ied|yed|ying"}.get(last, f"{last}(?:s|{last}?(?:ed|ing))?")
    if last in "sxzho":
        endings += f"|{last}es"
    if len(word) > 5:
        endings += f"|{last}ly"
    if len(word) > 6:
        endings += f"|{last}(?:e[mns]?|n)"
    return f"{stem}(?:{endings})"


@lru_cache(maxsize=1024)
def _number_pattern(literal: str) -> re.Pattern[str]:
    symbols, prefix = "".join(re.findall(r"[^\W_]", literal)), ""
    if symbols.isdigit() and 7 <= len(symbols) <= 15:
        symbols, prefix = _without_dialling_prefix(symbols, international=literal.lstrip("(").startswith("+"))
    return re.compile(rf"(?<!\d){prefix}(?P<number>{_DIGIT_GAP.join(symbols)})(?!\d)", re.IGNORECASE)


def _without_dialling_prefix(digits: str, *, international: bool) -> tuple[str, str]:
    """The digits that every spelling of a phone number has, and a pattern for what may precede them."""
    any_country = _DATA["country_code"]
    if dialled := re.match(("" if international else "00") + f"({any_country})", digits):
        country, digits = dialled[1], digits[dialled.end() :]
    elif digits.startswith("0"):
        country = rf"(?!\d\d0){any_country}"
    else:
        country, digits = "1", digits.removeprefix("1") if len(digits) == 11 else digits
    marked = rf"(?:\+|00){any_country}{_DIGIT_GAP}"
    return digits.removeprefix("0"), rf"(?:(?:{marked})?(?:0{_DIGIT_GAP})?|{country}{_DIGIT_GAP})"


def _runs_on(match: re.Match[str]) -> bool:
    """Whether a grouped number goes on, before or after the match, in more groups of the same kind."""
    before = match.string[max(0, match.start() - 4) : match.start()]
    after = match.string[match.end() : match.end() + 4]
    for gap in set(re.findall(r"\D", match["number"])):
        group = r"\d{3}" if gap.isspace() else r"\d"
        if re.search(rf"{group}{re.escape(gap)}\Z", before) or re.match(re.escape(gap) + group, after):
            return True
    return False


@lru_cache(maxsize=1024)
def _required_pattern(wanted: str, position: Position) -> re.Pattern[str]:
    wanted = _fold(wanted).strip()
    parts = re.split(r"(?<!\*)\*(?!\*)", re.sub(r"(?<=\w)\.$", "", wanted))
    first, *rest = map(_spaced, parts)
    later = [f".{{0,200}}?{part}" for part in rest]
    # Each middle part takes its first occurrence for good, so that wildcards never multiply.
    pattern = _whole("*".join(parts), "".join([first, *(f"(?>{part})" for part in later[:-1]), *later[-1:]]))
    if position == "ending":
        pattern += r"[.!]{0,3}\Z"
    return re.compile(pattern, re.NOFLAG if wanted.isupper() else re.IGNORECASE)


def _spaced(part: str) -> str:
    """A pattern for the part in which the gaps between words may be written in any way."""
    words = re.split(r"(?<=[^\W_]),?[\s_-]+(?=[^\W_])", part)
    return r",?[\s_-]++".join(r"\s{1,8}".join(map(re.escape, re.split(r"\s+", word))) for word in words)


# Classes of content


@cache
def _regex(pattern: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    """Compiles on first use: most processes never look for any class."""
    return re.compile(pattern, flags | re.VERBOSE)


def _spans(pattern: str, text: str, flags: int = re.IGNORECASE) -> Iterator[Span]:
    regex = _regex(pattern, flags)
    return (match.span("value" if "value" in regex.groupindex else 0) for match in regex.finditer(text))


def _cards(text: str) -> Iterator[Span]:
    for start, end in _spans(_DATA["cards"]["written"], text):
        digits = re.sub(r"\D", "", text[start:end])
        luhn = sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits)))
        if luhn % 10 == 0 and _regex(_DATA["cards"]["issued"]).fullmatch(digits):
            yield start, end


def _accounts(text: str) -> Iterator[Span]:
    for start in _regex(r"(?<![a-z0-9])([a-z]{2})\d\d", re.IGNORECASE | re.ASCII).finditer(text):
        length = _IBAN_LENGTHS.get(start[1].upper())
        whole = _regex(rf"(?:[ -]?[a-z0-9]){{{length}}}(?![a-z0-9])", re.IGNORECASE | re.ASCII)
        if length and (match := whole.match(text, start.start())):
            iban = re.sub("[ -]", "", match[0])
            if int("".join(str(int(symbol, 36)) for symbol in iban[4:] + iban[:4])) % 97 == 1:
                yield match.span()
    yield from _spans(_DATA["accounts"]["labelled"], text)


def _phones(text: str) -> Iterator[Span]:
    for pattern in _DATA["phones"].values():
        yield from _spans(pattern, text)


def _emails(text: str) -> Iterator[Span]:
    return _spans(
        _DATA["emails"]["written"], re.sub(r"://[^\s/@]{1,200}@", lambda login: " " * len(login[0]), text)
    )


def _secrets(text: str) -> Iterator[Span]:
    yield from _issued_secrets(text)
    yield from (span for span, value, chosen in _secret_places(text) if _looks_real(value, chosen=chosen))


def _issued_secrets(text: str) -> Iterator[Span]:
    yield from _spans(_SECRETS["private_key"], text)
    for start, end in _spans(_SECRETS["issued"], text, re.NOFLAG):
        if not re.search(r"(?i)your|x{6}|0{12}", text[start:end]):
            yield start, end


def _secret_places(text: str) -> Iterator[tuple[Span, str, bool]]:
    """Each value that stands where a secret would, and whether a person may have chosen it as a password."""
    for kind, places in _SECRETS["places"].items():
        spans = (span for place in places for span in _spans(place, text))
        yield from (((start, end), text[start:end], kind == "passwords") for start, end in spans)
    name = rf"(?:(?P<password>{_SECRETS['passwords']})|{_SECRETS['keys']})"
    value = r"""(?:"(?P<double>[^"\n]{1,500})"|'(?P<single>[^'\n]{1,500})'|["'`]?(?P<bare>[^\s"'`&,;]++))"""
    assigned = rf"""{name}["'`*\]]{{0,3}}[ \t]{{0,40}}(?:=>|:=|=(?!=)|[:|]\*{{0,2}})[ \t]{{0,40}}{value}"""
    flagged = rf"(?<!\S)--?[\w-]{{0,40}}?{name}[ ](?!-){value}"
    told = rf"{name}[`*]{{0,2}}[ ]{_SECRETS['telling']}\*{{0,2}}{value}"
    for pattern in (assigned, flagged, told):
        for match in _regex(pattern).finditer(text):
            group = match.lastgroup or 0
            if pattern != told or _looks_real(match[group], chosen=False):
                literal = group != "bare" or (text[match.start(group) - 1] == "=" and match[0][0].isupper())
                yield match.span(group), match[group], bool(match["password"]) and literal


def _looks_real(value: str, *, chosen: bool) -> bool:
    """A password can be any word. Other secrets mix letters with digits, or are long and of random case."""
    value = re.sub(r"(?<!\.)\.$", "", value).rstrip(")}")
    if any(_regex(_SECRETS[kind]).search(value) for kind in ("reference", "placeholder")):
        return False
    if re.fullmatch(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)+", value) or " " in value:
        return False
    if chosen:
        return len(value) >= 6
    if re.fullmatch(r"[a-z]++\d{0,3}(?:[_-][a-z]++\d{0,3})+", value):
        return False
    case_changes = sum(left.islower() and right.isupper() for left, right in pairwise(value))
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return (mixed and len(value) >= 7) or (len(value) >= 16 and case_changes >= len(value) / 4)


def _emoji(text: str) -> Iterator[Span]:
    if text.isascii():
        return
    from emoji import is_emoji

    # One character gives any sequence away. The package's own search is quadratic in joined emoji.
    for match in re.finditer("[\U0001f1e6-\U0001f1ff]{2}|[#*0-9]\ufe0f?\u20e3|[^\x00-\x7f]\ufe0f?", text):
        if match[0] not in _DATA["typographic"] and (is_emoji(match[0]) or is_emoji(match[0][0])):
            yield match.span()


_CLASSES: Mapping[ContentClass, tuple[str, Callable[[str], Iterator[Span]]]] = {
    "card numbers": ("a card number", _cards),
    "bank accounts": ("a bank account number", _accounts),
    "phone numbers": ("a phone number", _phones),
    "email addresses": ("an email address", _emails),
    "secrets": ("a secret value", _secrets),
    "emoji": ("an emoji", _emoji),
}
