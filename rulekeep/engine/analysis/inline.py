"""What a short Python or Node program visibly does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal

from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect


def inline_effects(
    code: str,
    language: Literal["python", "node"],
    world: World,
    shell: Callable[[str | Sequence[str]], list[Effect]],
) -> list[Effect]:
    return [Effect("unknown", {"name": (language,)})]
