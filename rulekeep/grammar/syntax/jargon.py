"""Recognise from their setting the technical words that no lexicon settles.

"Run *fastlane beta*" names a program, "terraform apply or *destroy*" a second command, and
"*POST* requests" a method, where the same words elsewhere would be unknown or plain verbs.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from rulekeep.grammar.deeds.vocabulary import FILE_ENDINGS, LAUNCHERS, verb_named
from rulekeep.grammar.syntax.words import IDLE, TARGETS, Word, Words, classes, has, meanings

_Found = tuple[int, dict[str, str]] | None
"""How many words make one term, and the term's senses."""

TENTATIVE = classes("FOLDER LAUNCHER METHOD STATEMENT")
"""Classes that a word has only in the right setting, and loses in any other."""

_OPENS_TERM = TENTATIVE | classes("COMMAND SUBCOMMAND PATH HOST")
_UNKNOWN_NAME = classes("QUOTE CODE SUBCOMMAND LAUNCHER")
_LISTING = classes("OR AND COMMA")
_ENDS_TERM = (
    IDLE
    | _LISTING
    | classes("BREAK JOINT PREPOSITION BEFORE AFTER UNTIL UNLESS WITHOUT IF EXCEPT FIRST MINE DONT NOT")
    | classes("INSTEAD INSTEAD_OF")
)
_PROSE = classes("DETERMINER PRONOUN ANYTHING EVERY YOU I WE IS MUST MAY NEEDS RELATIVE ONLY BANNED QUOTE")
_PROGRAM_NAME = re.compile(r"[a-z][a-z0-9-]+")
_MEMBER = re.compile(r"\w+(?:\.\w+)*(?P<ending>\.[A-Za-z_]{2,})")
_SCOPED_PACKAGE = re.compile(r"@[a-z][\w-]*/[\w*-]+")
_DOTTED_PACKAGE = re.compile(r"[\w-]+\.(?:js|io)")
_ON_PACKAGES = ("install", "uninstall", "upgrad")
_DOWNLOADERS = ("curl", "wget")
_ON_FILES = ("change", "delete", "read", "commit", "move", "overwrite")
_MOST_ARGUMENTS = 4
_LONGEST_LINE = 8
_MOST_KEYWORDS = 16


def with_jargon(words: Words, ordinary: re.Pattern[str]) -> list[Word]:
    """The words with each such term as one. `ordinary` matches unknown words that are surely no names."""
    readers: tuple[Callable[[Words, Words], _Found], ...] = (
        _keywords,
        _piped_download,
        _second_command,
        _folder,
        _no_file,
        lambda before, ahead: _command_line(before, ahead, ordinary),
        lambda before, ahead: _program(before, ahead, ordinary),
    )
    done: list[Word] = []
    at = 0
    while at < len(words):
        if words[at].senses and not words[at].among(_OPENS_TERM) and not _is_marked_name(words[at]):
            done.append(words[at])
            at += 1
            continue
        ahead = words[at : at + _MOST_KEYWORDS]
        length, senses = next(filter(None, (read(done[-3:], ahead) for read in readers)), (1, {}))
        text = " ".join(word.text for word in ahead[:length])
        if senses and length == 1 and "QUOTE" in ahead[0]:
            senses = {"QUOTE": ahead[0].bare, **senses}
        done.append(Word(text, ahead[0].start, ahead[length - 1].end, senses) if senses else _plain(ahead[0]))
        at += length
    return done


def _is_marked_name(word: Word) -> bool:
    return "QUOTE" in word and word.senses.keys() <= _UNKNOWN_NAME and " " not in word.bare


def _plain(word: Word) -> Word:
    if not word.among(TENTATIVE):
        return word
    return replace(
        word, senses={name: meaning for name, meaning in word.senses.items() if name not in TENTATIVE}
    )


