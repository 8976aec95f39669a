"""The slow, obvious evaluator: every rule meets every effect, and patterns are matched by plain recursion."""

from fnmatch import fnmatchcase

from rulekeep.rules.decide import decide, marks_left
from rulekeep.rules.index import Concern


def outcome(rules, effects, situation):
    """The ruling, and the marks that the call would leave."""
    ruling = decide([Concern(rule, effects) for rule in rules], situation)
    return ruling, marks_left(rules, effects, situation.now)


def glob_matches(pattern, value):
    return fnmatchcase(value.casefold(), pattern.casefold().replace("[", "[[]"))


def path_matches(pattern, path):
    if path.startswith("../") and pattern.partition("/")[0] == ".":
        return False
    pattern = pattern.replace("\\", "/")
    name = pattern.rstrip("/")
    floats = not _anchor(pattern) and "/" not in name and name not in (".", "..")
    return _anchor(pattern) == _anchor(path) and _leads(["**"] * floats + _parts(pattern), _parts(path))


def _anchor(path):
    if path.startswith("/") or path[1:3] == ":/":
        return "/"
    return "~" if path.partition("/")[0] == "~" else ""


def _parts(path):
    return [part for part in path.split("/") if part not in ("", ".")]


def _leads(wanted, parts):
    """Whether the wanted parts match the first of the path's. No wildcard but `**` stands for `..`."""
    if not wanted:
        return True
    if wanted[0] == "**":
        return any(_leads(wanted[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
    if not parts or (parts[0] == ".." and wanted[0] != ".."):
        return False
    return glob_matches(wanted[0], parts[0]) and _leads(wanted[1:], parts[1:])
