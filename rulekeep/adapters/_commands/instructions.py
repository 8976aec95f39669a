"""`rulekeep import CLAUDE.md`: the preview, the one question, and the writing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import typer

from rulekeep.adapters._commands.terminal import print_json, print_table, say
from rulekeep.engine.instruction_files import read_instructions
from rulekeep.engine.project import checkout_of
from rulekeep.engine.project_rules import FILE_NAME, Update, update_for
from rulekeep.grammar.deeds.vocabulary import GENERATORS
from rulekeep.grammar.instructions import Instruction
from rulekeep.rules.printer import print_policies, quote
from rulekeep.rules.render import inert

Found = Mapping[str, Sequence[Instruction]]

_MOST_LEFT = 5
_LEFT_WIDTH, _WORDS_WIDTH = 72, 160
_GENERATORS = " or ".join(map(quote, GENERATORS))


def import_instructions(files: Sequence[Path], *, yes: bool, json: bool) -> None:
    checkout = checkout_of(Path.cwd().resolve())
    found = read_instructions(checkout, files)
    update = update_for(checkout, {origin: [one.draft for one in found[origin]] for origin in found})
    changes = bool(update.added or update.removed)
    if not json:
        _preview(found, update)
    written = changes and (yes or (not json and _agrees(update)))
    if written:
        update.write()
    if json:
        rules = [
            {"file": origin, "line": one.line, "words": one.draft.words, "policy": one.draft.policy}
            for origin in found
            for one in found[origin]
        ]
        changed = {"added": update.added, "removed": update.removed, "written": written}
        print_json({"file": str(update.path), "rules": rules, **changed})
    elif written:
        say(f"Wrote {update.path}. Every session in this project follows it; commit it to share it.")
    elif changes:
        say("Nothing was written. To write without being asked, add --yes.")
    else:
        say(f"{FILE_NAME} is up to date." if update.path.exists() else "There is nothing to enforce.")


def _preview(found: Found, update: Update) -> None:
    for origin, instructions in found.items():
        enforced = [one for one in instructions if one.draft.policies]
        count = (
            f"{len(enforced)} of {len(instructions)} rules can be enforced"
            if instructions
            else "no rules found"
        )
        say(f"{origin}: {count}.", "bold")
        if enforced:
            print_table(["line", "words", "policy"], map(_row, enforced))
        if others := [one for one in instructions if not one.draft.policies]:
            say("Left to the agent, which still reads them:")
            for one in others[:_MOST_LEFT]:
                say(f"{one.line:>4}   {inert(one.draft.words, _LEFT_WIDTH)}", "dim")
            if len(others) > _MOST_LEFT:
                say(f"       and {len(others) - _MOST_LEFT} more, which --json lists", "dim")
        say("")
    for line in update.removed:
        say(f"No longer in its file: {line}")


def _row(one: Instruction) -> list[str]:
    policies = (
        print_policies([policy]).replace(_GENERATORS, "a build tool") for policy in one.draft.policies
    )
    return [str(one.line), inert(one.draft.words, _WORDS_WIDTH), "\n".join(policies)]


def _agrees(update: Update) -> bool:
    counts = {"add": len(update.added), "remove": len(update.removed)}
    plan = " and ".join(f"{verb} {count} rule{'s' * (count > 1)}" for verb, count in counts.items() if count)
    try:
        return typer.confirm(f"{plan.capitalize()} in {FILE_NAME}?")
    except typer.Abort:
        say("")
        return False
