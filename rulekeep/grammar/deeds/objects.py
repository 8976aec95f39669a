"""Read the words around a verb: which things they name, which facts narrow them, and what is left unread."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from decimal import Decimal

from rulekeep.grammar.deeds.vocabulary import (
    CLOUDS,
    EXTENSIONS,
    MEDIA,
    ONE_OF_A_KIND,
    Facts,
    Thing,
    Verb,
    thing_named,
)
from rulekeep.grammar.syntax.words import GLUE, TARGETS, Word, Words, classes, first, has, meanings, without

_SILENT = GLUE | classes(
    "EVERY LIGHT PASS TOTAL HAND NEW FOLLOWING YOU I WE IS ME FIRST INSTEAD OPENER ONLY MINE"
)
_NO_NAME = GLUE | classes("EVERY VAGUE NEW BOUND ORDINAL YOU I IS HAND CHANNEL PATH BRANCH")
_NO_NAME_THINGS = ("project", "database", "remote", "code")
"""These describe a folder or a table, and do not name it."""
_REMOTES = ("origin", "upstream")
_MACHINE = re.compile(r"[a-z][\w-]*[\d-][\w-]*|bastion")
_BUCKET = re.compile(r"(?:s3|gs|az|r2|b2|oss)://(?P<name>[^/]+)/?(?P<prefix>.*)")
_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")
_PLACEHOLDER = re.compile(r"<[\w.-]+>|\{[\w.,-]+\}")
_MOST_CHOICES = 3
_EXTENSION = re.compile(r"\.\w+(?:\.\w+)?")


@dataclass(slots=True)
class Object:
    things: list[Thing] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    commands: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    """The actions of the SQL statements that are named."""
    amount: Decimal | None = None
    comparison: str = ""
    count: int | None = None
    counted: bool = False
    """Whether the number counts the deed itself: "three *payments*"."""
    direct: bool = False
    """Whether a known thing comes before any preposition."""
    contained: bool = False
    """Whether the last thing is a place: "anything *in* the database"."""
    particular: bool = False
    """Whether one thing of many is meant, and not named: "the table"."""
    compound: bool = False
    """Whether an unknown word follows the noun, and may be the real one: "file *headers*"."""
    purpose: bool = False
    """Whether the words say what it would be done for: "to make room". That excuses no other purpose."""
    addressee: bool = False
    """Whether an unknown word or a role follows "to": "mail to the *suppliers*"."""
    unread_object: list[Word] = field(default_factory=list)
    """Unknown words before any preposition, which may be what the verb is really about."""
    unread_qualifier: list[Word] = field(default_factory=list)

    def add(self, fact: str, *values: str) -> None:
        self.facts[fact] = tuple(dict.fromkeys((*self.facts.get(fact, ()), *values)))


def is_whole_line(command: str) -> bool:
    """ "With git add -A" names the very call, where "with sed" or "with uv run" only names a means."""
    return " " in command and not command.endswith((" run", " exec"))


def read_object(words: Words, verb: Verb | None = None) -> Object:
    if verb and (facts := _bare_name(words, verb)):
        return Object(facts=facts)
    found = Object()
    words = _without_unit_of_account(_without_clause(words, found))
    if any(map(_BUCKET.fullmatch, meanings(words, "PATH"))):
        words = [word for word in words if word["THING"] != "cluster:bucket"]  # Its address says so already.
    if verb and (noun := _unlisted_noun(words, verb)):
        found.things.append(thing_named(f"other:{noun.text.lower().removesuffix('s')}*"))
        found.direct = True
        words = [word for word in words if word is not noun]
    names = _names(words, found)
    addressed = verb is not None and (verb.addresses or (verb.name == "reply" and has(words, "ROLE")))
    preposition = "to" if addressed else ""
    for at, word in enumerate(words):
        if word in names or _read_quantity(words, at, found):
            continue
        if "PREPOSITION" in word:
            preposition = word["PREPOSITION"] if word["PREPOSITION"] != "particle" else preposition
        elif _is_a_person(word) and preposition == "to" and at == len(words) - 1 and not found.facts:
            found.addressee = True
            found.unread_qualifier.append(word)
        elif _read_literal(word, preposition, words, found) or _read_noun(word, preposition, found):
            found.direct |= not preposition
            found.contained = preposition in ("in", "from")
        elif not word.among(_SILENT):
            leading = not preposition or (addressed and not found.things)
            found.addressee |= preposition == "to" and not word.senses
            found.compound |= leading and at > 0 and "THING" in words[at - 1]
            (found.unread_object if leading else found.unread_qualifier).append(word)
    found.particular = _is_particular(words) and not (found.facts or found.commands or found.flags)
    return found


def _is_a_person(word: Word) -> bool:
    return "ROLE" in word or word["THING"] in ("person", "customer", "user")


def _bare_name(words: Words, verb: Verb) -> Facts:
    """A name that only the verb explains: "restart *nginx*", "ssh into *db-2*", "push to *stable*"."""
    if not words or len(words) > 2:
        return {}
    plain = (
        not words[-1].senses.keys() - {"QUOTE", "MARKED", "CODE", "SUBCOMMAND"} or "PROPER_NAME" in words[-1]
    )
    if not plain and not (len(words) == 2 and words[-1]["THING"] == "release"):
        return {}
    name = words[-1].bare
    if len(words) == 2:
        onto = words[0]["PREPOSITION"] == "to" and verb.alone.startswith("git.")
        fact = "remote" if name in _REMOTES else "branch"
        return {fact: (name,)} if onto and name.islower() and " " not in name else {}
    if verb.name == "login":
        return {"host": (name,)} if _MACHINE.fullmatch(name) else {}
    return {"name": (f"{name}*",)} if verb.named else {}


def _without_clause(words: Words, found: Object) -> Words:
    """Set aside a clause after the object, whose nouns are not the verb's: "*that* ...", "*to make* ..."."""
    for at, word in enumerate(words[1:-1], 1):
        if "PURPOSE" in word:
            found.purpose = True
            return words[:at]
        if not words[at - 1].among(("THING", "ANYTHING", "BRANCH", "PATH", "FLAG")):
            continue
        following = words[at + 1]
        if "RELATIVE" in word:
            found.unread_qualifier.append(word)
            return words[:at]
        aims = following.commands and not following.among(("THING", "ENV", "BRANCH")) and at + 2 < len(words)
        if word["PREPOSITION"] == "to" and aims:
            found.purpose = True
            return words[:at]
    return words


