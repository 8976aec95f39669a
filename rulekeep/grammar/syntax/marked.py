"""What backticks and quotes hold: a name, which means the same as without them, or words of a text."""

from __future__ import annotations

import re
from dataclasses import replace

from rulekeep.grammar.deeds.command_lines import is_piped_download, tidied
from rulekeep.grammar.deeds.vocabulary import thing_named
from rulekeep.grammar.syntax.lexicon import Lexicon
from rulekeep.grammar.syntax.tokens import Token, fold
from rulekeep.grammar.syntax.words import TARGETS, Word, Words, classes, has, meanings, without
from rulekeep.grammar.texts.wording import neighbours

_NAMES = TARGETS | classes("BRANCH ENV SERVICE THING")
_KEPT = ("BRANCH", "ENV", "SERVICE", "PATH", "FOLDER", "LAUNCHER", "SUBCOMMAND")
"""The senses that a word keeps between marks. A verb, say, is only mentioned there."""
_SMALL_WORDS = classes("IS IF EXCEPT NOT NO DETERMINER PREPOSITION PRONOUN NEW")
"""Code that starts with one of these, such as `as any`, is no command."""
_KEYWORDS = ("import", "from", "export", "def", "class", "const", "let", "var", "return", "raise", "throw")
_SQL_NOUNS = ("TABLE", "DATABASE", "FROM", "INTO")
_SPACED_PATH = re.compile(r"(?=.*/)(?=[~/]|.*(?:/|\.[a-z]{2,4})$)[\w~./-]+(?: [A-Z][\w./-]*)+")
_IDENTIFIER = re.compile(r"@?\w[\w./-]*(?:\(\))?")
_TEXTS = ("commit", "pr", "issue", "message", "email", "chat", "code", "file", "docs", "readme", "config")
_SPEECH = classes("WORDING UTTER NAMING")


def marked_senses(token: Token, lexicon: Lexicon) -> dict[str, str]:
    """Marks hide a word from the grammar, but `main` is still a branch and `npm ci` a command."""
    quoted, is_code = token.senses["QUOTE"], "CODE" in token.senses
    line = tidied(quoted)
    head, *arguments = line.split() or [""]
    known = _listed(head, lexicon)
    if is_piped_download(quoted):
        return {"THING": "piped_script"}
    if "STATEMENT" in known and head.isupper() and arguments and set(arguments) <= set(_SQL_NOUNS):
        return {"SQL": known["STATEMENT"]}
    if _SPACED_PATH.fullmatch(quoted) and "PROGRAM" not in known:
        return {"PATH": quoted}
    runs = "PROGRAM" in known or "PROGRAM" in _listed(" ".join([head, *arguments[:1]]), lexicon)
    flagged = any(argument.startswith("-") for argument in arguments) or known.get("LAUNCHER") == "runner"
    like_program = head.islower() and head.replace("-", "").isalnum() and _SMALL_WORDS.isdisjoint(known)
    like_line = like_program and arguments and "=" not in arguments and head not in _KEYWORDS
    if runs or head.startswith("./") or (like_line and (is_code or (flagged and line.islower()))):
        spelt = head.lower() if "PROGRAM" in known else head
        return {"COMMAND": " ".join([spelt, *arguments])} if arguments or "PATH" not in token.senses else {}
    if "-" in head and not arguments and "ENV" in _listed(head.partition("-")[0], lexicon):
        return {"ENV": known.get("ENV", head)}
    return {} if arguments else _as_name(head, known, is_code=is_code)


def _listed(phrase: str, lexicon: Lexicon) -> dict[str, str]:
    node = lexicon.plain
    for key in fold(phrase).replace("-", " ").split():
        if key not in node.following:
            return {}
        node = node.following[key]
    return node.senses


def _as_name(name: str, known: dict[str, str], *, is_code: bool) -> dict[str, str]:
    if is_code and name.isdecimal():
        return {"NUMBER": name}
    kept = (*_KEPT, "METHOD", "STATEMENT") if name.isupper() else _KEPT
    senses = {word_class: known[word_class] for word_class in kept if word_class in known}
    if "THING" in known and thing_named(known["THING"]).family == "file" and senses.keys() <= {"SUBCOMMAND"}:
        return {"THING": known["THING"]} if name.isupper() else {"FOLDER": ""} if is_code else {}
    return senses


def is_about_wording(words: Words) -> bool:
    """Whether a clause says what a text holds: "never mention `x`", "no `x` in commit messages"."""
    replies = any("REPLY" in word and after["PREPOSITION"] != "to" for _, word, after in neighbours(words))
    if replies or has(words, *_SPEECH) or {"speak", "embed"} & set(meanings(words, "INCLUDE")):
        return True
    if has(words, "POSITION") and "with" in meanings(words, "PREPOSITION"):
        return True
    verbs = [word for word in words if "VERB" in word and "THING" not in word]
    if not all("INCLUDE" in verb for verb in verbs) and not has(words[:2], "INCLUDE"):
        return False
    return any(
        "QUOTE" in word and _opens_with_text(words[at + 1 :]) and not _is_committed(word, words)
        for at, word in enumerate(words)
    ) or (has(words, "MUST", "NEEDS") and "add" in meanings(words, "INCLUDE"))


def _opens_with_text(words: Words) -> bool:
    """ "... in a commit", "... calls to any file", "... anywhere"."""
    rest = without(words, ("DETERMINER", "ANYTHING", "EVERY", "MY", "FILLER"))
    at = next((at for at, word in enumerate(rest[:2]) if word["PREPOSITION"] in ("in", "to")), None)
    places = rest[at + 1 : at + 3] if at is not None else []
    return has(rest[:2], "EVERYWHERE") or any(word["THING"] in _TEXTS for word in places)


def _is_committed(word: Word, words: Words) -> bool:
    """A file goes into a commit, and only its name into the message."""
    return "PATH" in word and word["PATH"][0] == "." and meanings(words, "THING")[-1:] == ("commit",)


def unmarked(words: Words) -> list[Word]:
    """The words with each marked name as if it were bare. `MARKED` still tells that it was not."""
    return [_bare(word) if _is_name(word, words[:at][-1:]) else word for at, word in enumerate(words)]


def _is_name(word: Word, before: Words) -> bool:
    """What is opened or started is a name, whatever its marks."""
    spelt = word["QUOTE"] if has(before, "POSITION") else word["CODE"]
    return "QUOTE" in word and (word.among(_NAMES) or bool(_IDENTIFIER.fullmatch(spelt)))


def _bare(word: Word) -> Word:
    return replace(word, text=word["QUOTE"], senses=_renamed(word, "QUOTE", "MARKED"))


def as_quoted(words: Words) -> list[Word]:
    """The marked names as quotations again, for a later "never mention it"."""
    return [replace(w, senses=_renamed(w, "MARKED", "QUOTE")) if "MARKED" in w else w for w in words]


def _renamed(word: Word, old: str, new: str) -> dict[str, str]:
    return {new if name == old else name: meaning for name, meaning in word.senses.items()}
