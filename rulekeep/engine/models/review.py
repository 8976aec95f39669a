"""Having the compiler model read a turn that the grammar has settled."""

from __future__ import annotations

import logging
from collections.abc import Callable

from rulekeep.engine.models.compiler import CompilerModel, Consultation
from rulekeep.engine.workspace import Workspace
from rulekeep.errors import ModelError, UsageError
from rulekeep.grammar.model.findings import Findings, findings_in
from rulekeep.grammar.model.prompts import compiler_prompt, repair_prompt
from rulekeep.rules import proposals, suggestions
from rulekeep.rules.conversation import Desk, Notice, Turn
from rulekeep.rules.ledger import Event

_REFUSED = "its answer was malformed or did not pass the gate, and the faulty parts were dropped"
_log = logging.getLogger("rulekeep")


def review(
    compiler: Callable[[], CompilerModel | None], workspace: Workspace, settled: Desk, agent_said: str
) -> tuple[list[Event], list[Notice]]:
    """What the model adds to the turn on the `settled` desk. No transaction is open while it is asked."""
    turn = settled.conversation.recent[-1]
    try:
        if not (turn.text and (model := compiler())):
            return [], []
        rules = [rule for rule in settled.book.in_force() if not rule.locked]
        prompt = compiler_prompt(turn, agent_said, rules)
        found, failure = _consult(Consultation(model), prompt, turn, {rule.id for rule in rules})
    except (ModelError, UsageError) as error:
        found, failure = Findings(), str(error)
    desk, refused = workspace.run(lambda desk: _apply(desk, found, settled), by="model")
    if failure := failure or _REFUSED * refused:
        _log.warning("the compiler model failed: %s", failure)
        desk.tell("failed", failure)
    return desk.book.events, desk.notices


def _consult(consultation: Consultation, prompt: str, turn: Turn, ids: set[str]) -> tuple[Findings, str]:
    """The findings and what went wrong, if anything. A failed repair leaves what passed the first time."""
    answer = consultation.ask(prompt)
    first = findings_in(answer, turn, ids)
    if not first.faults:
        return first, ""
    try:
        second = findings_in(consultation.ask(repair_prompt(prompt, answer, first.faults)), turn, ids)
    except ModelError as error:
        return first, str(error)
    if not second.faults:
        return second, ""
    return (second if second.proposals or second.liftings else first), _REFUSED


def _apply(desk: Desk, found: Findings, settled: Desk) -> tuple[Desk, bool]:
    """Also returns whether any proposal was refused."""
    refused = False
    for proposal in found.proposals:
        try:
            proposals.admit(desk, proposal)
        except UsageError:
            refused = True
    # The user's yes only answers a question about their latest turn.
    if desk.book.now.turn == settled.book.now.turn:
        granted = {rule.id for notice in settled.notices if notice.kind == "granted" for rule in notice.rules}
        seen_to = granted | {event.rule.id for event in settled.book.events}
        suggestions.suggest(desk, {i: words for i, words in found.liftings.items() if i not in seen_to})
    return desk, refused
