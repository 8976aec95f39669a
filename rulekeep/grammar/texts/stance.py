"""Whether words about a format are an order, to the agent, for more than one answer."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from rulekeep.grammar.scorer import REMINDER
from rulekeep.grammar.syntax.words import Word, Words, classes, has, meanings
from rulekeep.grammar.texts.content import is_about_a_text
from rulekeep.grammar.texts.formats import (
    format_policies,
    is_addressed,
    is_general,
    is_particular,
    meaning_of,
    quantifies,
)
from rulekeep.grammar.texts.wording import REJECTIONS, VERDICTS, points
from rulekeep.grammar.utterance import Utterance

_SURELY, _LIKELY = 0.85, 0.5
_DEMANDS = REJECTIONS | classes("MUST ONLY BOUND AT_MOST WISH KINDLY NEEDS")
_FEW_WORDS = 4
_SMILEYS = (":)", ":-)", ":(", ":D", ":P")


def directs(said: Utterance, words: Words) -> bool:
    """Whether the clause is an order, a wish or a complaint, and not a permission or a report."""
    opener = words[0]
    if _permits(said, words) or _is_aside(said, words) or _tells_of_me(words):
        return False
    if "I" in opener:
        return has(words[:_FEW_WORDS], "WISH", "DISLIKE") or (has(words, "WISH") and has(words, *REJECTIONS))
    if opener["DONT"] == "finite" or "ADMISSION" in opener:
        return "DISLIKE" in opener
    if "CODE" in opener and said.standing:
        return has(words, *REJECTIONS) and said.score.rule >= REMINDER
    if "KEEPS" in opener:
        return complains(said) or _is_agreed(said)
    if _has_statement_form(words):
        binds = has(words, "MUST", "MAY", "AT_MOST", *VERDICTS) or "never" in meanings(words, "DONT")
        allots = (
            has(words, "ONLY") or "<=" in meanings(words, "BOUND") or "per" in meanings(words, "PREPOSITION")
        )
        own_language = said.standing and said.language in meanings(words, "LANGUAGE")
        defines = has(words, "POSITION", "ONLY") and quantifies(words) and said.score.rule >= _SURELY
        return binds or defines or _is_agreed(said) or ("YOU" in opener and (allots or own_language))
    return opener.commands or has(words, *_DEMANDS) or lasts(said, words) or is_general(words)


def complains(said: Utterance) -> bool:
    """ "You keep using emoji" forbids what it names."""
    core = said.core
    uses = has(core[:1], "KEEPS") and has(core, "INCLUDE") and not has(core, "BOUND", *REJECTIONS)
    return uses and not _is_agreed(said)


def follows_complaint(said: Utterance) -> bool:
    """After "emojis drive me crazy", a bare "stop" is about the emojis."""
    before = said.previous
    if before is None or not has(before.core, "FORMAT") or is_particular(before.core):
        return False
    lasting = any(meaning_of(word) and "ambiguous" not in meaning_of(word) for word in before.core)
    return lasting and (has(before.core, "DISLIKE") or complains(before))


def is_for_a_program(said: Utterance, words: Words) -> bool:
    """ "It should answer in French", or "responses must be JSON" where an endpoint is the topic."""
    if has(words, "YOU", "ME", "YOUR") or said.declared:
        return False
    if points(words[:1]) and has(words[1:2], "MUST", "SAY", "INCLUDE", "DONT", "ONLY"):
        return not quantifies(words)
    ordered = words[0].commands or words[0].among(("DONT", "NO", "BOUND", "STOP"))
    if any(map(_describes_a_program, _requests_before(said))):
        return not (is_about_a_text(words) or (said.standing and ordered and is_addressed(words)))
    if any("finite" in w.forms and not w.among(("REPLY", "FORMAT", "THING", "KINDLY")) for w in words[:2]):
        return True
    ours = (ordered and said.opens_sentence) or quantifies(words) or is_about_a_text(words)
    return said.score.spec >= _SURELY and not ours


def is_for_another_text(said: Utterance) -> bool:
    """ "Commit messages: lowercase". In "I paste this into tickets, so ..." they are only the reason."""
    clauses = (other.core for other in _before_in_sentence(said) if not _blames_a_format(other))
    nearby = [w for core in clauses if not (has(core[:1], "I", "YOUR") or points(core[:1])) for w in core]
    if has(said.core, "LANGUAGE"):
        in_project = any("FILLER" in word and len(word.text.split()) > 2 for word in said.words)
        if in_project or "comments" in meanings(nearby, "FORMAT"):
            return True
    return is_about_a_text([*said.lead, *nearby])


def lasts(said: Utterance, words: Words) -> bool:
    """Whether the words, the scorer or the clause before say that this is for more than one answer."""
    if said.standing or said.score.rule >= REMINDER or quantifies(topic(said)):
        return True
    if points(words):
        return False
    pleads = has([*topic(said), *words], "KINDLY", "REPLY") or "plea" in meanings(said.words, "FILLER")
    replaces = has(words, "INSTEAD") and any("FORMAT" in word and "plural" in word.forms for word in words)
    if replaces or has(words[:1], "EVERY") or (pleads and has(words, "LANGUAGE")):
        return True
    if (before := said.previous) is None:
        return has(words, "BOUND", "AT_MOST", "WISH") and not has(words, "DETERMINER", "DISLIKE")
    bans_format = has(before.core, *REJECTIONS) and has(before.core, "FORMAT")
    goes_on = before.frame.kind == "ban" and not said.opens_sentence and has(words[:1], "OMIT")
    return bans_format or goes_on or is_general(before.core) or wants_brevity(before)


def is_for_one_answer(said: Utterance, words: Words) -> bool:
    """Beside "write me a post" or a question, a format with no word for "always" is for that one answer."""
    if points(words) and has(words, "DETERMINER") and not (is_addressed(words) or has(words, *REJECTIONS)):
        return True
    if said.standing or has(words[:1], "STOP") or quantifies(topic(said)):
        return False
    if quantifies(words):
        those = any("DETERMINER" in one and "REPLY" in other for one, other in pairwise(words))
        return (
            those
            and said.score.rule < REMINDER
            and words[0].commands
            and not has(words, "YOUR", "ANY", *REJECTIONS)
        )
    earlier = list(_requests_before(said))
    if has(words[:1], "IS") and has(words, "FORMAT"):
        return True
    if (introduces(said) and not has(words, "ONLY")) or any(map(_asks_for_text, earlier)):
        return not (has(words, "LANGUAGE") and has(words, "SAY"))
    return any(other.questions for other in earlier) and not has(words, "LANGUAGE", *REJECTIONS)


def wants_brevity(said: Utterance) -> bool:
    """ "Be brief", "keep your answers short", "you are too wordy"."""
    return has(said.words, "BREVITY") and (len(said.core) <= _FEW_WORDS or quantifies(said.core))


def introduces(said: Utterance) -> bool:
    follower = said.follower.lstrip()
    return follower.startswith(":") and not follower.startswith(_SMILEYS)


def topic(said: Utterance) -> list[Word]:
    """What introduces the clause: "commit messages:", "for all replies,"."""
    openers = [o for o in _before_in_sentence(said) if introduces(o) or has(o.core[:1], "IF", "PREPOSITION")]
    return [*said.lead, *(word for other in openers for word in other.core)]


def _blames_a_format(said: Utterance) -> bool:
    """ "Emojis show up as boxes in my terminal" is a reason."""
    return has(said.core[:1], "FORMAT") and has(said.core, "MY") and not introduces(said)


def _permits(said: Utterance, words: Words) -> bool:
    freely = has(words, "MAY", "ALLOWED") and not has(words, "ONLY", "BOUND", *REJECTIONS)
    everyday = any("ambiguous" in meaning_of(word) for word in words) and not is_addressed(words)
    return (
        freely
        or (has(words, "MAY") and has(words, "OMIT") and everyday and not has(words, "DEFINITE"))
        or has(said.words, "ONCE")
        or has(words, "NEEDNT")
        or ("yet" in meanings(said.marks, "YET") and not has(words, "BOUND"))
    )


def _is_aside(said: Utterance, words: Words) -> bool:
    """A supposition, a reason, or an edit of one text: "take the dashes out of this text"."""
    supposes = has(said.idioms[:2], "UNREAL") and not has(words, "WISH", "DISLIKE", "KINDLY")
    supposes = supposes and not has(words[:1], "DONT", "POSITION")
    reason = said.clause.joint is not None and said.clause.joint["JOINT"] == "because"
    one_text = has(words, "WORDING", "PRONOUN") and has(words, "DEFINITE") and not quantifies(words)
    return supposes or reason or (one_text and said.score.task >= _SURELY)


def _tells_of_me(words: Words) -> bool:
    """ "Mein Terminal zeigt sie nicht an", "damit kann ich nichts anfangen"."""
    mine = "MY" in words[0] and any("finite" in word.forms and "INCLUDE" in word for word in words[2:3])
    unable = any("CAN" in one and "I" in other for one, other in pairwise(words))
    return (mine or unable) and not has(words, "DISLIKE", "OMIT", "PRIVATE")


def _has_statement_form(words: Words) -> bool:
    """ "Your answers are over 500 words" and "you used a table" may only say how things are."""
    opener = words[0]
    if opener.commands or opener.among(("DONT", "STOP", "IF", "WISH", "KINDLY")):
        return False
    return has(words[1 : 1 + _FEW_WORDS], "TOLD") or ("YOU" in opener and opener.text.isalpha())


def _is_agreed(said: Utterance) -> bool:
    """ "I may write German, but you always answer in English" is an order and no complaint."""
    after_me = any(has(other.core[:2], "I") for other in _before_in_sentence(said))
    return said.declared or (after_me and has(said.core[:1], "KEEPS", "YOU") and has(said.core, "SAY"))


def _before_in_sentence(said: Utterance) -> Iterator[Utterance]:
    return (other for other in said.earlier() if other.sentence is said.sentence)


def _requests_before(said: Utterance) -> Iterator[Utterance]:
    """The clauses before this one that are no rules about replies themselves."""
    return (o for o in said.earlier() if o.core and not (o.standing or is_general(o.core)))


def _describes_a_program(said: Utterance) -> bool:
    names_one = has(said.core, "PROGRAM_PART") and not has(said.core, "YOU", "YOUR", "I", "MY")
    return names_one and said.score.spec + said.score.task >= _LIKELY


def _asks_for_text(said: Utterance) -> bool:
    """ "Draft a tweet", "can you summarise this"."""
    core = said.core
    verbs = [*core[:2], *[word for word in core if word.commands][:1]]
    asks = has(verbs, "COMPOSE") and len(core) > 1 and not has(core[:1], "I", "YOU", *REJECTIONS)
    describes = has(core[1:2], "FOLLOWING") or (has(core[:1], "FORMAT") and not core[0].commands)
    return asks and not describes and not format_policies(core, standing=False)
