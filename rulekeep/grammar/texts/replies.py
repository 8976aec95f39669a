"""Compile a clause about the agent's own texts, in the light of the clauses around it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from rulekeep.grammar.changing.look_alikes import is_hearsay
from rulekeep.grammar.stating.gates import Statement
from rulekeep.grammar.syntax.words import GLUE, Word, Words, classes, first, has, implied, meanings, without
from rulekeep.grammar.texts import stance
from rulekeep.grammar.texts.content import forbidden_content, is_about_a_text, required_content
from rulekeep.grammar.texts.formats import (
    FORMATS,
    format_policies,
    is_addressed,
    is_particular,
    meaning_of,
    quantifies,
)
from rulekeep.grammar.texts.tongues import requested_language
from rulekeep.grammar.texts.wording import COUNTS, PLAIN_WORDS, REJECTIONS, SUBJECTS, VERBATIM, gist, points
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.data import load_toml
from rulekeep.rules.policies import ContentDeny, Policy, ReplyFeature, ReplyLanguage, ReplyShape

_TELLTALES = SUBJECTS | VERBATIM | REJECTIONS | classes("ONLY INCLUDE BOUND")
"""No rule about a text goes without one of these."""
_CONDITIONS = classes("UNLESS UNTIL CONSENT I_SAY EXCEPT BEFORE")
_LISTS = ("bullets", "numbered")
_SIGNS = {"—": "em_dash", "–": "en_dash", "AM/PM": "am_pm", "am/pm": "am_pm"}
"""Formats that are named by writing them, and so look like punctuation or a path."""
_TAG = re.compile(r", ?\w+(?: \w+)?\?+$")
_EDGES = {"BEFORE": "start", "AFTER": "end"}
_LONGEST_LABEL = 4
_MARKER = re.compile(
    r"""<+/?\w[\w -]{0,30}>+ | \[+\w[\w -]{0,30}\]+ | ([-=*\#]{2,9})[ ]?[A-Z]{2,20}[ ]?\1
    | \b(?i:tl;dr)\b:? | \b[A-Z]{2,10}-(?:\d+|X{2,})\b:?""",
    re.VERBOSE,
)
"""What is meant verbatim though it stands in no quotes: <<END>>, [done], --END--, TL;DR, OPS-12."""


def text_rule(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """The formats that a clause demands, and the texts that replies, commits or files must hold or lack.

    A clause that only explains or repeats the rule before it states that rule, and so becomes a part of it.
    """
    if language := requested_language(said.sentence.text):
        return Statement([ReplyLanguage(language=language)])
    stated = _stated(said, facts)
    if not (stated or _is_echo(said)):
        return stated
    before = next((rule for other in _echoed(said) if (rule := _stated(other, facts))), Statement())
    if not stated:
        return before if _can_echo(said, before.policies) else stated
    if before:
        wider = (_stated(other, facts) for other in said.earlier())
        return next((rule for rule in wider if _follows_from(stated.policies, rule.policies)), stated)
    return replace(stated, antecedent=stated.antecedent or _lead_in(said))


def polite_text_rule(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """A rule that is put as a question: "kannst du die Emojis lassen?", "is it possible to ...?"."""
    if language := requested_language(said.sentence.text):
        return Statement([ReplyLanguage(language=language)])
    if said.standing and has(said.core[:1], *REJECTIONS) and _TAG.search(said.sentence.text):
        return _stated(said, facts)
    opening = (
        _courtesies().match(said.quote(said.core[0].start, said.clause.end)) if said.core[0].text else None
    )
    if opening is None or not has(said.core, *SUBJECTS, *VERBATIM):
        return Statement()
    end = said.core[0].start + opening.end()
    words = [implied("KINDLY"), *(word for word in said.words if word.start >= end or not word.text)]
    if has(words[-1:], "DESIST") and has(words[-2:-1], "FORMAT"):
        words[-1] = implied("OMIT", "habit")
    # Such a question is as often about the work, so it must name replies, or what only they can have.
    only_prose = any("unmistakable" in meaning_of(word) for word in words) or has(words, "GO")
    if not (is_addressed(words) or only_prose):
        return Statement()
    return _stated(replace(said, clause=replace(said.clause, words=words)), facts)


@cache
def _courtesies() -> re.Pattern[str]:
    return re.compile(
        rf"(?:{'|'.join(load_toml(__package__, 'content.toml')['courtesies'])})\b", re.IGNORECASE
    )


def _stated(said: Utterance, facts: Mapping[str, str]) -> Statement:
    core = _with_markers(said)
    if not has([*said.lead, *core], *_TELLTALES) and not has(_preamble(said), *_TELLTALES):
        return Statement()
    core = _with_referents(said, _with_edge(core))
    own, words = gist(core), gist([*_preamble(said), *core])
    if not (own and has(words, *_TELLTALES)):
        return Statement()
    if not stance.directs(said, own) or stance.is_for_a_program(said, own):
        return Statement()
    if stance.complains(said):
        words = [implied("DONT"), implied("ME"), *words]
    named = _pointed_at(said, words)
    waivable = has(words[-2:-1], "UNLESS") and has(words[-1:], "I_SAY")
    if found := _formats(said, [*(words[:-2] if waivable else words), *named]):
        # No check can tell that the user asked for a table. Hardly anyone asks for a dash.
        sure = not waivable or all(isinstance(policy, ContentDeny) for policy in found)
        told = any(is_hearsay(other) and not set(named).isdisjoint(other.core) for other in said.earlier())
        return Statement(found, sure, antecedent=named[0] if named and not told else None)
    pointing = points(own) and not has(own, "QUOTE", "PRIVATE", "FORMAT", "SECRET")
    antecedents = named or (said.previous.words if pointing and said.previous else [])
    return Statement(_contents(said, [*words, *named], facts), antecedent=next(iter(antecedents), None))


def _formats(said: Utterance, words: Words) -> list[Policy]:
    elsewhere = not is_addressed(words) and stance.is_for_another_text(said)
    # A mark that is banned "anywhere" is banned in calls too, and so is content.
    everywhere = has(said.words, "EVERYWHERE") and any("unmistakable" in meaning_of(word) for word in words)
    if elsewhere or everywhere or stance.is_for_one_answer(said, words):
        return []
    found = format_policies(words, standing=stance.lasts(said, words))
    # "No tables, use lists" asks for a list only where a table would have been.
    nearby = [*words, *(said.previous.core if said.previous else ())]
    replaces = "table" in meanings(nearby, "FORMAT") and not (has(words, "ONLY") or quantifies(words))
    if replaces or (has(said.core[:1], "IF") and "lists" in meanings(said.core[:4], "FORMAT")):
        return [one for one in found if not (isinstance(one, ReplyShape) and one.shape in _LISTS)]
    return found


def _contents(said: Utterance, words: Words, facts: Mapping[str, str]) -> list[Policy]:
    if not has(words, *REJECTIONS):
        return required_content(words) if stance.lasts(said, words) or has(words, "EVERY", "MUST") else []
    asks = "ask" in meanings(words, "ASK") or has(said.marks, "YET", "UNASKED")
    once = "edit" in meanings(words, "OMIT") and not (said.standing or quantifies(words))
    if asks or once or has(words, *_CONDITIONS) or not has(words, *(REJECTIONS - {"WITHOUT"})):
        return []
    topic = stance.topic(said)
    places = [word for word in topic if word not in words] if is_about_a_text(topic) else []
    places += [word for word in said.words if "EVERYWHERE" in word]
    return forbidden_content(said, [*without(words, ("DONT",)), *places], facts)


# What the clause leaves to those before it


def _preamble(said: Utterance) -> list[Word]:
    """A condition or a label that the clause completes: "if ..., then", "word limit:"."""
    before = said.previous
    if before is None or said.opens_sentence:
        return list(said.lead) if is_about_a_text(said.lead) and not has(said.lead, *REJECTIONS) else []
    core, joint = before.core, said.clause.joint
    if len(core) == 1 and "BRAND" in core[0] and joint is not None and joint.among(("AND", "OR")):
        return [*core, joint]
    short = len(core) <= _LONGEST_LABEL and not has(core, "FORMAT", *REJECTIONS, *COUNTS)
    labels = short and stance.introduces(before) and (has(core, "REPLY", "UNIT") or is_about_a_text(core))
    places = has(core[:1], "POSITION") and not core[0].commands and has(core[-1:], "REPLY")
    return [*core, implied("THEN")] if labels or places or has(core[:1], "IF") else []


def _with_markers(said: Utterance) -> list[Word]:
    words = [replace(w, senses={"FORMAT": _SIGNS[w.text]}) if w.text in _SIGNS else w for w in said.core]
    for match in _MARKER.finditer(said.sentence.text):
        start, end = said.sentence.start + match.start(), said.sentence.start + match.end()
        inside = [word for word in words if word.text and start < word.end and word.start < end]
        if inside and not has(inside, "QUOTE", "HTTP", "SQL"):
            marker = Word(match[0], start, end, {"QUOTE": match[0]})
            words = [marker if word is inside[0] else word for word in words if word not in inside[1:]]
    return words


def _with_edge(words: list[Word]) -> list[Word]:
    """ "After each answer, say X" names the end of a reply."""
    dictates = has(words[-1:], *VERBATIM) and has(words[-2:-1], "UTTER", "INCLUDE", "WORDING")
    if dictates and words[0].among(_EDGES) and has(words[:-2], "REPLY"):
        edge = next(_EDGES[name] for name in _EDGES if name in words[0])
        return [implied("POSITION", edge), *words[1:], implied("REPLY", "every")]
    return words


def _with_referents(said: Utterance, words: list[Word]) -> list[Word]:
    """ "*They* must be short" after "your replies ...", and "start with *it*" after a quotation."""
    before = said.previous.core if said.previous else []
    meant = _referent(said, before, words) if before and (said.standing or has(words, *SUBJECTS)) else None
    if meant is None:
        return words
    pronouns = [word for word in words if points([word]) and "DEFINITE" not in word]
    pointer = pronouns[-1] if pronouns else first(words[-1:], "EVERY")
    if pointer is None and "REPLY" in meant and said.standing and not said.opens_sentence:
        return [*words, meant]
    return [meant if word is pointer else word for word in words]


def _referent(said: Utterance, before: Words, words: Words) -> Word | None:
    formats = [word for word in before if "FORMAT" in word]
    if has(words, "POSITION") and not has(words, *VERBATIM, "FORMAT"):
        quoted = [word for word in before if word.among(VERBATIM)]
        return quoted[0] if len(quoted) == 1 and not has(without(before, ("NAMING",)), "POSITION") else None
    if len(formats) == 1 and has(before[:1], "I") and not has([*before, *words], *REJECTIONS):
        adopts = said.standing and words[0].commands and _is_bare(words)
        return formats[0] if adopts and "ambiguous" not in meaning_of(formats[0]) else None
    ours = has(before, "YOUR", "WISH") or (has(before[:1], "REPLY") and said.score.rule > said.score.spec)
    about_replies = (
        ours and quantifies(before) and not has(before, "FORMAT", "PROGRAM_PART") and has(words, *SUBJECTS)
    )
    return implied("REPLY", "every") if about_replies else None


def _pointed_at(said: Utterance, words: Words) -> list[Word]:
    """What "never use them", "stay below that" or a bare "please don't" is about."""
    if has(words[:-1], "BOUND") and points(words) and _is_bare(words) and said.previous:
        return [word for word in said.previous.core if word.among(("NUMBER", "UNIT"))]
    if not (has(words, *REJECTIONS) and _is_bare(words)):
        return []
    if not (
        has(words, "PRONOUN", "NUMBER") or has(words[-1:], "ANY", "NO") or has(words[:1], "NONE")
    ) and without(words, GLUE | REJECTIONS):
        return []
    for other in list(said.earlier())[:2]:
        formats = [word for word in other.core if "FORMAT" in word and not is_particular(other.core)]
        describes = has(other.core, *REJECTIONS, "KEEPS", "YOU") or has(other.core[:1], "FORMAT", "PRONOUN")
        requested = other.frame["deed"] and not describes
        if formats and (is_addressed(words) or not requested):
            return formats
    return []


def _is_bare(words: Words) -> bool:
    """Whether the words name nothing, and no deed but writing."""
    return all(word.among(PLAIN_WORDS) for word in words) and not has(words, "WORDING", *SUBJECTS)


def _lead_in(said: Utterance) -> Word | None:
    """A word of the clause before, if this one only makes it exact: "Be brief. Two sentences at most"."""
    before = said.previous
    if before is None or before.questions or is_hearsay(before):
        return None
    same = set(meanings(before.core, "FORMAT")) & set(meanings(said.core, "FORMAT")) or (
        has(before.core, "LANGUAGE") and has(said.core, "LANGUAGE")
    )
    return before.words[0] if same or (stance.wants_brevity(before) and has(said.core, "UNIT")) else None


# Clauses that say nothing new


def _echoed(said: Utterance) -> Iterator[Utterance]:
    """The clauses that this one may repeat: the one before it, and those that that one only echoes."""
    for other in said.earlier():
        if not other.core:
            return
        yield other
        if not _is_echo(other):
            return


def _is_echo(said: Utterance) -> bool:
    return _explains(said) or _repeats(said)


def _explains(said: Utterance) -> bool:
    """ "..., I need the practice", "..., even if I write German", "..., that goes for all of them"."""
    joint, core = said.clause.joint, said.core
    if joint is None or has(core, "YOU", "MINE", "ASK") or has(core[:1], "DONT"):
        return False
    of_me = has(core[:1], "I") and not has(core, "VERB")
    insists = has(core, "APPLIES") and not has(core, "THING", "VERB", "FORMAT")
    return joint["JOINT"] == "because" or of_me or insists


def _repeats(said: Utterance) -> bool:
    """ "Not even one", "I never want to read that again", "nothing before or after it"."""
    rest = without(said.core, ("SURROUNDING", "BEFORE", "AFTER", "LANGUAGE"))
    deeds = [word for word in rest if "VERB" in word and word["INCLUDE"] not in ("plain", "speak")]
    bare = _is_bare(rest) and not without(deeds, ("MANNER", "SAY")) and not has(rest, "ASK", "ANYTHING")
    halts = "halt" in meanings(said.core, "STOP") and not stance.follows_complaint(said)
    return has(said.core[:2], *REJECTIONS) and bare and not halts


def _can_echo(said: Utterance, policies: Sequence[Policy]) -> bool:
    """ "No preamble" repeats only a shape, and "never English" only another language."""
    kinds = set(map(type, policies))
    if has(said.core, "SURROUNDING"):
        return ReplyShape in kinds
    return ReplyLanguage in kinds or not has(said.core, "LANGUAGE")


def _follows_from(later: Sequence[Policy], earlier: Sequence[Policy]) -> bool:
    """ "Prose only, no bullets" is one rule."""
    shapes = [FORMATS[one.shape] for one in earlier if isinstance(one, ReplyShape)]
    shapes += [FORMATS["plain"]] * (ReplyFeature(feature="markdown") in earlier)
    excluded = {feature for shape in shapes for feature in shape.get("excludes", ())}
    return all(isinstance(one, ReplyFeature) and not one.wanted and one.feature in excluded for one in later)
