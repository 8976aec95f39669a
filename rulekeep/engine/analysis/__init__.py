"""What a call would do, worked out without running it."""

from rulekeep.engine.analysis.tools.calls import analyse

__all__ = ["analyse"]
