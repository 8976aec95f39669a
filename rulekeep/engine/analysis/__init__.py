"""What a call would do, worked out without running it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rulekeep.engine.analysis.world import Call, World
    from rulekeep.rules.effects import Effect

__all__ = ["analyse"]


def analyse(call: Call, world: World) -> list[Effect]:
    """The call's effects. The analysis loads only now, since listing and changing rules needs none of it."""
    from rulekeep.engine.analysis.tools.calls import effects_of

    return effects_of(call, world)
