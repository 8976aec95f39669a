"""File effects on a path that may have holes in it, or lie on another machine."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rulekeep.engine.analysis.paths import file_effects
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.values import filled, holes, is_known, is_opaque, pieces, shown
from rulekeep.rules.effects import Effect

_STREAM = re.compile(r"-?|/dev/(null|zero|tty|u?random|std(in|out|err)|fd/\d+)|nul|\$null", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?]|\[.+\]")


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
    if _STREAM.fullmatch(path):
        return []
    context.analysis.targets += 1
    if context.analysis.targets > limits.MAX_TARGETS:
        return [_unresolved(name, (), text)]
    if place := context.machine or (path.startswith("/") and context.container):
        spellings = (f"{place}:{shown(path)}", shown(path))
        return [_unresolved(name, () if is_opaque(path) else spellings, text)]
    on = partial(file_effects, name, world=context.world, text=text)
    if is_known(path):
        glob = bool(_WILDCARD.search(path)) and not context.exists(path)
        return on(path, recursive=recursive, glob=glob, include=tuple(include), exclude=tuple(exclude))
    if search := next((hole for hole in holes(path) if hole.roots), None):
        if not pieces(path)[0]:
            found = partial(path_effects, name, context=context, recursive=True, text=text)
            skipped, wanted = (*search.exclude, *exclude), search.include or include
            return [e for root in search.roots for e in found(root, include=wanted, exclude=skipped)]
    elif is_opaque(path):
        return [_unresolved(name, (), text)]
    # The folder that the known part names is certain. What the holes stand for within it is not.
    could_match = on(filled(path, "*"), recursive=recursive, glob=True)
    if not pieces(path)[0]:
        could_match = on(posixpath.basename(filled(path, "…")) or "…")
        return [_unresolved(name, ("…",), text), *(replace(e, certain=False) for e in could_match)]
    return [*on(filled(path, "…")), *(replace(effect, certain=False) for effect in could_match)]


def write_effects(path: str, content: str, context: Context, *, appends: bool) -> list[Effect]:
    """Writing `content` to a file, which a later command of the call may then run or send."""
    file, written = context.locate(path), context.analysis.written
    written[file] = written.get(file, "") + content if appends else content
    context.analysis.count_expansion(len(written[file]))
    text = "" if is_opaque(content) else shown(content)
    return path_effects("file.write" if appends else "file.overwrite", path, context, text=text)


def _unresolved(name: str, spellings: tuple[str, ...], text: str) -> Effect:
    """An effect on a path that cannot be looked up. With no spellings, it could be any."""
    name = "file.modify" if name in ("file.write", "file.overwrite") else name
    if spellings:
        return Effect(name, {"path": spellings}, text=text)
    return Effect(name, text=text, unknown=frozenset({"path"}))
