"""`rulekeep import CLAUDE.md`: the preview, the one question, and the writing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import typer

from rulekeep.adapters._commands.terminal import print_json, print_table, say
from rulekeep.engine.instruction_files import read_instructions
from rulekeep.engine.project import checkout_of
from rulekeep.engine.project_rules import FILE_NAME, Update, update_for
from rulekeep.grammar.instructions import Instruction
from rulekeep.rules.render import inert

Found = Mapping[str, Sequence[Instruction]]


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
        say(f"{origin}: {len(enforced)} of {len(instructions)} rules can be enforced.", "bold")
        if enforced:
            print_table(
                ["line", "words", "policy"], ([str(o.line), o.draft.words, o.draft.policy] for o in enforced)
            )
        if others := [one for one in instructions if not one.draft.policies]:
            say("Left to the agent, which still reads them:")
            say("\n".join(f"{one.line:>4}   {inert(one.draft.words, 100)}" for one in others), "dim")
        say("")
    for line in update.removed:
        say(f"No longer in its file: {line}")


def _agrees(update: Update) -> bool:
    counts = {"add": len(update.added), "remove": len(update.removed)}
    plan = " and ".join(f"{verb} {count} rule{'s' * (count > 1)}" for verb, count in counts.items() if count)
    try:
        return typer.confirm(f"{plan.capitalize()} in {FILE_NAME}?")
    except typer.Abort:
        say("")
        return False
