"""Tools that are handed something to run: a command, a patch, SQL, or Python or JavaScript."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from rulekeep.engine.analysis.arguments import Arguments, items_of, strings_in
from rulekeep.engine.analysis.inline import inline_effects
from rulekeep.engine.analysis.locations import locate
from rulekeep.engine.analysis.patch import patch_effects
from rulekeep.engine.analysis.shell import shell_effects
from rulekeep.engine.analysis.sql import looks_like_sql, sql_effects
from rulekeep.engine.analysis.tools.meaning import HOSTS
from rulekeep.engine.analysis.tools.names import ToolName
from rulekeep.engine.analysis.words import words_of
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect, includes

_SHELL_WORDS = frozenset(HOSTS["shell_words"].split())
_SQL_WORDS = frozenset(HOSTS["sql_words"].split())
_ONLY_HANDLING = frozenset({"explain", "validate", "format", "lint", "save", "generate"})
_TYPING = frozenset(HOSTS["typing"]["tools"].split())
_OWN_PROGRAMS = frozenset(HOSTS["programs"].split())


def patched(name: ToolName, args: Arguments, world: World) -> list[Effect]:
    """The effects of a patch that the call applies."""
    for field in args.fields("patch"):
        for text in strings_in([field.value]):
            enveloped = text.lstrip().startswith("*** Begin Patch") and field.key != "content"
            is_patch = enveloped or "patch" in name.hints or "diff" in name.hints
            if is_patch and (effects := patch_effects(text, moved(args, world))):
                return effects if not name.hints & _SHELL_WORDS else []
    return []


def executed(name: ToolName, args: Arguments, world: World) -> list[Effect] | None:
    """The effects of what the call runs; None if it is not handed anything to run."""
    for reader in (_sql, _code, _command):
        if (effects := reader(name, args, world)) is not None:
            return effects
    return None


def moved(args: Arguments, world: World) -> World:
    """The world as seen from the folder that the call asks to be run in."""
    folder = args.first("folder")
    return replace(world, cwd=Path(locate(folder, world.cwd, world))) if folder else world


@lru_cache(maxsize=256)
def _named(table: str, words: frozenset[str]) -> str | None:
    return next((key for key, names in HOSTS[table].items() if words.intersection(names.split())), None)


def _with_shell(name: ToolName, args: Arguments) -> frozenset[str]:
    """The name's hints, and the words of an argument that names a shell or a language."""
    return name.hints.union(words_of(shell[:40])) if (shell := args.first("shell")) else name.hints


def _sql(name: ToolName, args: Arguments, world: World) -> list[Effect] | None:
    if not (fields := args.fields("sql")):
        return None
    declared = any("sql" in field.key for field in fields) or "sql" in name.hints
    likely = name.hints & _SQL_WORDS or (name.runs and all(field.key != "command" for field in fields))
    if not (declared or (likely and name.clauses[0].verb.word != "search")) or name.hints & _ONLY_HANDLING:
        return None
    script = ";\n".join(strings_in(field.value for field in fields))
    if not (script and (declared or looks_like_sql(script))):
        return None
    effects = sql_effects(script, dialect=_named("sql_dialects", name.hints))
    effects += [Effect("db.migrate", text=script)] if "migration" in name.hints else []
    host = {"host": (args.first("host"),)} if args.first("host") else {}
    return [replace(effect, facts={**effect.facts, **host}) for effect in effects]


def _code(name: ToolName, args: Arguments, world: World) -> list[Effect] | None:
    if not ((code := args.first("code")) and name.runs):
        return None
    hints = _with_shell(name, args)
    language = _named("languages", hints)
    if not language and "code" not in args.names:
        return None
    if not language and hints & _SHELL_WORDS - {"exec"}:
        return shell_effects(code, world)
    in_node = language == "node" or "browser" in hints
    return inline_effects(code, "node" if in_node else "python", world, partial(shell_effects, world=world))


def _command(name: ToolName, args: Arguments, world: World) -> list[Effect] | None:
    commands = args.fields("command")
    types = not commands and (
        name.joined_in_full in _TYPING
        or name.joined in _TYPING
        or (name.joined in _SHELL_WORDS and bool(args.fields("typed")))
    )
    fields = args.fields("typed") if types else commands
    is_shell = bool(name.hints & _SHELL_WORDS)
    if not fields or not (types or is_shell or (name.runs and not args.fields("path"))):
        return [] if types else None
    world = moved(args, world)
    powershell = _named("dialects", _with_shell(name, args))
    effects: list[Effect] = []
    for command in _commands(fields[0].value, name, args):
        effects += shell_effects(command, world, dialect="powershell" if powershell else "bash")
    if args.is_on("background") or name.hints >= {"process", "start"}:
        effects.append(Effect("shell.background"))
    if (host := args.first("host")) and not any(includes("net.login", effect.name) for effect in effects):
        effects.append(Effect("net.login", {"host": (host.rpartition("@")[2],)}))
    return effects


def _commands(value: object, name: ToolName, args: Arguments) -> list[str | Sequence[str]]:
    """A list is an argv, unless it starts with a whole command line."""
    words = [item if isinstance(item, str) else " ".join(strings_in([item])) for item in items_of(value)]
    if len(words) > 1 and " " not in words[0].strip() and not args.has("commands"):
        return [words]
    if len(words) == 1 and " " not in words[0] and (more := args.strings("command_arguments")):
        words = [*words, *more]
        return [[*_missing_program(words[0], name), *words]]
    if not _OWN_PROGRAMS.isdisjoint(name.words):
        words = [" ".join([*_missing_program(line, name), line]) for line in words]
    return ["\n".join(words)]


def _missing_program(command: str, name: ToolName) -> list[str]:
    """A tool named after a program, such as `kubectl`, may be given only its arguments."""
    programs = sorted(_OWN_PROGRAMS.intersection(name.words))
    wraps = programs and (len(name.words) == 1 or "exec" not in name.words)
    return programs[:1] if wraps and command.split()[:1] != programs[:1] else []
