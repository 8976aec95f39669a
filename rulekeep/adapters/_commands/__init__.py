"""The CLI's commands. Each imports the engine when it runs, so that `--help` is quick."""

from importlib import import_module

from typer import Typer

from rulekeep.adapters._commands.app import app

_SECTIONS = {
    "Coding agents": ("installing", "doctoring", "hooking", "auditing"),
    "Review": ("reviewing", "page"),
    "Try out": ("trying",),
    "Change rules": ("changing",),
    "For agents": ("proposing",),
    "Held calls": ("approvals",),
    "Sessions": ("sessions", "transferring", "migrating"),
    "Run": ("running", "mcp", "opa"),
}

for _heading, _modules in _SECTIONS.items():
    for _module in _modules:
        for _name, _command in import_module(f"{__name__}.{_module}").COMMANDS.items():
            if isinstance(_command, Typer):
                app.add_typer(_command, name=_name, rich_help_panel=_heading)
            else:
                app.command(_name, rich_help_panel=_heading)(_command)
