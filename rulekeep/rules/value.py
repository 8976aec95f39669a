"""Plain values that every check makes dozens of."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[T]) -> type[T]:
    """A dataclass that is frozen for the type checker. Freezing it at run time makes it five times slower."""
    return dataclass(slots=True, unsafe_hash=True)(cls)