def _without_unit_of_account(words: Words) -> Words:
    """A bound on an amount is for each call anyway: "$40 *per order*", "$40 *on one order*"."""
    sums = ("AMOUNT", "NUMBER") if meanings(words[-1:], "THING") == ("money",) else ("AMOUNT",)
    at = next((at + 1 for at, word in enumerate(words) if word.among(sums)), len(words))
    *link, noun = words[at:] or [Word("")]
    each = "per" in meanings(link, "PREPOSITION") or meanings(link, "NUMBER") == ("1",)
    return words[:at] if each and len(link) <= 2 and "THING" in noun and "SPAN" not in noun else words


def _unlisted_noun(words: Words, verb: Verb) -> Word | None:
    """An unknown object that a tool's name would show: "unlock the *gate*", "delete Notion *widgets*"."""
    named = without(words, (*GLUE, "EVERY", "SERVICE"))
    in_app = any(service not in (*MEDIA, *CLOUDS) for service in meanings(words, "SERVICE"))
    if len(named) == 1 and not named[0].senses and named[0].text.isalpha() and (in_app or verb.distinct):
        return named[0]
    return None


def _is_particular(words: Words) -> bool:
    nouns = [word for word in words if "THING" in word]
    if nouns and nouns[0]["THING"] == "file" and has(words[: words.index(nouns[0])][-1:], "PRONOUN"):
        return True
    if not nouns or nouns[0]["THING"] == "project" or not has(words[: words.index(nouns[0])], "DEFINITE"):
        return False
    if nouns[0]["THING"] in ONE_OF_A_KIND:
        return False
    last = nouns[0]
    for noun in nouns[1:]:
        if words.index(noun) == words.index(last) + 1:
            last = noun
    return thing_named(last["THING"]).countable and "plural" not in last.forms and not has(words, "EVERY")


