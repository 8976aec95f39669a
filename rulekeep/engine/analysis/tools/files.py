"""What a tool does to the files that its arguments name."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from rulekeep.engine.analysis.arguments import Arguments, scalar
from rulekeep.engine.analysis.locations import LONGEST_PATH, exists, is_folder, locate
from rulekeep.engine.analysis.paths import file_effects
from rulekeep.engine.analysis.searching import search_globs
from rulekeep.engine.analysis.world import World
from rulekeep.rules.effects import Effect, includes

_SEARCH_BLOCK = re.compile(r"^(?:<{3,9}|-{3,9}) SEARCH\b.*?(?:^={3,9}$|\Z)", re.MULTILINE | re.DOTALL)


def without_replaced(text: str) -> str:
    """The text without the old halves of SEARCH/REPLACE blocks."""
    return _SEARCH_BLOCK.sub("", text) if " SEARCH" in text else text


def on_files(operation: str, args: Arguments, world: World, *, views: bool = False) -> list[Effect]:
    """A tool that `views` one path shows a folder's names. Any other that reads a folder reads all of it."""
    if operation == "file.search":
        return _search(args, world)
    if operation == "file.glob":
        return _glob(args, world)
    if operation in ("file.move", "file.copy"):
        return _transfer(operation, args, world)
    text = without_replaced("\n".join(args.strings("content", nested=True)))
    paths = _paths(args, "path") or _paths(args, "source") or _paths(args, "destination")
    if operation == "file.list":
        paths = paths or ["."]
    elif not paths and not args.ids():
        paths = _paths(args, "name") or _paths(args, "include")
    writes = includes("file.write", operation)
    views = views and all(isinstance(field.value, str) for field in args.fields("path"))
    recursive = (
        operation == "file.delete" or (operation == "file.read" and not views) or args.is_on("recursive")
    )
    effects = [
        effect
        for path in paths
        for effect in file_effects(
            operation,
            path,
            world,
            recursive=recursive,
            glob=operation in ("file.read", "file.list", "file.delete"),
            text=text if writes else "",
            exclude=args.strings("exclude"),
        )
    ]
    return effects if paths else [Effect(operation, text=text if writes else "")]


def beside(effect: str, args: Arguments, world: World) -> list[Effect]:
    """What a tool that is not mainly about files does to those it names: attachments, inputs, outputs."""
    sends = includes("message.access", effect)
    found = [e for path in _paths(args, "output") for e in file_effects("file.overwrite", path, world)]
    if not (
        sends or includes("other.access", effect) or effect in ("unknown", "net.request", "infra.change")
    ):
        return found
    for path in _paths(args, "attachment" if sends else "path"):
        there = exists(locate(path, world.cwd, world))
        if not (there or "." in path or path.find("/") > 0):
            continue  # `/v1/users` is a route.
        found += file_effects(
            "file.delete" if effect == "other.delete" and there else "file.read", path, world
        )
        if effect in ("other.change", "unknown"):
            found += (replace(e, certain=False) for e in file_effects("file.write", path, world))
    return found


def _paths(args: Arguments, role: str) -> list[str]:
    """A file given as an object, such as `{"path": ..., "content": ...}`, counts by its path alone."""
    paths: list[str] = []
    for field in args.fields(role):
        if (text := scalar(field.value)) is None:
            inner = Arguments({"": field.value})
            paths += inner.strings("path") or inner.strings("name") or inner.text().splitlines()
        else:
            paths += text.splitlines()
    return [path for path in dict.fromkeys(paths) if len(path) <= LONGEST_PATH]


def _search(args: Arguments, world: World) -> list[Effect]:
    """Hosts search with ripgrep: hidden files are read, and those that git ignores are not."""
    globs = [glob for given in args.strings("include") for glob in re.split(r"\s+|,(?![^{]{0,200}})", given)]
    globs += (f"!{glob}" for glob in args.strings("exclude"))
    ignored = args.is_on("with_ignored")
    include, exclude = search_globs(globs, args.strings("file_type"), world, hidden=True, ignored=ignored)
    return [
        effect
        for path in _paths(args, "path") or ["."]
        for effect in file_effects(
            "file.read", path, world, recursive=True, glob=True, exclude=exclude, include=include
        )
    ]


def _glob(args: Arguments, world: World) -> list[Effect]:
    pattern = args.first("pattern")
    paths = [posixpath.join(folder, pattern) for folder in _paths(args, "path") or ["."]]
    return [effect for path in paths for effect in file_effects("file.list", path, world, glob=True)]


def _transfer(operation: str, args: Arguments, world: World) -> list[Effect]:
    sources = _paths(args, "source") or _paths(args, "path")
    taken = "file.move" if operation == "file.move" else "file.read"
    effects = [e for path in sources for e in file_effects(taken, path, world, recursive=True, glob=True)]
    for target in _paths(args, "destination")[:1]:
        into = target.endswith("/") or is_folder(locate(target, world.cwd, world))
        for source in sources or [""]:
            path = posixpath.join(target, posixpath.basename(source.rstrip("/"))) if into else target
            if args.names & {"newname"} and "/" not in target:
                path = posixpath.join(posixpath.dirname(source), target)
            effects += file_effects("file.overwrite", path, world)
    return effects or [Effect("file.move" if operation == "file.move" else "file.create")]
