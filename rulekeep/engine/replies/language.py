"""Whether a reply is written in a language."""

from __future__ import annotations

import re
import threading
from collections import Counter
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from rulekeep.engine.replies.features import without_quotations
from rulekeep.engine.replies.reply import Reply
from rulekeep.engine.replies.sentences import sentences, words
from rulekeep.engine.replies.words import WORDS, word_set
from rulekeep.errors import UsageError

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier  # type: ignore[import-untyped]

_FEWEST_WORDS = 3
_LEAST_WEIGHT = 20
_CLEAR_LEAD = 8.0
"""The lead in log-likelihood that another language needs. Names and loanwords give it less."""
_MOST_SENTENCES = 200
_LOADING = threading.Lock()
_JSON_KEY = re.compile(r'"[^"\n]{1,80}":')
_NOT_LANGUAGE = re.compile(r"\ufffc|(?<![!-~])[!-~]*?(?:[0-9_]|[a-z][A-Z])[!-~]*+")


def language_fault(language: str, reply: Reply) -> str | None:
    """Each stretch of text votes with its length, so that a greeting or a quoted error decides nothing."""
    stretches = _stretches(reply)
    if _too_short("".join(stretches)):
        other = _stock_language("".join(stretches))
        return (
            f'it is in the language "{other}"; write it in "{language}"'
            if other not in ("", language)
            else None
        )
    alike = next(
        (group.split() for group in WORDS["languages"]["alike"] if language in group.split()), [language]
    )
    votes: Counter[str] = Counter()
    for stretch in stretches:
        votes[_language_of(stretch, alike)] += _weight(stretch)
    if votes.pop(alike[0], 0) >= votes.total():
        return None
    return f'it is mostly in the language "{votes.most_common(1)[0][0]}"; write it in "{language}"'


def _stock_language(text: str) -> str:
    """The language of a reply too short for the detector, if it is two stock words: "Yes, done"."""
    found = re.findall(r"\w+", text.lower())
    said = set(found) - word_set("languages", "shared") if len(found) > 1 else set()
    return next((code for code in WORDS["stock"] if said and said <= word_set("stock", code)), "")


def _weight(text: str) -> int:
    """The letters' size in UTF-8, which is larger in the scripts whose letters say more."""
    return len("".join(filter(str.isalpha, text)).encode())


def _too_short(text: str) -> bool:
    """A few capitalised words are names, which belong to no language."""
    found = words(text)
    names = len(found) <= 2 * _FEWEST_WORDS and all(word.istitle() for word in found)
    return names or (len(found) < _FEWEST_WORDS and _weight(text) < _LEAST_WEIGHT)


def _stretches(reply: Reply) -> list[str]:
    """The agent's own sentences, with short ones joined to the next so that there is enough to tell by."""
    prose = _JSON_KEY.sub(
        "", "\n".join(p.prose for p in reply.passages if reply.blocks[p.block] != "blockquote")
    )
    own = without_quotations(prose)
    stretches = [""]
    for sentence in sentences(own if words(own) else prose or reply.prose):
        if len(words(stretches[-1])) > _FEWEST_WORDS:
            stretches.append("")
        stretches[-1] += _NOT_LANGUAGE.sub("", sentence) + " "
    if len(stretches) > 1 and len(words(stretches[-1])) < _FEWEST_WORDS:
        stretches[-2:] = ["".join(stretches[-2:])]
    return stretches[:: 1 + len(stretches) // _MOST_SENTENCES]


def _language_of(text: str, wanted: list[str]) -> str:
    """The first of the wanted codes, unless another language is clearly likelier, and not just by names."""
    rival, lead = _best_rival(text, wanted)
    nameless = [word for word in words(text) if not word.istitle()]
    if lead <= _CLEAR_LEAD or (
        len(nameless) >= _FEWEST_WORDS and _best_rival(" ".join(nameless), wanted)[1] <= 0
    ):
        return wanted[0]
    return rival


def _best_rival(text: str, wanted: list[str]) -> tuple[str, float]:
    """The likeliest common language, and its lead over the wanted ones."""
    scores = _scores(text)
    known = [scores[code] for code in wanted if code in scores]
    if not known:
        raise UsageError(f'the language "{wanted[0]}" cannot be checked; correct or revoke the rule')
    rival = max(sorted(word_set("languages", "common")), key=scores.__getitem__)
    return rival, scores[rival] - max(known)


@lru_cache(maxsize=_MOST_SENTENCES)
def _scores(text: str) -> dict[str, float]:
    with _LOADING:  # Or each thread that comes first would load a detector of its own.
        identifier = _identifier()
    return dict(identifier.rank(text.strip()))


@cache
def _identifier() -> LanguageIdentifier:
    from rulekeep.engine.replies import detector

    return detector.load()
