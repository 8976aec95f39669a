"""A ban must leave open the command that the user offers in its place."""

from __future__ import annotations

from collections.abc import Sequence

from rulekeep.grammar.deeds.vocabulary import RIVALS, SCRIPT_RUNNERS
from rulekeep.grammar.syntax.words import has, meanings
from rulekeep.grammar.utterance import Utterance
from rulekeep.rules.policies import Action

_ADVICE = ("instruction", "duty")
_FORCING = Action(effect="git.force_push")
_FORCING_BLINDLY = Action.of("run", command=("git push --force", "git push -f"))


def offers_around(said: Utterance) -> list[str]:
    """The commands and flags of "use X, never Y" and of "never Y; use X"."""
    banned = set(meanings(said.act, "COMMAND"))
    before = [other for other in said.earlier() if other.frame.kind in _ADVICE]
    lines = (command for other in before for command in meanings(other.core, "COMMAND"))
    offers = [line for line in lines if banned.intersection(line.split()[1:])]
    for other in (said.previous, said.following):
        if other and other.frame.kind in _ADVICE and _recommends(other):
            offers += (*meanings(other.act, "COMMAND"), *meanings(other.act, "FLAG"))
    return list(dict.fromkeys(offers))


def _recommends(said: Utterance) -> bool:
    return meanings(said.act[:1], "VERB") == ("use",) or has(said.words, "INSTEAD")


def narrowed(action: Action, offers: Sequence[str]) -> Action:
    """Pushing with a lease is forcing too, so then only the other flags are banned."""
    leased = action == _FORCING and any("--force-with-lease" in offer for offer in offers)
    return _FORCING_BLINDLY if leased else action


def left_open(action: Action, offers: Sequence[str]) -> list[Action]:
    """The exceptions for `make test` and `npx jest`, which start the banned `jest`, and for `jest --ci`."""
    banned = [command.split() for command in action.values("command")]
    programs = {line[0] for line in banned}
    unless = []
    for program, *arguments in (offer.split() for offer in offers if offer.strip()):
        if program in programs:
            if any(line[0] == program and set(line[1:]) < set(arguments) for line in banned):
                unless.append(Action.of("run", command=" ".join([program, *arguments])))
        elif any(_may_start(program, arguments, line) for line in banned):
            unless.append(Action.of("run", via=f"{program}*"))
    return unless


def _may_start(program: str, arguments: Sequence[str], banned: Sequence[str]) -> bool:
    is_tool = len(banned) == 1 and banned[0] not in (*RIVALS, "pip3")
    return set(banned) <= set(arguments) or (is_tool and bool(arguments) and program in SCRIPT_RUNNERS)
