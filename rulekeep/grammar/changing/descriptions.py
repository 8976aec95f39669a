"""How a user describes a rule, or a part of what it covers, without stating it."""

from __future__ import annotations

from itertools import pairwise

from rulekeep.grammar.deeds.actions import compose
from rulekeep.grammar.deeds.objects import read_object
from rulekeep.grammar.stating.gates import denials
from rulekeep.grammar.syntax.words import (
    GLUE,
    PLACES,
    Word,
    Words,
    classes,
    first,
    has,
    implied,
    meanings,
    without,
)
from rulekeep.grammar.texts.formats import format_policies
from rulekeep.rules.directives import Reference
from rulekeep.rules.policies import Action, Policy, Selector

REJECTS = classes("NOT INSTEAD_OF")
_FRAMING = classes("""
    RULE RULE_ID PLAIN EVERY ORDINAL PRONOUN YOU I WE IS MAY MUST DONT NO NOT NEEDNT ONLY BEFORE FIRST WITHOUT
    FREELY ALLOWED BANNED ME OPENER NEEDS ASK CONSENT STOP KINDLY VOID NUMBER AMOUNT WISH AT_MOST ADMISSION
""")
"""Words that do not tell one rule from another."""
_LONGEST_NAME = 2
_MOST_DOINGS = 4


def reference_to(words: Words) -> Reference:
    """The rule that "the rule about pushing to main" describes."""
    ordinal = first(words, "ORDINAL")
    nouns = [word for word in words if "RULE" in word]
    plural = any("plural" in noun.forms and not noun.text.endswith(("'s", "’s")) for noun in nouns)
    several = plural or (len(nouns) > 1 and has(words, "AND"))
    described = without(words, _FRAMING)
    while described and described[0].among(GLUE):
        del described[0]
    keywords = keywords_in(words)
    return Reference(
        ids=meanings(words, "RULE_ID") or _numbered(words),
        policies=(*formats_named(described), *denials(compose(described).actions)),
        keywords=keywords,
        every=several or (has(words, "EVERY", "ANYTHING") and not keywords),
        position=int(ordinal["ORDINAL"]) if ordinal and not keywords else None,
        other=has(words, "ELSE") and not keywords,
    )


def _numbered(words: Words) -> tuple[str, ...]:
    """ "Rule 2" is `r2`."""
    pairs = pairwise(words)
    return tuple(f"r{n['NUMBER']}" for noun, n in pairs if noun["RULE"] == "rule" and n.text.isdigit())


def actions_named(words: Words) -> tuple[Action, ...]:
    """What the words describe doing, together or else one by one."""
    if actions := compose(words).actions:
        return actions
    doings = [word for word in words if word.among(("VERB", "DEED", "COMMAND")) and "LIGHT" not in word]
    deeds = (compose([word]) or compose([word, implied("ANYTHING")]) for word in doings[:_MOST_DOINGS])
    return tuple(dict.fromkeys(action for deed in deeds for action in deed.actions))


def formats_named(words: Words) -> list[Policy]:
    """The policies that forbid the formats that the words name, and those that demand them."""
    return [
        *format_policies([implied("NO"), *words], standing=True),
        *format_policies([implied("SAY"), *words], standing=True),
    ]


def keywords_in(words: Words) -> tuple[str, ...]:
    telling = [
        word for word in without(words, GLUE | _FRAMING) if "LIGHT" not in word or word["VERB"] == "run"
    ]
    return tuple(dict.fromkeys(part for word in telling for part in _parts(word)))


def _parts(word: Word) -> list[str]:
    """A "push notification" has nothing to do with pushing, so such a noun stays whole."""
    text = (word["QUOTE"] or own_text(word)).lower()
    return [text] if word["THING"] == "unnamed" else text.split()


def own_text(word: Word) -> str:
    """The word without those that a separable verb encloses: "*setz* die Grenze *hoch*"."""
    parts = word.text.split()
    return f"{parts[0]} {parts[-1]}" if "VERB" in word and parts[2:] else word.text


def name_at_end(words: Words) -> tuple[Selector, ...]:
    """The last word of "pushing to sandbox" as a name, although nothing is known of it."""
    placed = len(words) > 1 and words[-2]["PREPOSITION"] in ("to", "in")
    named = placed and not words[-1].among((*GLUE, "THING", "LIGHT", "ME", "YOU"))
    return (Selector(fact="name", values=(words[-1].text,)),) if named else ()


def rejected_in(words: Words) -> list[Word]:
    """The words right after "not" or "instead of"."""
    return [word for cue, word in pairwise(without(words, GLUE)) if cue.among(REJECTS)]


def places_in(words: Words) -> tuple[Selector, ...]:
    """The paths, branches and other exact targets among the words."""
    places = [word for word in words if word.among(PLACES)]
    # An environment's other names may be those of branches: "live" is not only production.
    spelt = [word.bare.lower() for word in places if "ENV" in word]
    return tuple(
        one.but(values=tuple(dict.fromkeys((*one.values, *spelt)))) if one.fact == "env" else one
        for one in (selectors_in(places) if places else ())
    )


def selectors_in(words: Words) -> tuple[Selector, ...]:
    """What some words single out, whatever the action. A bare word becomes a `name`."""
    found = read_object(without(words, ("AND", "OR", "COMMA")))
    facts = found.facts or {fact: values for thing in found.things for fact, values in thing.where.items()}
    unread = [*found.unread_object, *found.unread_qualifier]
    if not facts and 0 < len(unread) <= _LONGEST_NAME:
        facts = {"name": tuple(word["QUOTE"] or word.text for word in unread)}
    if found.commands:
        facts = facts | {"command": tuple(found.commands)}
    return tuple(Selector(fact=fact, values=values) for fact, values in facts.items())