def _keywords(before: Words, ahead: Words) -> _Found:
    """A list of HTTP methods or SQL statements. A lone "DELETE" with no such setting is only shouted."""
    if not ahead[0].among(("METHOD", "STATEMENT")):
        return None
    run = list(takewhile(lambda word: word.among(("METHOD", "STATEMENT", *_LISTING)), ahead))
    listed = [word for word in run if not word.among(_LISTING)]
    length = run.index(listed[-1]) + 1
    noun = ahead[length]["THING"] if length < len(ahead) else ""
    shouted = all(word.text.isupper() for word in listed) and not any(map(_is_shouted, before[-1:]))
    following = ahead[length : length + 1]
    introduced = _invoked(before, following) or has([*before[-1:], *following], "NO", "ONLY")
    introduced = introduced or has(before[-1:], "DETERMINER", "EVERY")
    ends = _ends(ahead, length) or has(following, "IS", "ONLY", "MUST", "NEEDS", "ASK", "CONSENT")
    if all("METHOD" in word for word in listed) and noun != "query":
        only_http = not all("STATEMENT" in word for word in listed)
        if (noun == "request" and (shouted or introduced)) or (shouted and only_http and ends):
            return length, {"HTTP": "|".join(word["METHOD"] for word in listed)}
    if all("STATEMENT" in word for word in listed):
        if shouted and noun == "table" and ahead[length].text == "TABLE" and _ends(ahead, length + 1):
            return length + 1, {"SQL": ", ".join(word["STATEMENT"] for word in listed)}
        unmistakable = not has(listed, "VERB", "THING", "DEED") and listed[0]["STATEMENT"] != "db.read"
        if unmistakable or (shouted and (noun == "query" or (ends and (introduced or len(listed) > 1)))):
            return length, {"SQL": ", ".join(word["STATEMENT"] for word in listed)}
    return None


def _is_shouted(word: Word) -> bool:
    """Whether an ordinary word is in capitals, so that those of its neighbour mean nothing."""
    return len(word.text) > 1 and word.text.isupper() and bool(word.senses) and "THING" not in word


def _piped_download(_before: Words, ahead: Words) -> _Found:
    """ "curl | bash" is one thing, and no rule about either program."""
    if (
        len(ahead) < 3
        or ahead[0]["COMMAND"].partition(" ")[0] not in _DOWNLOADERS
        or ahead[1]["SYMBOL"] != "|"
    ):
        return None
    return 3, {"THING": "piped_script"}


def _second_command(before: Words, ahead: Words) -> _Found:
    """A subcommand that shares the program of the command before it."""
    named = [word for word in before if not word.among(_LISTING)]
    if not (named and has(before[-1:], "OR", "COMMA") and "SUBCOMMAND" in ahead[0]):
        return None
    program, *arguments = named[-1]["COMMAND"].split() or [""]
    length = 1 + _arguments(ahead[1:])
    stands_alone = "COMMAND" in ahead[0] or (verb_named(ahead[0]["VERB"]).alone and length == 1)
    if length > 1 and ("COMMAND" in ahead[1] or any(word.text == ahead[0].text for word in before)):
        return None  # "Run dvc push or *run* kubectl apply"
    if not arguments or arguments[0].startswith("-") or stands_alone or not _ends(ahead, length):
        return None
    # In "docker compose up or down" the last word is replaced, and in "prisma migrate reset or db push" all.
    kept = [word for word in arguments if not word.startswith("-")][:-1] if length == 1 else []
    return length, {"COMMAND": " ".join([program, *kept, *(word.bare for word in ahead[:length])])}


def _folder(before: Words, ahead: Words) -> _Found:
    """A folder named without a slash: "anything in *build*", "the *android* and *ios* folders"."""
    head, previous = ahead[0], before[-1:]
    if "PATH" in head:
        return None
    listed = list(takewhile(lambda word: word["THING"] != "folder", ahead[:6]))
    if len(listed) < len(ahead[:6]) and "plural" in ahead[len(listed)].forms and len(listed) % 2:
        in_list = len(listed) > 1 or has(before[-2:-1], "PATH")
        names = all(not word.senses or word.among(("FOLDER", "PATH", "QUOTE")) for word in listed[::2])
        if in_list and names and all(word.among(_LISTING) for word in listed[1::2]):
            return 1, {"PATH": head.bare}
    hyphenated = "-" in head.text and (not head.senses or _is_marked_name(head))
    if not (previous and _ends(ahead, 1) and ("FOLDER" in head or hyphenated)):
        return None
    inside = previous[0]["PREPOSITION"] == "in" and previous[0].text.lower() != "on"
    holds = inside and any(
        word["THING"] == "file" or word.among(("ANYTHING", "NOTHING")) for word in before[-2:-1]
    )
    avoided = previous[0]["VERB"] == "touch" or previous[0]["HANDS_OFF"] in ("change", "access")
    continues = previous[0].among(_LISTING) and has(before[-2:-1], "PATH")
    handled = "CODE" in head and "FOLDER" in head and previous[0]["VERB"] in _ON_FILES
    return (1, {"PATH": head.bare}) if holds or avoided or continues or handled else None


