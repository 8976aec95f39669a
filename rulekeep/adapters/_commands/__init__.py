"""The CLI's commands. Each imports the engine when it runs, so that `--help` is quick."""

from rulekeep.adapters._commands import approvals, changing, proposing, reviewing, running, sessions, trying
from rulekeep.adapters._commands.app import app

for _heading, _module in {
    "Review": reviewing,
    "Try out": trying,
    "Change rules": changing,
    "For agents": proposing,
    "Held calls": approvals,
    "Sessions": sessions,
    "Run": running,
}.items():
    for _name, _command in _module.COMMANDS.items():
        app.command(_name, rich_help_panel=_heading)(_command)
