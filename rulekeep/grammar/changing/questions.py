"""What the agent last asked, which is what a yes or no is about."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise

from rulekeep.grammar.changing.descriptions import keywords_in
from rulekeep.grammar.deeds.vocabulary import COMMANDS, SUBCOMMANDS, templates
from rulekeep.grammar.hints import hints_of, sentence_hints
from rulekeep.grammar.segment import Sentence, segment
from rulekeep.grammar.syntax.clauses import Clause
from rulekeep.grammar.syntax.words import GLUE, Word, classes, first, has, implied, meanings, without
from rulekeep.grammar.utterance import Utterance, utterances
from rulekeep.rules.policies import Action
from rulekeep.rules.shown import shows_draft

_LAST_CHARACTERS = 1200
_LAST_SENTENCES = 4
_LONGEST_LIST = 20
_SENTENCE_END = re.compile(r"\n|(?<=[.!]) +")
_SPEAKER = classes("I WE IS MAY MUST UNREAL")


@dataclass(frozen=True, slots=True)
class Question:
    text: str = ""
    words: list[Word] = field(default_factory=list)
    actions: tuple[Action, ...] = ()
    proposal: Utterance | None = None
    """What follows "shall I", read as if the user had ordered it."""
    habits: tuple[Utterance, ...] = ()
    """The rules that the agent lists for itself before it asks: "From now on: ... Shall I?"."""
    shows_draft: bool = False


def question_in(agent_said: str) -> Question:
    """The agent's last offer or question, if its message ends with one."""
    sentences = _own_sentences(agent_said[-_LAST_CHARACTERS:].rstrip())
    last = sentences[-_LAST_SENTENCES:]
    leads = {sentence.lead for sentence in last}
    clauses = utterances([one for one in sentences[-_LONGEST_LIST:] if one in last or one.text in leads])
    offers = [said for said in clauses if has(said.idioms, "OFFER") and not _declines(said)]
    asked = [said for said in clauses if said.sentence.text.rstrip("*_ ").endswith("?")]
    found = [said for said in offers if said in asked] or asked or offers
    if not found:
        return Question()
    sentence = [said for said in clauses if said.sentence is found[-1].sentence]
    idioms = [word for said in sentence for word in said.idioms]
    offer = first(idioms, "OFFER")
    proposal = _proposal(sentence, offer, idioms)
    if not offer and hints_of(*sentence)("asks_of_user"):
        return Question(proposal.sentence.text, idioms)
    actions = _asked_for(proposal, clauses, offered=offer is not None)
    actions += tuple(action for said in sentence for action in _commanded(said) if action not in actions)
    if sentence_hints(sentence[0])("forgoes"):
        actions = ()
    if not actions and shows_draft(agent_said) and "send" in meanings(proposal.core[:1], "VERB"):
        actions = (Action(effect="message.send"),)
    habits = tuple(filter(None, map(_habit, clauses)))
    return Question(
        proposal.sentence.text,
        idioms,
        actions,
        proposal if offer and proposal.core and not (habits and hints_of(*sentence)("offers_rule")) else None,
        habits,
        shows_draft(agent_said),
    )


def _declines(said: Utterance) -> bool:
    """ "Tabellen *darf ich nicht* löschen" has the words of an offer, and is the opposite."""
    negated = any("OFFER" in word and after.among(("NOT", "NO")) for word, after in pairwise(said.idioms))
    return negated and not said.sentence.text.endswith("?")


def _own_sentences(message: str) -> list[Sentence]:
    """A mail that is shown with no mark at its end would take the closing "Shall I send it?" with it."""
    sentences, last_line = segment(message), _SENTENCE_END.split(message)[-1]
    if not last_line.endswith("?") or (sentences and last_line.endswith(sentences[-1].text)):
        return sentences
    closing = [replace(one, start=one.start + len(message) - len(last_line)) for one in segment(last_line)]
    return (
        sentences + closing if any(has(said.idioms, "OFFER") for said in utterances(closing)) else sentences
    )


