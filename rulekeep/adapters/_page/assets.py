"""The page's files, as the package ships them."""

from __future__ import annotations

from importlib.resources import files


def asset(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text(encoding="utf-8")
