"""The command that brings a store up to this version's format."""

from __future__ import annotations

from rulekeep.adapters._commands.app import AsJson, Commands
from rulekeep.adapters._commands.terminal import print_json, say


def migrate(json: AsJson = False) -> None:
    """Create the store's tables, or bring them up to this version's format."""
    from rulekeep.engine.store import database
    from rulekeep.engine.store.schema import REVISION

    store, before = database.migrate()
    if json:
        print_json({"store": store.name, "before": before, "format": REVISION})
    elif before is None:
        say(f"Created the tables of {store.name}, in format {REVISION}.")
    elif before != REVISION:
        say(f"Migrated {store.name} from format {before} to {REVISION}.")
    else:
        say(f"The store {store.name} is up to date, in format {REVISION}.")


COMMANDS: Commands = {"migrate": migrate}