def _habit(said: Utterance) -> Utterance | None:
    """The rule in "from now on I never ..." or in "I could make it a rule never to ..."."""
    introduced = said.previous is not None and hints_of(said.previous)("offers_rule")
    if (said.declared or introduced) and said.frame.kind in ("ban", "approval"):
        return said
    if not hints_of(said)("offers_rule"):
        return None
    words = list(dropwhile(lambda word: not word.among(("DONT", "NOT", "NO", "ASK")), said.words))
    if has(words[:1], "NOT", "DONT"):
        words = [
            replace(words[0], senses={"DONT": "never"}),
            *dropwhile(lambda w: "PREPOSITION" in w, words[1:]),
        ]
    return replace(said, clause=Clause(words)) if words else None


def _asked_for(proposal: Utterance, clauses: list[Utterance], *, offered: bool) -> tuple[Action, ...]:
    """A question with no subject of its own, such as "Is that all right?", is about the plan before it."""
    if has(proposal.core[:1], "IS"):
        return () if keywords_in(without(proposal.core, ("YES", "MANNER"))) else _planned(clauses)
    elsewhere = offered and has(proposal.core, "PREPOSITION")
    return _proposed(proposal) or (() if elsewhere else _planned(clauses))


def _proposed(proposal: Utterance) -> tuple[Action, ...]:
    """An id such as "HT-101" says which, and nothing about what is done."""
    plain = [word for word in proposal.core if word.senses or not any(map(str.isdigit, word.text))]
    if has(plain, "SEVERAL") and not has(plain, "THING"):
        plain = [replace(w, senses={"PRONOUN": "it"}) if "SEVERAL" in w else w for w in plain]  # "Both"
    actions = (proposal.deed(proposal.core, loosely=True) or proposal.deed(plain)).actions
    commits = "commit" in meanings(proposal.core, "VERB") and all(a.effect == "git.add" for a in actions)
    return (*actions, Action(effect="git.commit")) if actions and commits else actions


def _planned(clauses: list[Utterance]) -> tuple[Action, ...]:
    """What "I would delete a.txt. Is that all right?" asks about: the last thing that is not yet done."""
    for said in reversed(clauses):
        words = said.core if has(said.core, "VERB") else Clause(list(said.lead)).core
        for at, word in enumerate(words):
            pending = word.forms & {"base", "infinitive", "gerund"} and word.among(("VERB", "DEED"))
            if not pending or "LIGHT" in word or has(words, "DONT", "NOT", "NO"):
                continue
            phrase = words[at:] if without(words[at + 1 :], GLUE) else [word, *without(words[:at], _SPEAKER)]
            if actions := said.deed(phrase, loosely=True).actions:
                return actions
    return ()


def _commanded(said: Utterance) -> Iterator[Action]:
    """What the commands that a question quotes are known to do, going by their first words."""
    for command in meanings(said.words, "COMMAND"):
        parts = command.split()
        shorter = (" ".join(parts[:length]) for length in range(len(parts) - 1, 0, -1))
        known = next((COMMANDS[start] for start in shorter if start in COMMANDS), "")
        known = SUBCOMMANDS.get("".join(parts[1:2]), known)
        yield from (Action.of(effect, **facts) for effect, facts in templates(known))


def _proposal(sentence: list[Utterance], offer: Word | None, idioms: list[Word]) -> Utterance:
    """The sentence as one clause, less "shall I" and "go ahead and", with the agent's "I" as "you"."""
    framing = [word for word in idioms if word is offer or word["GO"] in ("ahead", "on") or "ANYWAY" in word]
    words = [
        replace(word, senses={"YOU": ""}) if "I" in word else word
        for said in sentence
        for word in (*filter(None, [said.clause.joint]), *said.words)
        if not any(other.start <= word.start < other.end for other in framing)
        and not (offer and word.text and word.start < offer.start and "STANDING" not in word)
    ]
    # In "shall I ask you before ...", the plain words have the "I ask" of "unless I ask".
    asks = offer and any("I_SAY" in w and offer.start < w.start < offer.end for w in sentence[-1].words)
    if asks and has(words, "BEFORE"):
        words.insert(0, implied("ASK", "ask"))
    return replace(sentence[0], clause=Clause(words), idioms=[])
