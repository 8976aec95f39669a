"""Reading the TOML files that ship inside the package."""

from __future__ import annotations

import tomllib
from importlib.resources import files
from typing import Any


def load_toml(package: str | None, name: str) -> dict[str, Any]:
    """The parsed data file `name` of `package`; pass `__package__`."""
    return tomllib.loads(files(package or "rulekeep").joinpath(name).read_text(encoding="utf-8"))