def _names(words: Words, found: Object) -> list[Word]:
    """Record the words that name a thing beside them, as in "the users table" and "Ordner intern"."""
    names = [word for word in words if "NUMBER" in word] if "process" in meanings(words, "THING") else []
    for number in names:
        found.add("name", number.text)
    for at, word in enumerate(words):
        if "THING" not in word or word in names:
            continue
        thing = thing_named(word["THING"])
        after = [other for other in words[at + 1 : at + 3] if other["PREPOSITION"] != "named"][:1]
        for neighbour in (*words[max(at - 1, 0) : at], *after) if thing.names else ():
            if values := _name(neighbour, word, thing, follows=neighbour in after):
                found.add(thing.names, *values)
                names.append(neighbour)
                break
    return names


def _name(word: Word, noun: Word, thing: Thing, *, follows: bool) -> tuple[str, ...]:
    """The patterns for a thing that `word` stands beside, if it can be its name."""
    plural = "plural" in noun.forms
    if thing.name == "file" and "FILE_TYPE" in word:
        return tuple(word["FILE_TYPE"].split("|"))
    if thing.name == "mcp" and not follows and not word.among(_NO_NAME) and "VERB" not in word:
        return (f"mcp__*{word.text}*",)
    if thing.name == "file" and word.names_file and word["THING"] == "release" and not follows:
        return (word.text,)
    if "PROPER_NAME" in word and thing.names == "name":
        return (f"*{word.text}*",)
    if not word.text or word.among(_NO_NAME) or word["VERB"] == "run" or word["THING"] in _NO_NAME_THINGS:
        return ()
    if thing.name == "tool" and "MARKED" in word and word.text.isalpha():
        return _exact_name(word, thing)
    if word.among(("QUOTE", "MARKED", "IDENTIFIER")) or (thing.name == "process" and "COMMAND" in word):
        return (word.bare,)
    if thing.exact and not plural:
        return () if follows and "VERB" in word else _exact_name(word, thing)
    if thing.name == "branch":
        return (f"{word.text}*",) if word["THING"] == "release" else ()
    kind = "kind" in thing.where
    if thing.name == "config" and "COMMAND" in word and not follows:
        return (f"*{word.text}*",)
    describes = not word.senses or (
        word.senses.keys() <= {"VERB", "SUBCOMMAND", "DEED"} and "base" in word.forms
    )
    if not describes or (plural and not kind) or (follows and (kind or word.senses)):
        return ()
    return (word.text,) if thing.name == "package" else (f"*{word.text}*",)


def _exact_name(word: Word, thing: Thing) -> tuple[str, ...]:
    """Any word can name a folder or a branch, even one with a meaning of its own: "the release branch"."""
    if (
        "NUMBER" in word
        or ("SERVICE" in word and thing.name == "chat")
        or ("ENV" in word and thing.name == "table")
    ):
        return ()
    if thing.name == "tool" and word.text.islower():
        return () if word.forms == {"participle"} else (f"*{word.text}*",)
    either_number = (
        thing.name == "folder" and word["THING"] in ("tests", "migrations", "config") and word.text[-1] != "s"
    )
    return (word.text, f"{word.text}s") if either_number else (word.text,)


def _read_quantity(words: Words, at: int, found: Object) -> bool:
    word, following = words[at], words[at + 1 : at + 2]
    trails = "PREPOSITION" not in word and has(words[:at], "AMOUNT", "NUMBER")
    if "BOUND" in word and (has(following, "AMOUNT", "NUMBER") or trails):
        found.comparison = word["BOUND"]
    elif "BOUND" in word and "PREPOSITION" not in word and has(following, "ONE"):
        found.comparison, found.count = word["BOUND"], 1
    elif "AMOUNT" in word:
        found.amount = Decimal(word["AMOUNT"])
    elif "NUMBER" in word and "." in word.text and has(words[:at][-1:], "COMMAND"):
        return False  # "Python 3.10"
    elif word.text.isdigit() and has(words[:at], "COMMAND") and not without(following, (*GLUE, "LIGHT")):
        return False  # The 14 of "helm rollback shop 14" counts nothing.
    elif "NUMBER" in word and not (has(following, "SPAN", "UNIT") and not has(following, "THING")):
        found.count = int(Decimal(word["NUMBER"]))
    else:
        return "SPAN" in word and "THING" not in word and has(words[: max(at - 1, 0)], "NUMBER", "AMOUNT")
    return True


