"""Read the words around a verb: which things they name, which facts narrow them, and what is left unread."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from decimal import Decimal

from rulekeep.grammar.vocabulary import MEDIA, Facts, Thing, thing_named
from rulekeep.grammar.words import GLUE, TARGETS, Word, Words, first, has, meanings

_SILENT = GLUE | {"EVERY", "LIGHT", "PASS", "TOTAL", "HAND", "NEW", "FOLLOWING", "YOU", "I", "WE", "IS", "ME", "FIRST", "INSTEAD", "OPENER", "ONLY"}  # fmt: skip
_NO_NAME = GLUE | {"EVERY", "VAGUE", "NEW", "BOUND", "ORDINAL", "YOU", "I", "IS", "HAND", "CHANNEL", "PATH"}
_FREELY_NAMED = ("folder", "branch", "table", "chat", "namespace", "tool")
"""Any word beside these is their name, even one with a meaning of its own: "the release branch"."""
_EXTENSION = re.compile(r"\.\w+(?:\.\w+)?")


@dataclass(slots=True)
class Object:
    things: list[Thing] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    amount: Decimal | None = None
    comparison: str = ""
    count: int | None = None
    direct: bool = False
    """Whether a known thing comes before any preposition."""
    contained: bool = False
    """Whether the last thing is a place: "anything *in* the database"."""
    unread_object: list[Word] = field(default_factory=list)
    """Unknown words before any preposition, which may be what the verb is really about."""
    unread_qualifier: list[Word] = field(default_factory=list)

    def add(self, fact: str, *values: str) -> None:
        self.facts[fact] = tuple(dict.fromkeys((*self.facts.get(fact, ()), *values)))


def read_object(words: Words, *, addressed: bool = False) -> Object:
    """`addressed` is set if the verb's object is a person, as in "email Noor"."""
    found = Object()
    names = _names(words, found)
    preposition = "to" if addressed else ""
    for word in words:
        if word in names or _read_quantity(word, words, found):
            continue
        if "PREPOSITION" in word:
            preposition = word["PREPOSITION"] if word["PREPOSITION"] != "particle" else preposition
        elif _read_literal(word, preposition, words, found) or _read_noun(word, preposition, found):
            found.direct |= not preposition
            found.contained = preposition in ("in", "from")
        elif not word.among(_SILENT):
            leading = not preposition or (addressed and not found.things)
            (found.unread_object if leading else found.unread_qualifier).append(word)
    return found


def _names(words: Words, found: Object) -> list[Word]:
    """Record the words that name a thing beside them, as in "the users table" and "Ordner intern"."""
    names = [word for word in words if "NUMBER" in word] if "process" in meanings(words, "THING") else []
    for number in names:
        found.add("name", number.text)
    for at, word in enumerate(words):
        if "THING" not in word or word in names or not (fact := _naming_fact(word)):
            continue
        thing = thing_named(word["THING"])
        after = [other for other in words[at + 1 : at + 3] if other["PREPOSITION"] != "named"][:1]
        for neighbour in (*words[max(at - 1, 0) : at], *after):
            if values := _name(neighbour, word, thing, follows=neighbour in after):
                found.add(fact, *values)
                names.append(neighbour)
                break
    return names


def _naming_fact(noun: Word) -> str:
    """Any kind of file can be narrowed by a name, as in "the nginx config"."""
    thing = thing_named(noun["THING"])
    return thing.names or ("path" if "kind" in thing.where else "")


