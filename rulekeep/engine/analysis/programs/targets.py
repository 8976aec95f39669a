"""File effects on a path that may have holes in it, or lie on another machine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from rulekeep.engine.analysis.locations import below, exists, is_folder
from rulekeep.engine.analysis.paths import file_effects, is_device
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.values import Hole, filled, is_known, is_opaque, pieces, shown
from rulekeep.engine.analysis.walk import has_wildcard
from rulekeep.rules.effects import Effect


def path_effects(
    name: str,
    path: str,
    context: Context,
    *,
    recursive: bool = False,
    text: str = "",
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> list[Effect]:
    if path in ("", "-") or is_device(path) or (name == "file.delete" and _is_temporary(path, context)):
        return []
    context.analysis.targets += 1
    if context.analysis.targets > limits.MAX_TARGETS or len(filled(path, "")) > limits.MAX_PATH:
        return [_unresolved(name, (), text)]
    if place := context.machine or (path.startswith("/") and context.container):
        spellings = (f"{place}:{shown(path)}", shown(path))
        return [_unresolved(name, () if is_opaque(path) else spellings, text)]
    on = partial(file_effects, name, world=context.world, text=text)
    if is_known(path):
        glob = has_wildcard(path) and not context.exists(path)
        found = on(path, recursive=recursive, glob=glob, include=tuple(include), exclude=tuple(exclude))
        lists_all = name == "file.list" and recursive and not include
        return found[:1] + [e for e in found[1:] if not _is_on_a_file(e)] if lists_all else found
    first, hole, *_, last = pieces(path)
    if not first and isinstance(hole, Hole) and hole.roots:
        search = replace(hole, include=hole.include or tuple(include), exclude=(*hole.exclude, *exclude))
        found = [e for root in hole.roots for e in _found_effects(name, root, search, context, text)]
        return [replace(effect, certain=False) for effect in found] if hole.some else found
    if is_opaque(path):
        return [_unresolved(name, (), text)]
    # What the known parts of the path say is certain. What the holes could stand for is not.
    if first:
        certain, possible = on(filled(path, "…")), on(filled(path, "*"), recursive=recursive, glob=True)
    else:
        tail = str(last)[1:] if str(last).startswith("/") else f"*{last}"
        certain, possible = [_unresolved(name, ("…",), text)], on(tail, recursive=recursive, glob=True)
    return [*certain, *(replace(effect, certain=False) for effect in possible)]


def _is_temporary(path: str, context: Context) -> bool:
    return ".." not in path and any(below(path, made) is not None for made in context.analysis.temporary)


def _is_on_a_file(effect: Effect) -> bool:
    """Listing a tree enters its folders, but only shows the names of its files."""
    locations = (path for path in effect.facts["path"] if Path(path).is_absolute())
    return any(exists(location) and not is_folder(location) for location in locations)


def _found_effects(name: str, root: str, search: Hole, context: Context, text: str) -> list[Effect]:
    """A search by name works on what it finds, not on the folder that it starts from."""
    on = partial(path_effects, name, context=context, text=text)
    found = on(root, recursive=True, include=search.include, exclude=search.exclude)
    if not search.include or not context.is_folder(root):
        return found
    patterns = (f"{root}/**/{pattern}" for pattern in search.include[: limits.MAX_TURNS])
    on_root = on(root)
    return [
        *(effect for pattern in patterns for effect in file_effects(name, pattern, context.world, text=text)),
        *(effect for effect in found if effect not in on_root),
    ]


def write_effects(path: str, content: str, context: Context, *, appends: bool) -> list[Effect]:
    """Writing `content` to a file, which a later command of the call may then run or send."""
    file, written = context.locate(path), context.analysis.written
    written[file] = (context.read(path) or "") + content if appends else content
    context.analysis.count_expansion(len(content))
    text = "" if is_opaque(content) else shown(content)
    return path_effects("file.write" if appends else "file.overwrite", path, context, text=text)


def _unresolved(name: str, spellings: tuple[str, ...], text: str) -> Effect:
    """An effect on a path that cannot be looked up. With no spellings, it could be any."""
    name = "file.modify" if name in ("file.write", "file.overwrite") else name
    if spellings:
        return Effect(name, {"path": spellings}, text=text)
    return Effect(name, text=text, unknown=frozenset({"path"}))
