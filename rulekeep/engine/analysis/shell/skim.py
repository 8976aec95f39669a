"""What a command visibly could do, when it is too large or too deep to follow."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from typing import TypeVar

from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.targets import path_effects
from rulekeep.rules.effects import Effect

_SEPARATOR = re.compile(r"[\n;&|(){}`]+|\b(?:then|do|else)\b|\s-l?c\s")
_NOISE = str.maketrans("", "", "\"'\\$")
_WRITTEN = re.compile(r">\s?([\w~./][^\s<>;&|()]{0,300})")
_Item = TypeVar("_Item")
_RUNS_PER_PROGRAM = 40
_WORDS_PER_RUN = 200


def skim(source: str, context: Context) -> None:
    """Takes every stretch between operators that starts with a known program as a command that may run."""
    analysis, text = context.analysis, source.translate(_NOISE)
    analysis.targets = 0
    context.record([Effect("unknown")])
    context = context._replace(certain=False)
    runs: dict[str, list[list[str]]] = defaultdict(list)
    for stretch in dict.fromkeys(_SEPARATOR.split(text)):
        words = list(dict.fromkeys(word[:1000] for word in stretch.split()))
        if words and analysis.catalogue.find(words[0].rpartition("/")[2], context.dialect):
            runs[words[0].rpartition("/")[2].lower()].append(_ends(words, _WORDS_PER_RUN))
    for path in _ends(list(dict.fromkeys(_WRITTEN.findall(text))), _WORDS_PER_RUN):
        context.record(path_effects("file.write", path, context))
    for argv in _ends([argv for group in runs.values() for argv in _ends(group, _RUNS_PER_PROGRAM)], 500):
        # Each gets a small share of the budget, and follows no script.
        analysis.steps, analysis.expanded = limits.MAX_STEPS - 10, limits.MAX_EXPANSION - 20_000
        with suppress(limits.PastLimitError):
            analysis.run_program(argv, context.subshell()._replace(scripts=("",) * limits.MAX_SCRIPT_DEPTH))


def _ends(items: list[_Item], most: int) -> list[_Item]:
    return items if len(items) <= most else [*items[: most // 2], *items[-most // 2 :]]
