"""How a selector's pattern matches a value. Letter case never counts, except in a command's flags."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import Command

KINDS: Mapping[str, Sequence[str]] = load_toml(__package__, "kinds.toml")


def glob_matches(pattern: str, value: str) -> bool:
    """Only `*` and `?` are special: brackets are common in real names, such as `[id].tsx`."""
    if "*" not in pattern and "?" not in pattern:
        return value.casefold() == pattern.casefold()
    return fnmatchcase(value.casefold(), pattern.casefold().replace("[", "[[]"))


def path_matches(pattern: str, path: str) -> bool:
    """Whether `path` is, or lies beneath, something that the pattern names.

    As in `.gitignore`, a pattern with no inner slash matches at any depth, and any other is anchored.
    A pattern only matches a path spelt the same way: from `/`, from `~`, or relative to the project.
    """
    anchor, wanted = parse_path_pattern(pattern)
    leaves_project = path.startswith("../") and pattern.partition("/")[0] == "."
    if anchor != _anchor_of(path) or leaves_project:
        return False
    reached = _past_double_stars(wanted, {0})
    for part in _parts(path):
        if len(wanted) in reached:
            return True
        moved = {at + 1 for at in reached if _part_matches(wanted[at], part)}
        reached = _past_double_stars(wanted, moved | {at for at in reached if wanted[at] == "**"})
    return len(wanted) in reached


def _anchor_of(path: str) -> str:
    if path.startswith("/") or path[1:3] == ":/":
        return "/"
    return "~" if path == "~" or path.startswith("~/") else ""


def _parts(path: str) -> tuple[str, ...]:
    return tuple(part for part in path.split("/") if part not in ("", "."))


@lru_cache(maxsize=4096)
def parse_path_pattern(pattern: str) -> tuple[str, tuple[str, ...]]:
    """Where the pattern starts (`/`, `~`, or "" for the project), and its parts."""
    pattern = pattern.replace("\\", "/")
    anchor = _anchor_of(pattern)
    floats = not anchor and "/" not in pattern.rstrip("/") and pattern.rstrip("/") not in (".", "..")
    parts = ("**", *_parts(pattern)) if floats else _parts(pattern)
    return anchor, parts


def _part_matches(wanted: str, part: str) -> bool:
    return wanted == ".." if part == ".." else glob_matches(wanted, part)


def _past_double_stars(wanted: tuple[str, ...], reached: set[int]) -> set[int]:
    for at, part in enumerate(wanted):
        if part == "**" and at in reached:
            reached.add(at + 1)
    return reached


def patterns_of_kind(kind: str) -> list[str]:
    """Every file of the kind matches one of these."""
    return [pattern for pattern in KINDS[kind] if not pattern.startswith("!")]


def host_matches(pattern: str, host: str) -> bool:
    """A host includes its subdomains."""
    return glob_matches(pattern, host) or glob_matches(f"*.{pattern}", host)


def channel_matches(pattern: str, channel: str) -> bool:
    return glob_matches(pattern.removeprefix("#"), channel.removeprefix("#"))


@lru_cache(maxsize=4096)
def split_command(pattern: str) -> Command:
    """A command pattern as tokens. Bundled short flags are taken apart: `-rf` needs `-r` and `-f`."""
    program, *rest = _tokens(pattern) or [""]
    own = _before_handover(rest)
    flags: set[str] = set()
    for flag in filter(_is_flag, own):
        bundled = len(flag) <= 4 and flag[1:].isalpha()
        flags.update([f"-{letter}" for letter in flag[1:]] if bundled else [flag])
    words = tuple(word for word in own if not _is_flag(word) and word != "--")
    return Command(program.rsplit("/", 1)[-1], (*words, *rest[len(own) + 1 :]), frozenset(flags))


def _before_handover(tokens: list[str]) -> list[str]:
    """In `cargo clippy -- -D warnings`, what follows the dashes is only words to cargo."""
    at = tokens.index("--") if "--" in tokens[:-1] else None
    return tokens[:at] if at is not None and _is_flag(tokens[at + 1]) else tokens


def _tokens(command: str) -> list[str]:
    if not command.isprintable() or any(mark in command for mark in "'\"\\"):
        with suppress(ValueError):
            return shlex.split(command)
    return command.split()


def _is_flag(token: str) -> bool:
    return token.startswith("-") and token not in ("-", "--")


def command_matches(pattern: str, command: Command) -> bool:
    """The program is the same, the flags are all there, and the words come in this order.

    The first word must also come first, or `git push` would match `git stash push`. That does not hold
    for the program `*`, so that `* migrate:fresh` finds a subcommand at any depth.
    """
    wanted = split_command(pattern)
    if not glob_matches(wanted.program, command.program):
        return False
    if not all(any(fnmatchcase(given, flag) for given in command.flags) for flag in wanted.flags):
        return False
    (_, *words), (_, *needed) = command_words(command), command_words(wanted)
    if needed and wanted.program != "*" and not (words and glob_matches(needed[0], words[0])):
        return False
    remaining = iter(words)
    return all(any(glob_matches(need, word) for word in remaining) for need in needed)


def command_words(command: Command) -> list[str]:
    return [command.program, *[word.removeprefix("./") or word for word in command.words]]


_MATCHERS: Mapping[str, Callable[[str, str], bool]] = {
    "path": path_matches,
    "host": host_matches,
    "channel": channel_matches,
    "command": lambda pattern, value: command_matches(pattern, split_command(value)),
}


def value_matches(fact: str, pattern: str, value: str) -> bool:
    return _MATCHERS.get(fact, glob_matches)(pattern, value)


def globs_in(fact: str, pattern: str) -> Sequence[str]:
    """If the pattern matches a value, each of these globs matches one of the `words_in` that value."""
    if fact == "path":
        return parse_path_pattern(pattern)[1]
    return [f"*{pattern}"] if fact == "host" else words_in(fact, [pattern])


def words_in(fact: str, values: Sequence[str]) -> Sequence[str]:
    if fact == "path":
        return "/".join(values).split("/")
    if fact == "command":
        return [word for value in values for word in command_words(split_command(value))]
    return [value.removeprefix("#") for value in values] if fact == "channel" else values