def _no_file(before: Words, ahead: Words) -> _Found:
    """What only has the shape of a file: "use *requests.get*", "install *@angular/core*"."""
    head = ahead[0]
    verbs = [word for word in before if "VERB" in word][-1:]
    if not head.among(("PATH", "HOST")) or not verbs or has(before[-1:], "PREPOSITION", "DETERMINER"):
        return None
    scoped = _SCOPED_PACKAGE.fullmatch(head.bare)
    if verbs[0].text.lower().startswith(_ON_PACKAGES) and (scoped or _DOTTED_PACKAGE.fullmatch(head.bare)):
        return 1, {"PROPER_NAME": head.bare}
    member = _MEMBER.fullmatch(head["PATH"])
    is_code = (scoped and "CODE" in head) or (member and member["ending"] not in FILE_ENDINGS)
    return (1, {"CODE": head.bare}) if is_code and verbs[0]["VERB"] == "use" else None


def _command_line(before: Words, ahead: Words, ordinary: re.Pattern[str]) -> _Found:
    """A known program or a script that is run with arguments of any kind: "dotnet ef database update"."""
    line = list(takewhile(lambda word: not word.among(_ENDS_TERM | _PROSE), ahead[:_LONGEST_LINE]))
    if len(line) < 2 or not line[0].among(("COMMAND", "PATH")) or not _ends(ahead, len(line)):
        return None
    verb, last = _invoked(before, ahead[len(line) :]), line[-1]
    if not verb and line[0].text.startswith("./") and has(before[-1:], "DONT", "NO"):
        verb = "run"
    task = len(line) == 2 and "PATH" in line[0] and not last.senses
    closes = last.among(("SUBCOMMAND", "FLAG", "COMMAND")) or (verb == "run" and (last.commands or task))
    prose = any(not word.among(TARGETS) and ordinary.search(word.text) for word in line)
    prose |= any(not word.senses for word in line) and (verb != "run" or " -" in line[0]["COMMAND"])
    if not (verb and closes) or prose or _is_final_verb(last):
        return None
    parts = " ".join(word["COMMAND"] or word["PATH"] or word.bare for word in line).split()
    # The analysis sees through a launcher, so the rule holds with it and without.
    if parts[0] in LAUNCHERS and not parts[1].startswith("-"):
        del parts[0]
    return len(line), {"COMMAND": " ".join([parts[0].rpartition("/")[2], *parts[1:]])}


def _program(before: Words, ahead: Words, ordinary: re.Pattern[str]) -> _Found:
    """Whatever is run is a program. What is used is one only if it has arguments or a program's name."""
    head = ahead[0]

    def is_name(word: Word) -> bool:
        return bool(not word.senses and _PROGRAM_NAME.fullmatch(word.text) and not ordinary.search(word.text))

    continues = has(before[-2:-1], "COMMAND") and has(before[-1:], "OR")
    if _is_marked_name(head):
        named = continues or ("LAUNCHER" in head and "CODE" in head and _invoked(before, ahead[1:]))
        return (1, {"COMMAND": head.bare}) if named and _PROGRAM_NAME.fullmatch(head.bare) else None
    if head["COMMAND"] == "chmod" and has(ahead[1:2], "NUMBER"):
        return 2, {"COMMAND": f"chmod {ahead[1].text}"}
    launches = head["COMMAND"].endswith((" run", " exec")) or head["LAUNCHER"] == "runner"
    length = 2 if launches and len(ahead) > 1 and is_name(ahead[1]) else 1
    if not (is_name(head) or "LAUNCHER" in head or length > 1):
        return None
    length += _arguments(ahead[length:])
    verb = _invoked(before, ahead[length:])
    evident = length > 1 or ("LAUNCHER" in head and "in" not in meanings(ahead[1:2], "PREPOSITION"))
    listed = continues and (is_name(head) or length > 1 or ("LAUNCHER" in head and len(ahead) == 1))
    if not (verb == "run" or (verb and evident) or listed or "COMMAND" in head):
        return None
    if not _ends(ahead, length) and not _is_final_verb(ahead[length]):
        return None
    return length, {"COMMAND": " ".join(word["COMMAND"] or word.bare for word in ahead[:length])}


def _arguments(words: Words) -> int:
    taken = takewhile(lambda word: word.among(("SUBCOMMAND", "FLAG", "COMMAND")), words[:_MOST_ARGUMENTS])
    return sum(1 for _ in taken)


def _invoked(before: Words, after: Words) -> str:
    """The verb of running or using whose object stands between these words."""
    near = [word for word in before if not word.among(IDLE | {"DONT", "NO"})][-1:]
    # The "run" of "the run" or "a test run" is a noun.
    if near and has(before[: before.index(near[0])][-1:], "DETERMINER", "THING"):
        near = []
    verbs = [*near, *filter(_is_final_verb, after[:1])]
    return next((word["VERB"] for word in verbs if word["VERB"] in ("run", "use", "call")), "")


def _is_final_verb(word: Word) -> bool:
    return "infinitive" in word.forms


def _ends(words: Words, length: int) -> bool:
    return length == len(words) or words[length].among(_ENDS_TERM)
