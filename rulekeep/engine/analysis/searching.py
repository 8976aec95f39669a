"""What a search such as ripgrep's reaches, be it a host's tool or a shell command."""

from __future__ import annotations

from collections.abc import Sequence

from rulekeep.engine.analysis.checkout import git_ignored
from rulekeep.engine.analysis.world import World
from rulekeep.rules.data import load_toml

_ENDINGS = load_toml(__package__, "places.toml")["file_types"]


def search_globs(
    globs: Sequence[str], types: Sequence[str], world: World, *, hidden: bool, ignored: bool
) -> tuple[list[str], list[str]]:
    """The globs to include and to exclude. One that the search is given reaches hidden and ignored files."""
    include = [glob for glob in globs if not glob.startswith("!")]
    exclude = [glob[1:] for glob in globs if glob.startswith("!")]
    if not include:
        exclude = [*([] if ignored else git_ignored(world)), *([] if hidden else [".*"]), *exclude]
    return [*include, *(f"*.{end}" for kind in types for end in _ENDINGS.get(kind, kind).split())], exclude
