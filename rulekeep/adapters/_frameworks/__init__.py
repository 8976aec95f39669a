"""What the framework adapters share. It imports no framework.

An adapter is a `Keeper`, which holds the options. For each event it makes a `Run`, tells it what happened,
and translates the answer. Making a `Run` touches nothing. Its methods block, so async code calls them
through `asyncio.to_thread`.
"""

from rulekeep.adapters._frameworks.keeper import Keeper, Options
from rulekeep.adapters._frameworks.pauses import ToolCall, with_defaults
from rulekeep.adapters._frameworks.run import Run, enclosing_run

__all__ = ["Keeper", "Options", "Run", "ToolCall", "enclosing_run", "with_defaults"]
