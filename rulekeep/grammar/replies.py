"""Whether a clause sets a lasting rule for the agent's own texts, and not for one answer or for a program."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rulekeep.grammar.content import forbidden_content, is_about_a_text, required_content
from rulekeep.grammar.formats import (
    FORMATS,
    format_policies,
    is_addressed,
    is_general,
    is_particular,
    quantifies,
)
from rulekeep.grammar.gates import Statement
from rulekeep.grammar.scorer import REMINDER
from rulekeep.grammar.tongues import requested_language
from rulekeep.grammar.utterance import Utterance
from rulekeep.grammar.wording import (
    COUNTS,
    NEGATIONS,
    PLAIN_WORDS,
    SUBJECTS,
    VERBATIM,
    VERDICTS,
    gist,
    points,
)
from rulekeep.grammar.words import GLUE, Word, Words, classes, has, implied, meanings, without
from rulekeep.rules.policies import ContentDeny, Policy, ReplyFeature, ReplyLanguage, ReplyShape

_SURELY = 0.85
_LIKELY = 0.5
_REJECTS = NEGATIONS | VERDICTS
_DEMANDS = _REJECTS | classes("MUST ONLY BOUND AT_MOST WISH KINDLY NEEDS")
_TEXT_WORDS = SUBJECTS | VERBATIM | _REJECTS | classes("ONLY NUMBER POSITION INCLUDE")
_LONGEST_LABEL = 4
_MARKER = re.compile(
    r"<+/?\w[\w -]{0,30}>+ | \[+\w[\w -]{0,30}\]+ | ([-=*#]{2,})[ ]?[A-Z]{2,20}[ ]?\1 | \b(?i:tl;dr)\b:? | \b[A-Z]{2,10}-(?:\d+|X{2,})\b:?",
    re.VERBOSE,
)
"""What is meant verbatim though it stands in no quotes: <<END>>, [done], TL;DR, OPS-12."""


def text_rule(said: Utterance, facts: Mapping[str, str]) -> Statement:
    """The formats that a clause demands, and the texts that replies, commits or files must hold or lack.

    A clause that only explains or repeats the rule before it states that rule, and so becomes a part of it.
    """
    if language := requested_language(said.sentence.text):
        return Statement([ReplyLanguage(language=language)])
    stated = _stated(said, facts)
    before = next((rule for other in _echoed(said) if (rule := _stated(other, facts))), Statement())
    if stated and before:
        return before if _follows_from(stated.policies, before.policies) else stated
    if stated:
        return replace(stated, antecedent=stated.antecedent or _lead_in(said))
    shaped = any(isinstance(policy, ReplyShape) for policy in before.policies)
    return before if _is_echo(said) and (shaped or not has(said.core, "SURROUNDING")) else Statement()


def _lead_in(said: Utterance) -> Word | None:
    """A word of the clause before, if this one only makes that one exact: "Be brief. Two sentences at most"."""
    before = said.previous
    if before is None or before.questions:
        return None
    same = set(meanings(before.core, "FORMAT")) & set(meanings(said.core, "FORMAT"))
    return before.words[0] if same or (_wants_brevity(before) and has(said.core, "UNIT")) else None


def _stated(said: Utterance, facts: Mapping[str, str]) -> Statement:
    words = gist([*_preamble(said), *_with_markers(said)])
    if not has(words, *_TEXT_WORDS) or not (own := gist(said.core)):
        return Statement()
    named = _pointed_at(said, words)
    if not _directs(said, own) or _is_for_a_program(said, own):
        return Statement()
    if has(words[:1], "KEEPS") and not _follows_contrast(said):
        words = [implied("DONT"), implied("ME"), *words]
    waivable = has(words[-2:-1], "UNLESS") and has(words[-1:], "I_SAY")
    if found := _formats(said, [*(words[:-2] if waivable else words), *named]):
        # No check can tell that the user asked for a table. Hardly anyone asks for a dash.
        sure = not waivable or all(isinstance(policy, ContentDeny) for policy in found)
        return Statement(found, sure, antecedent=named[0] if named else None)
    return Statement(_contents(said, [*words, *named], facts), antecedent=_antecedent(said, named))


def _antecedent(said: Utterance, named: Words) -> Word | None:
    if named:
        return named[0]
    pointing = points(said.core) and not has(said.core, "QUOTE", "PRIVATE", "FORMAT", "SECRET")
    return said.previous.words[0] if pointing and said.previous else None


def _formats(said: Utterance, words: Words) -> list[Policy]:
    if not is_addressed(words) and _is_about_another_text(said):
        return []
    found = format_policies(words, standing=_lasts(said, words))
    if said.standing or quantifies(words) or quantifies(_topic(said)):
        return found
    # After "write me a post" or a question, a format with no word for "always" is for that one answer.
    if any(map(_asks_for_text, _before(said))) or said.follower.lstrip().startswith(":"):
        return [one for one in found if isinstance(one, ReplyLanguage) and has(words, "SAY")]
    if any(other.questions for other in _before(said)) and not has(words, *_REJECTS):
        return [one for one in found if isinstance(one, ReplyLanguage)]
    return found


def _is_about_another_text(said: Utterance) -> bool:
    """ "Commit messages: one line, lowercase". In "I paste this into tickets, so ..." they are only the reason."""
    clauses = [other.core for other in said.earlier() if other.sentence is said.sentence]
    nearby = [
        word for core in clauses if not (has(core[:1], "I", "YOUR") or points(core[:1])) for word in core
    ]
    if has(said.core, "LANGUAGE"):
        located = any("FILLER" in word and len(word.text.split()) > 2 for word in said.words)
        if located or "comments" in meanings(nearby, "FORMAT"):
            return True
    return is_about_a_text([*said.lead, *nearby])


def _contents(said: Utterance, words: Words, facts: Mapping[str, str]) -> list[Policy]:
    if not has(words, *_REJECTS):
        return required_content(words) if _lasts(said, words) or has(words, "EVERY", "MUST") else []
    conditional = has(words, "UNLESS", "UNTIL", "CONSENT", "I_SAY", "EXCEPT", "BEFORE") or "ask" in meanings(
        words, "ASK"
    )
    once = "edit" in meanings(words, "OMIT") and not (said.standing or quantifies(words))
    if conditional or once or has(said.marks, "YET", "UNASKED") or not any(map(_is_negation, words)):
        return []
    everywhere = [word for word in said.words if "EVERYWHERE" in word]
    topic = [word for word in _topic(said) if word not in words] if is_about_a_text(_topic(said)) else []
    return forbidden_content(said, [*topic, *without(words, ("DONT",)), *everywhere], facts)


def _is_negation(word: Word) -> bool:
    return word.among(_REJECTS) and "WITHOUT" not in word


def _preamble(said: Utterance) -> list[Word]:
    """A condition or a label that the clause completes: "if ..., then", "word limit:"."""
    before = said.previous
    if before is None or said.opens_sentence:
        return list(said.lead) if is_about_a_text(said.lead) and not has(said.lead, *_REJECTS) else []
    labels = before.follower.lstrip().startswith(":") and len(before.core) <= _LONGEST_LABEL
    names = has(before.core, "REPLY", "UNIT") or is_about_a_text(before.core)
    if has(before.core[:1], "IF") or (
        labels and names and not has(before.core, "FORMAT", *_REJECTS, *COUNTS)
    ):
        return [*before.core, implied("THEN")]
    return []


def _with_markers(said: Utterance) -> list[Word]:
    words = said.core
    for match in _MARKER.finditer(said.sentence.text):
        start, end = said.sentence.start + match.start(), said.sentence.start + match.end()
        inside = [word for word in words if word.text and start < word.end and word.start < end]
        if inside and not has(inside, "QUOTE"):
            marker = Word(match[0], start, end, {"QUOTE": match[0]})
            words = [marker if word is inside[0] else word for word in words if word not in inside[1:]]
    return words


def _pointed_at(said: Utterance, words: Words) -> list[Word]:
    """The format that "never use them", "don't put one in a reply" or a bare "please don't" rejects."""
    if not has(words, *_REJECTS) or has(words, *SUBJECTS, *VERBATIM) or not _is_bare(words):
        return []
    if not has(words, "PRONOUN", "NUMBER") and without(words, GLUE | _REJECTS):
        return []
    for other in list(said.earlier())[:2]:
        formats = [word for word in other.core if "FORMAT" in word and not is_particular(other.core)]
        rejected = has(other.core, *_REJECTS, "KEEPS", "YOU") or not other.frame["deed"]
        if formats and (rejected or is_addressed(words)):
            return formats
    return []


def _is_bare(words: Words) -> bool:
    """Whether the words name nothing, and no deed but writing."""
    return all(word.among(PLAIN_WORDS) for word in words) and not has(words, "WORDING")


def _directs(said: Utterance, words: Words) -> bool:
    """Whether the clause is an order, a wish or a complaint, and not a permission or a report."""
    if (
        has(said.words, "ONCE")
        or has(words, "NEEDNT")
        or (has(said.idioms[:2], "UNREAL") and not has(words, "WISH", "DISLIKE", "KINDLY"))
    ):
        return False
    if has(words, "MAY", "ALLOWED") and not has(words, "ONLY", "BOUND", *_REJECTS):
        return False
    opener, joint = words[0], said.clause.joint
    if (joint is not None and joint["JOINT"] == "because") or (
        said.score.task >= _SURELY and _is_edit(words)
    ):
        return False
    if "I" in opener:
        return has(words[:4], "WISH", "DISLIKE") or (has(words, "WISH") and has(words, *_REJECTS))
    if opener["DONT"] == "finite" or "ADMISSION" in opener:
        return "DISLIKE" in opener
    if "KEEPS" in opener:
        return _follows_contrast(said) or (has(words, "INCLUDE") and not has(words, *_REJECTS, "UNIT"))
    if _reports(words):
        ordered = has(words, "MUST", "MAY", "AT_MOST", *VERDICTS) or "never" in meanings(words, "DONT")
        return ordered or _follows_contrast(said) or ("YOU" in opener and has(words, "ONLY"))
    return opener.commands or has(words, *_DEMANDS) or _lasts(said, words) or quantifies(words)


def _is_edit(words: Words) -> bool:
    """ "Take the dashes out of this text"."""
    return has(words, "WORDING", "PRONOUN") and has(words, "DEFINITE") and not quantifies(words)


def _reports(words: Words) -> bool:
    """ "Your answers are over 500 words" and "you used a table" say how things are."""
    opener = words[0]
    if opener.commands or opener.among(("DONT", "STOP", "IF", "WISH", "KINDLY")):
        return False
    return has(words[1:5], "TOLD") or ("YOU" in opener and " " not in opener.text and "'" not in opener.text)


def _follows_contrast(said: Utterance) -> bool:
    """ "I may write German, but you always answer in English" is an order and no complaint."""
    joint = said.clause.joint
    after_me = joint is not None and any(
        has(other.core[:1], "I") for other in said.earlier() if other.sentence is said.sentence
    )
    return said.declared or (after_me and has(said.core[:1], "KEEPS", "YOU") and has(said.core, "SAY"))


def _is_for_a_program(said: Utterance, words: Words) -> bool:
    """ "It should answer in French", or "responses must be JSON" where an endpoint is the topic."""
    if has(words, "YOU", "ME", "YOUR") or said.declared:
        return False
    if "PRONOUN" in words[0] and has(words[1:2], "MUST", "SAY", "INCLUDE", "DONT", "ONLY"):
        return True
    finite = any(
        "finite" in word.forms and not word.among(("REPLY", "FORMAT", "THING", "KINDLY"))
        for word in words[:2]
    )
    builds = any(
        has(other.core, "PROGRAM_PART") and not has(other.core, "YOU", "YOUR", "I") for other in _before(said)
    )
    ordered = words[0].commands or words[0].among(("DONT", "NO", "BOUND", "STOP"))
    if builds and any(other.score.spec + other.score.task >= _LIKELY for other in _before(said)):
        return not (said.standing and ordered and is_addressed(words)) and not is_about_a_text(words)
    return finite or (
        said.score.spec >= _SURELY
        and not ((ordered and said.opens_sentence) or quantifies(words) or is_about_a_text(words))
    )


def _lasts(said: Utterance, words: Words) -> bool:
    """Whether the words, the scorer or the clause before say that this is for more than one answer."""
    if said.standing or said.score.rule >= REMINDER or quantifies(_topic(said)):
        return True
    if points(words):
        return False
    if has(words, "LANGUAGE") and (
        has([*_topic(said), *words], "KINDLY", "REPLY") or "plea" in meanings(said.words, "FILLER")
    ):
        return True
    if has(words, "INSTEAD") and any("FORMAT" in word and "plural" in word.forms for word in words):
        return True
    if said.previous is None:
        return has(words, "BOUND", "AT_MOST", "WISH") and not has(words, "DETERMINER")
    before = said.previous
    return (
        is_general(before.core)
        or _wants_brevity(before)
        or (has(before.core, *_REJECTS) and has(before.core, "FORMAT"))
    )


def _wants_brevity(said: Utterance) -> bool:
    """ "Be brief", "keep your answers short", "you are too wordy"."""
    return has(said.words, "BREVITY") and (len(said.core) <= _LONGEST_LABEL or quantifies(said.core))


def _before(said: Utterance) -> Iterator[Utterance]:
    """The clauses before this one that are no rules about replies themselves."""
    return (
        other for other in said.earlier() if other.core and not (other.standing or is_general(other.core))
    )


def _topic(said: Utterance) -> list[Word]:
    """What introduces the clause: "commit messages:", "for all replies:"."""
    own = [other for other in said.earlier() if other.sentence is said.sentence]
    headings = [o for o in own if o.follower.lstrip().startswith(":") or has(o.core[:1], "IF", "PREPOSITION")]
    return [*said.lead, *(word for other in headings for word in other.core)]


def _asks_for_text(said: Utterance) -> bool:
    """ "Draft a tweet", "can you summarise this"."""
    asks = has([word for word in said.core if word.commands][:1], "COMPOSE") or has(said.core[:2], "COMPOSE")
    return (
        asks
        and len(said.core) > 1
        and not has(said.core[:1], "I", "YOU", *_REJECTS)
        and not format_policies(said.core, standing=False)
    )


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
    """ "..., I need the practice", "..., even if I write German"."""
    joint, core = said.clause.joint, said.core
    if joint is None or has(core, "YOU", "MINE"):
        return False
    return (
        joint["JOINT"] == "because"
        or (has(core, "APPLIES") and not has(core, "THING", "VERB", "FORMAT"))
        or (has(core[:1], "I") and not has(core, "VERB", "ASK"))
    )


def _repeats(said: Utterance) -> bool:
    """ "Not even one", "I never want to read that again", "nothing before or after it"."""
    rest = without(said.core, ("SURROUNDING", "BEFORE", "AFTER"))
    deeds = [word for word in rest if "VERB" in word and not word.among(("INCLUDE", "MANNER", "SAY"))]
    bare = _is_bare(rest) and not deeds and not has(rest, *SUBJECTS, *VERBATIM, "ASK")
    return has(said.core[:2], *_REJECTS) and bare and "halt" not in meanings(said.core, "STOP")


def _follows_from(later: Sequence[Policy], earlier: Sequence[Policy]) -> bool:
    """ "Prose only, no bullets" is one rule."""
    shapes = [FORMATS[one.shape] for one in earlier if isinstance(one, ReplyShape)]
    excluded = {feature for shape in shapes for feature in shape.get("excludes", ())}
    return all(isinstance(one, ReplyFeature) and not one.wanted and one.feature in excluded for one in later)