def _name(word: Word, noun: Word, thing: Thing, *, follows: bool) -> tuple[str, ...]:
    plural = "plural" in noun.forms
    if thing.name == "file" and "FILE_TYPE" in word:
        return tuple(word["FILE_TYPE"].split("|"))
    if word.among(_NO_NAME) or word["THING"] in ("project", "database", "remote", "code"):
        return ()
    if word.among(("QUOTE", "IDENTIFIER")) or (thing.name == "process" and "COMMAND" in word):
        return (word["QUOTE"] or word.text,)
    if thing.name in _FREELY_NAMED and not (plural or "NUMBER" in word or (follows and "VERB" in word)):
        singular = thing.name == "folder" and "THING" in word and not word.text.endswith("s")
        if (
            "BRANCH" in word
            or ("SERVICE" in word and thing.name == "chat")
            or ("ENV" in word and thing.name == "table")
        ):
            return ()
        return (word.text, f"{word.text}s") if singular else (word.text,)
    if thing.name == "branch" and word["THING"] == "release":
        return (f"{word.text}*",)
    if word.senses or (plural and "kind" not in thing.where) or (follows and "kind" in thing.where):
        return ()
    return (word.text,) if thing.name == "package" else (f"*{word.text}*",)


def _read_quantity(word: Word, words: Words, found: Object) -> bool:
    if "BOUND" in word and has(words, "AMOUNT", "NUMBER"):
        found.comparison = word["BOUND"]
    elif "AMOUNT" in word:
        found.amount = Decimal(word["AMOUNT"])
    elif "NUMBER" in word:
        found.count = int(Decimal(word["NUMBER"]))
    else:
        return "SPAN" in word and "THING" not in word and has(words, "NUMBER", "AMOUNT")
    return True


def _read_literal(word: Word, preposition: str, words: Words, found: Object) -> bool:
    if not word.among(TARGETS) and "CODE" not in word:
        return False
    if word.among(("COMMAND", "IDENTIFIER")) and preposition == "with":
        found.add("via", word["COMMAND"] or word["IDENTIFIER"])
    elif "COMMAND" in word:
        found.commands.append(word["COMMAND"])
    elif "FLAG" in word:
        found.flags.append(word["FLAG"])
    elif "PATH" in word:
        _read_path(word["PATH"], words, found)
    elif "ADDRESS" in word:
        found.add("to", f"*{word['ADDRESS']}" if word["ADDRESS"].startswith("@") else word["ADDRESS"])
    elif "HOST" in word:
        found.things.append(thing_named("site"))
        found.add("host", word["HOST"].lower().removeprefix("www."))
    elif "CHANNEL" in word:
        found.things.append(thing_named("chat"))
        found.add("channel", word["CHANNEL"])
    elif "IDENTIFIER" in word:
        found.things.append(thing_named("tool"))
        found.add("name", word["IDENTIFIER"])
    else:
        return False
    return True


def _read_path(path: str, words: Words, found: Object) -> None:
    noun = first(words, "THING")
    several = noun is not None and noun["THING"] == "file" and "plural" in noun.forms
    if several and path == ".env":
        found.things.append(thing_named("dotenv"))
        return
    found.things.append(thing_named("file"))
    path = re.sub(r"^\$HOME\b", "~", path.replace("\\", "/")).removeprefix("./") or "."
    found.add("path", f"*{path}" if several and _EXTENSION.fullmatch(path) else path)


def _read_noun(word: Word, preposition: str, found: Object) -> bool:
    if "BRANCH" in word:
        found.things.append(thing_named("branch"))
        found.add("branch", *word["BRANCH"].split("|"))
    elif "ENV" in word:
        found.things.append(thing_named("environment"))
        found.add("env", word["ENV"])
    elif "SERVICE" in word:
        found.things.append(thing_named("message" if word["SERVICE"] in MEDIA else "app"))
        found.add("service", word["SERVICE"])
    elif word["THING"] in ("command", "tool") and (found.commands or "via" in found.facts):
        pass
    elif "THING" in word:
        found.things.append(thing_named(word["THING"]))
    elif "FILE_TYPE" in word and word.text.endswith("s"):
        found.things.append(thing_named("file"))
        found.add("path", *word["FILE_TYPE"].split("|"))
    elif preposition == "to" and not word.senses and word.text.istitle():
        found.add("to", word.text)
    else:
        return False
    return True
