"""The patterns of `rules/patterns.py` as RE2 expressions, since OPA's own globs match differently."""

from __future__ import annotations

import re
import sys
from fnmatch import fnmatchcase
from itertools import pairwise

from rulekeep.engine.opa.inputs import Json
from rulekeep.rules.patterns import parse_path_pattern, split_command

_FLAG_TOKEN = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)


def pattern_for(fact: str, pattern: str) -> Json | str:
    """The pattern in the form that `rulekeep.rego` expects for this fact."""
    match fact:
        case "kind":
            return pattern
        case "path":
            return path(pattern)
        case "command":
            return _command(pattern)
        case "host":
            return f"{_whole(pattern)}|{_whole(f'*.{pattern}')}"
        case "channel":
            return _whole(pattern.removeprefix("#"))
    return _whole(pattern)


def path(pattern: str) -> Json:
    """The expression is for a path with a slash after each part, and with `..` as an empty part."""
    anchor, parts = parse_path_pattern(pattern)
    return {
        "anchor": anchor,
        "in_project": pattern.partition("/")[0] == ".",
        "regex": f"^{''.join(map(_path_part, parts))}",
    }


def _path_part(part: str) -> str:
    if part == "**":
        return "(?:[^/]*/)*"
    if part == "..":
        return "/"
    return f"{_glob(part, '[^/]')}/" if part.strip("*") else "[^/]+/"


def _command(pattern: str) -> Json:
    wanted = split_command(pattern)
    return {
        "program": _whole(wanted.program),
        "flags": [_flag(flag) for flag in sorted(wanted.flags)],
        "words": [_whole(word.removeprefix("./") or word) for word in wanted.words],
        "first_word_first": bool(wanted.words) and wanted.program != "*",
    }


def _whole(glob: str) -> str:
    return f"^(?s:{_glob(glob, '.')})$"


def _glob(glob: str, any_character: str) -> str:
    wildcards = {"*": f"{any_character}*", "?": any_character}
    return "".join(wildcards.get(character) or re.escape(character) for character in glob.casefold())


def _flag(glob: str) -> str:
    """In a flag alone, letter case counts and brackets are a class of characters."""
    wildcards = {"*": ".*", "?": "."}
    tokens = _FLAG_TOKEN.findall(glob)
    return f"^(?s:{''.join(_class(t) if t[1:] else wildcards.get(t) or re.escape(t) for t in tokens)})$"


def _class(brackets: str) -> str:
    """Membership only changes at a character that the brackets name, so `fnmatch` is asked about those."""
    edges = sorted({0, sys.maxunicode + 1, *(ord(named) + past for named in brackets for past in (0, 1))})
    ranges = [
        rf"\x{{{start:x}}}-\x{{{end - 1:x}}}"
        for start, end in pairwise(edges)
        if fnmatchcase(chr(start), brackets)
    ]
    return f"[{''.join(ranges)}]" if ranges else r"[^\s\S]"
