"""Find where a clause starts though no comma or conjunction says so."""

from __future__ import annotations

from rulekeep.grammar.syntax.words import Word, Words, classes, has

SUBORDINATORS = classes("BEFORE IF UNTIL UNLESS WITHOUT AFTER")
TAILS = SUBORDINATORS | classes("EXCEPT INSTEAD_OF NOT THAT")
DIRECTS = classes("DONT NEEDNT ASK STOP HANDS_OFF")
OPENS_CLAUSE = DIRECTS | classes("YOU I WE KINDLY GO WAIT")
CUES = OPENS_CLAUSE | classes("IS MAY MUST NEEDS BANNED ALLOWED MINE VOID NO NOTHING ONLY YES NAY")
_COMPLETE = classes("PATH COMMAND BRANCH ADDRESS CHANNEL HOST")
"""Nothing describes these further, as "I wrote" does in "the files I wrote"."""


def runs_on(words: Words, core: Words, ahead: Words) -> bool:
    """Whether the words `ahead` open a new clause after these."""
    if len(words) == 1 and words[0].among(("YES", "NAY")):
        return "NO" not in words[0] or ahead[0].among(OPENS_CLAUSE)
    return bool(core) and (_forbids(words[-1], core, ahead) or _explains(words[-1], core, ahead))


def _forbids(last: Word, core: Words, ahead: Words) -> bool:
    """ "Review the repo *dont change anything*"."""
    word = ahead[0]
    if "NOT" in word and " " in word.text and has(core, "NO", "NOTHING"):
        return any("infinitive" in other.forms for other in ahead)  # "Kein sudo *und nicht pushen*"
    if "DONT" not in word or "NEITHER" in word or last.among((*CUES, *TAILS, "PRONOUN")):
        return False
    after_filler = last["FILLER"] == "plea" or (last.among(("FILLER", "OPENER")) and word["DONT"] == "plain")
    embeds = has(core, "WH", "RELATIVE", "PURPOSE", "LIGHT", *SUBORDINATORS) or "plural" in last.forms
    orders = word["DONT"] == "plain" and any(verb.commands for verb in ahead[1:2]) and not embeds
    return after_filler or has(core[:1], "DONT", "NO") or (core[0].commands and (orders or "COMMAND" in last))


def _explains(last: Word, core: Words, ahead: Words) -> bool:
    """ "Dont push yet *I want to look first*"."""
    rules = has(core[:2], "DONT", "NO", "MAY", "HANDS_OFF", "ONLY")
    if len(ahead) < 3 or not rules or has(core, *SUBORDINATORS, "WH"):
        return False
    word = ahead[0]
    timed = last.among(("YET", "ONCE", "PERIOD")) or last["STANDING"] == "onward"
    ended = timed or (last.among(_COMPLETE) and "*" not in last.text and len(core) > 1)
    bare = len(core) == 2 and last.commands
    if word.among(("I", "WE")):
        return ended or bare or "IS" in ahead[1]
    if word["FILLER"] == "just":
        return (ended or bare) and (ahead[1].commands or "ASK" in ahead[1])
    if "PRONOUN" in word and "RELATIVE" not in word and "TOLD" in ahead[1]:
        return ended or bare or "REPLY" in last
    subject = word.among(("PRONOUN", "DETERMINER", "EVERY")) and not word.among(("RELATIVE", "NUMBER"))
    predicated = any("IS" in other or "finite" in other.forms for other in ahead[1:])
    return ended and subject and predicated
