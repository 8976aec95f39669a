"""How far analysis goes. Past a limit, the rest of a command is only skimmed."""

MAX_LENGTH = 500_000
"""Characters in one command or script."""
MAX_TOKENS = 20_000
"""Words and operators in one command or script. A string or a here-document is one."""
MAX_PATH = 1_024
"""Characters in a path that is looked up."""
MAX_NESTING = 40
"""Substitutions, compound commands, functions and wrappers inside one another."""
MAX_SCRIPT_DEPTH = 6
"""Scripts, package scripts and make targets that start one another."""
MAX_STEPS = 2_000
"""Commands in one call, counting every turn of a loop and every line of a followed script."""
MAX_TURNS = 50
"""Turns of a loop that are followed one by one, and words from one brace expansion."""
MAX_EXPANSION = 2_000_000
"""Characters that all the words of a call expand to."""
MAX_TARGETS = 2_000
"""Paths that are looked up on disk for one call."""


class PastLimitError(Exception):
    """The command is too large or too deep to follow."""