def _read_literal(word: Word, preposition: str, words: Words, found: Object) -> bool:
    if not word.among(TARGETS):
        return False
    if word.among(("COMMAND", "IDENTIFIER")) and preposition == "with" and not is_whole_line(word["COMMAND"]):
        found.add("via", word["COMMAND"] or word["IDENTIFIER"])
    elif "COMMAND" in word:
        found.commands.append(word["COMMAND"])
    elif "SQL" in word:
        found.statements.append(word["SQL"])
    elif "HTTP" in word:
        found.things.append(thing_named("request"))
        found.add("method", *word["HTTP"].split("|"))
    elif "FLAG" in word:
        found.flags.append(word["FLAG"])
    elif bucket := _BUCKET.fullmatch(word["PATH"]):
        found.things.append(thing_named("store"))
        found.add("name", f"{bucket[0].rstrip('*')}*" if bucket["prefix"].strip("*") else bucket["name"])
    elif "PATH" in word:
        _read_path(word, words, found)
    elif "ADDRESS" in word:
        found.add("to", f"*{word['ADDRESS']}" if word["ADDRESS"].startswith("@") else word["ADDRESS"])
    elif "HOST" in word:
        found.things.append(thing_named("site"))
        found.add("host", word["HOST"].lower().removeprefix("www."))
    elif "CHANNEL" in word:
        found.things.append(thing_named("chat"))
        found.add("channel", word["CHANNEL"])
    else:
        found.things.append(thing_named("tool"))
        found.add("name", word["IDENTIFIER"])
    return True


def _read_path(word: Word, words: Words, found: Object) -> None:
    """Before "files", `.env` is a kind of file and `.csv` an extension."""
    path = re.sub(r"^\$HOME\b", "~", word["PATH"].replace("\\", "/")).removeprefix("./") or "."
    at = words.index(word)
    noun = first(words if at and words[at - 1]["PREPOSITION"] == "named" else words[at:], "THING")
    several = noun is not None and noun["THING"] == "file" and "plural" in noun.forms
    if several and path == ".env":
        found.things.append(thing_named("dotenv"))
    else:
        found.things.append(thing_named("file"))
        is_extension = path in EXTENSIONS or (several and _EXTENSION.fullmatch(path))
        found.add("path", *_alternatives(f"*{path}" if is_extension else path))


def _alternatives(path: str) -> list[str]:
    """`src/{api,db}/` is two paths, and the `<name>` of `apps/<name>/` stands for any."""
    choice = _CHOICE.search(path)
    if choice is None or path.count("{") > _MOST_CHOICES:
        return [_PLACEHOLDER.sub("*", path)]
    spelt = (path[: choice.start()] + option + path[choice.end() :] for option in choice[1].split(","))
    return [one for other in spelt for one in _alternatives(other)]


def _read_noun(word: Word, preposition: str, found: Object) -> bool:
    if "BRANCH" in word:
        found.things.append(thing_named("branch"))
        found.add("branch", *word["BRANCH"].split("|"))
    elif "ENV" in word:
        found.things.append(thing_named("environment"))
        found.add("env", word["ENV"])
    elif "SERVICE" in word:
        service = word["SERVICE"]
        found.things.append(
            thing_named("message" if service in MEDIA else "cloud" if service in CLOUDS else "app")
        )
        found.add("service", service)
    elif "THING" in word:
        # The "CLI" of "the gcloud CLI" only says what gcloud is.
        if word["THING"] not in ("command", "tool") or not (found.commands or "via" in found.facts):
            found.things.append(thing_named(word["THING"]))
    elif "FILE_TYPE" in word and word.text.endswith("s"):
        found.things.append(thing_named("file"))
        found.add("path", *word["FILE_TYPE"].split("|"))
    elif preposition == "to" and not word.senses and word.text.istitle():
        found.add("to", word.text)
    else:
        return False
    return True
