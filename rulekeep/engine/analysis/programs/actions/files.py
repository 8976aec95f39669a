"""Copying, moving and writing files, where the destination depends on what is there."""

from __future__ import annotations

import glob
import posixpath
import re
from itertools import islice

from rulekeep.engine.analysis.network import host_of
from rulekeep.engine.analysis.patch import patch_effects
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.targets import path_effects, write_effects
from rulekeep.engine.analysis.programs.values import UNKNOWN, is_known, is_opaque, shown
from rulekeep.engine.analysis.qualifiers import told_environment

_BUCKET = re.compile(r"(s3|gs|az|r2|b2|oss)://([^/]*)")
_REMOTE = re.compile(r"(?:\w+://[^/]+|[^/:]{2,}:)(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(
    r"(?<![a-z])s([/|#,@!:~])(?:\\.|(?!\1)[^\\]){0,500}\1((?:\\.|(?!\1)[^\\]){0,5000})\1\w*"
)
_ADDRESS = re.compile(r"(?:^|(?<=[;,\n]))\s?/(?:\\.|[^/\\]){0,500}/")
_SED_WRITE = re.compile(r"(?:^|[;/\d$]\s?)w\s+(\S+)\s*$", re.MULTILINE)
_AWK_WRITE = re.compile(r"""\bprintf?\b[^;{}>]{0,200}>>?\s*"([^"]+)\"""")
_AWK_COMMAND = re.compile(r"""\bsystem\(\s*"([^"]*)"\s*(\))?|\|\s*"([^"]+)"(?=\s*[;}])""")


@action("copy", "from to into move link recursive exclude mirror remote contents")
def copy(call: Invocation, clause: Clause) -> None:
    """`into` is a folder for certain; `to` is one if it exists or ends in a slash."""
    sources, into = call.setting(clause, "from"), call.setting(clause, "into")
    destination = "".join((into or call.setting(clause, "to"))[-1:])
    remote, moves = call.option(clause, "remote"), call.option(clause, "move")
    for source in sources:
        if not (remote and _reach(call, source, changes=moves, deletes=moves)):
            _take(call, clause, source)
    if not sources or not destination:
        return
    if remote and _reach(call, destination, changes=True, deletes=call.option(clause, "mirror")):
        return
    is_folder = (
        into or len(sources) > 1 or destination.endswith(("/", ".")) or call.context.is_folder(destination)
    )
    for source in (match for pattern in sources for match in _matches(call, pattern)):
        merges = source.endswith("/.") or (source.endswith("/") and call.option(clause, "contents"))
        name = posixpath.basename(source.rstrip("/").rpartition(":")[2]) if is_known(source) else "…"
        target = posixpath.join(destination, name) if is_folder and not merges else destination
        _put(call, source, target)
        if call.option(clause, "mirror"):
            call.touch("file.delete", target, recursive=True, exclude=call.setting(clause, "exclude"))


def _take(call: Invocation, clause: Clause, source: str) -> None:
    if call.option(clause, "move"):
        call.touch("file.move", source, recursive=True)
    elif not call.option(clause, "link"):
        recursive = call.option(clause, "recursive")
        call.touch("file.read", source, recursive=recursive, exclude=call.setting(clause, "exclude"))


def _put(call: Invocation, source: str, target: str) -> None:
    """A folder that is copied over another replaces only what it holds itself."""
    if call.context.is_folder(source) and call.context.is_folder(target):
        for child in _matches(call, posixpath.join(source, "*")):
            inner = posixpath.join(target, posixpath.basename(child))
            call.touch("file.overwrite", inner, recursive=call.context.is_folder(child))
        return
    call.touch("file.overwrite", target)


def _matches(call: Invocation, source: str) -> list[str]:
    if not is_known(source) or not glob.has_magic(source) or call.context.machine:
        return [source]
    found = glob.iglob(source, root_dir=call.context.scope.cwd)  # noqa: PTH207 (the pattern may be absolute)
    return sorted(islice(found, limits.MAX_TURNS)) or [source]


def _reach(call: Invocation, place: str, *, changes: bool, deletes: bool = False) -> bool:
    """Records the use of a bucket or of another machine's file, if `place` is one."""
    if bucket := _BUCKET.match(place):
        effect = "infra.delete" if deletes else "infra.change" if changes else "infra.read"
        call.emit(effect, name=[bucket[2], place], service=[bucket[1]], object=["object"])
        call.emit("net.write" if changes else "net.request")
    elif remote := _REMOTE.fullmatch(place):
        host = host_of(place)
        call.env.append(host)
        call.emit("net.write" if changes else "net.request", host=[host], env=told_environment(shown(host)))
        there = call.context._replace(machine=shown(host), env=(host,))
        for effect in ["file.modify" if changes else "file.read", *(["file.delete"] if deletes else [])]:
            call.record(path_effects(effect, remote[1] or ".", there))
    return bool(bucket or remote)


@action("write", "path text append")
def write(call: Invocation, clause: Clause) -> None:
    text = "\n".join(call.setting(clause, "text")) or UNKNOWN
    for path in call.setting(clause, "path"):
        call.record(write_effects(path, text, call.context, appends=call.option(clause, "append")))


@action("make-folder", "path")
def make_folder(call: Invocation, clause: Clause) -> None:
    for path in call.setting(clause, "path"):
        if not call.context.is_folder(path):
            call.touch("file.create", path)


@action("pack", "path folder exclude remove")
def pack(call: Invocation, clause: Clause) -> None:
    for path in call.setting(clause, "path"):
        path = posixpath.join(*call.setting(clause, "folder"), path)
        for effect in ("file.read", "file.delete") if call.option(clause, "remove") else ("file.read",):
            call.touch(effect, path, recursive=True, exclude=call.setting(clause, "exclude"))


@action("unpack", "path folder")
def unpack(call: Invocation, clause: Clause) -> None:
    """An archive is not opened: unless members are named, all that is known is the folder they go to."""
    for member in call.setting(clause, "path") or ["…"]:
        call.touch("file.overwrite", posixpath.join(*call.setting(clause, "folder"), member))


@action("patch", "text")
def patch(call: Invocation, clause: Clause) -> None:
    """A patch that cannot be read could change any file."""
    for text in map(call.context.reveal, call.setting(clause, "text") or [UNKNOWN]):
        if is_opaque(text):
            call.touch("file.modify", UNKNOWN)
        else:
            call.record(patch_effects(shown(text), call.context.world))


@action("rewrites", "path code")
def rewrites(call: Invocation, clause: Clause) -> None:
    """Edits files in place with a sed-like script. What it searches for is not text that it writes."""
    scripts = (_ADDRESS.sub("", _SUBSTITUTION.sub(r"\2\n", code)) for code in call.setting(clause, "code"))
    text = "\n".join(scripts).strip()
    for path in call.setting(clause, "path"):
        call.touch("file.modify", path, text=text)


@action("sed-script", "code")
def sed_script(call: Invocation, clause: Clause) -> None:
    for code in call.setting(clause, "code"):
        commands = _SUBSTITUTION.sub(lambda found: ";w" if found[0].endswith("w") else ";", code)
        for path in _SED_WRITE.findall(commands):
            call.touch("file.overwrite", path)


@action("awk-script", "code")
def awk_script(call: Invocation, clause: Clause) -> None:
    for code in call.setting(clause, "code"):
        for path in _AWK_WRITE.findall(code):
            call.touch("file.write", path)
        for command, complete, piped_to in _AWK_COMMAND.findall(code):
            call.run_source(piped_to or (command if complete else command + UNKNOWN))
