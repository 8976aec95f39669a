"""What a prohibition binds when its verb, or its very language, is unknown: the literal that it names."""

from __future__ import annotations

import re
from dataclasses import replace

from rulekeep.grammar.deeds.command_lines import is_one_command
from rulekeep.grammar.deeds.predicates import Deed
from rulekeep.grammar.syntax.words import GLUE, TARGETS, Word, Words, has, implied, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Action, ContentDeny, Policy

_LIKELY_RULE = 0.5
_NEAR = 3
_SNIPPET = re.compile(r"(?=.*\w)(?=.*\W)")
_HOLDS_CODE = ("code", "file", "project", "tests", "query", "request")
_WRITING = ("write", "create", "insert", "use", "leave")
_VERBS = {
    "COMMAND": "run",
    "FLAG": "run",
    "SQL": "run",
    "HOST": "access",
    "PATH": "change",
    "CHANNEL": "send",
    "ADDRESS": "send",
}
"""The one thing, or the likeliest, that can be done with each kind of literal."""


def guessed(said: Utterance, words: Words) -> Deed:
    """A deed for words that compose to none."""
    if not words or not (said.standing or said.score.rule >= _LIKELY_RULE):
        return Deed()
    return _with_earlier_program(said, words) or _by_literal(said, words)


def forbidden_code(said: Utterance) -> list[Policy]:
    """Code that is not to be written: "no `@ts-ignore`". A plain word, such as `any`, could be prose."""
    code = [
        word
        for word in said.act
        if "CODE" in word and not word.among(TARGETS) and _SNIPPET.match(word["CODE"])
    ]
    others = [
        word for word in without(said.act, (*GLUE, "LIGHT", "INCLUDE", "ALL_WRITING")) if word not in code
    ]
    unread = [word for word in others if word["THING"] not in _HOLDS_CODE and word["VERB"] not in _WRITING]
    if not code or len(unread) > 1 or has(unread, "VERB", "THING", "REPLY") or has(said.act[:1], "SAY"):
        return []
    if said.act[0]["VERB"] == "run" or said.frame.slots.keys() & {"consent", "exception", "unless", "until"}:
        return []
    texts = tuple(word["CODE"].removesuffix(")").removesuffix("...") for word in code)
    return [ContentDeny(texts=texts, actions=(Action(effect="file.write"),), replies=False)]


def negated_command(said: Utterance) -> Deed:
    """ "Nunca uses git reset --hard". The rest of such a sentence is unread, so the deed is never sure."""
    for at, word in enumerate(said.core):
        if word.among(("COMMAND", "FLAG")) and has(said.core[:at][-_NEAR:], "NEGATION"):
            deed = said.deed([word])
            return replace(deed, sure=False) if deed.rare else Deed()
    return Deed()


def _by_literal(said: Utterance, words: Words) -> Deed:
    """ "Don't faff about in vendor/". A known verb, such as "mention", means something else."""
    unknown_verb = not words[0].senses or words[0]["VERB"] in ("access", "work")
    rest = words[1:] if unknown_verb else words
    named = without(rest, GLUE)
    if not named or not named[0].among(TARGETS) or "VERB" in named[0]:
        return Deed()
    verb = next((verb for word_class, verb in _VERBS.items() if word_class in named[0]), None)
    if verb is None or (verb != "run" and not all(word.among((*TARGETS, "THING")) for word in named)):
        return Deed()
    deed = said.deed([implied("VERB", verb), *rest])
    return replace(deed, sure=verb == "run" or not unknown_verb) if deed.sure else Deed()


def _with_earlier_program(said: Utterance, words: Words) -> Deed:
    """ "terraform plan is fine, but never apply", "don't apply terraform"."""
    verb, *others = without(words, GLUE) or words
    near = others or [word for other in said.earlier() for word in other.core]
    programs = [word["COMMAND"].split()[0] for word in near if is_one_command(word["COMMAND"])]
    if (
        "SUBCOMMAND" not in verb
        or not programs
        or len(others) > 1
        or has(words, "PRONOUN", "PREPOSITION", "DETERMINER")
    ):
        return Deed()
    return said.deed([Word("", senses={"COMMAND": f"{programs[0]} {verb.text.lower()}"})])
