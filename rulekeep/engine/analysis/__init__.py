"""What a call would do, worked out without running it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rulekeep.engine.analysis.world import Call, World
    from rulekeep.rules.effects import Effect

__all__ = ["analyse", "load"]


def analyse(call: Call, world: World) -> list[Effect]:
    return load()(call, world)


@cache
def load() -> Callable[[Call, World], list[Effect]]:
    """The analysis takes a while to import, and listing or changing rules needs none of it."""
    from rulekeep.engine.analysis.tools.calls import effects_of

    return effects_of
