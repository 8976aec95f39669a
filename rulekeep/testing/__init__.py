"""Property tests for revocation, to run on your own guarded tools. See docs/testing.md."""

try:
    import hypothesis  # noqa: F401
except ImportError as error:
    raise ImportError(
        'rulekeep.testing needs Hypothesis; run `pip install hypothesis`, or install the extra "testing"'
    ) from error

from rulekeep.testing._machine import RevocationMachine, Tool
from rulekeep.testing._strategies import calls, rules

__all__ = ["RevocationMachine", "Tool", "calls", "rules"]
