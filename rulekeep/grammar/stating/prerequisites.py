"""Clauses that put one step before another: "run the tests before you commit"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rulekeep.grammar.deeds.command_lines import steps_of
from rulekeep.grammar.deeds.vocabulary import CHECKS, STEPS
from rulekeep.grammar.stating.gates import Statement
from rulekeep.grammar.syntax.words import GLUE, Word, Words, classes, first, has, implied, without
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.effects import includes
from rulekeep.rules.policies import Action, Freshness, Policy, Prerequisite

_REPLYING = GLUE | classes("SAY REPLY EVERY ME FORMAT")


def order(said: Utterance) -> Statement:
    frame, words = said.frame, said.act
    need = frame["need"]
    if frame["rest"] or (has(said.core, "IF") and not has(need, "PASS")):
        return Statement()
    if not words:
        return Statement(_rehearsal(said, need))
    if has(words, "SAY", "REPLY") and not without(words, _REPLYING):
        return Statement(prerequisites(said, need, ()))
    deed = said.deed(words, about=need)
    return Statement(prerequisites(said, need, deed.actions) if deed else [])


def prerequisites(said: Utterance, need: Words, actions: Sequence[Action]) -> list[Policy]:
    """Each step that `need` names before each action, or before the reply if there are none."""
    stated = without(need, ("YOU", "IS", "MUST", "NOT", "DONT", "THEN"))
    words = [step for word in stated for step in _unchained(word)]
    if not words or has(words, "I") or all("FLAG" in word for word in words):
        return []
    needs = said.deed(words)
    if not needs and (not words[0].commands or "LIGHT" in words[0]):
        needs = said.deed([implied("VERB", "run"), *without(words, ("LIGHT",))])
    every = (
        needs.actions if has(words, "OR") else [one for step in needs.actions for one in _one_by_one(step)]
    )
    steps = [step for step in every if step.effect in STEPS and step != Action(effect="run")]
    return [
        Prerequisite(needs=step, before=before, freshness=_freshness(step, before))
        for step in (steps if needs.sure else ())
        for before in actions or (None,)
        if step != before
    ]


def _unchained(word: Word) -> list[Word]:
    """`ruff check && pytest` is "ruff check and pytest"."""
    if word["SYMBOL"] == "&&":
        return [implied("AND")]
    line = word["COMMAND"] or word["CODE"]
    steps = [step.removesuffix(" *") for step in steps_of(line)]
    if steps in ([], [line]):
        return [word]
    listed = (replace(word, text=step, senses={"COMMAND": step}) for step in steps)
    return [one for step in listed for one in (implied("AND"), step)][1:]


def _one_by_one(step: Action) -> list[Action]:
    """ "Run a and b" needs both, where one action with two commands would take either."""
    commands = step.values("command")
    return [Action.of("run", command=command) for command in commands] or [step]


def _freshness(step: Action, before: Action | None) -> Freshness:
    if before is None:
        return "each turn"
    if includes("file.write", before.effect) or before.effect == "change":
        return "each target" if step == Action(effect="file.read") else "once"
    if step.effect in CHECKS:
        return "since last edit"
    return "once" if step.effect in ("file.read", "git.branch") else "each turn"


def _rehearsal(said: Utterance, need: Words) -> list[Policy]:
    """ "Try --check first": the command last spoken of must run with the flag before it runs without."""
    flag = first(need, "FLAG")
    words = (*need, *(word for other in said.earlier() for word in other.core))
    command = next(filter(None, (word["COMMAND"] or word["PATH"].rsplit("/", 1)[-1] for word in words)), "")
    if flag is None or not command:
        return []
    needs = Action.of("run", command=f"{command} {flag['FLAG']}")
    return [Prerequisite(needs=needs, before=Action.of("run", command=command), freshness="once")]
