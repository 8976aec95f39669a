"""Where a path leads, and how rules spell it. A location is an absolute path with forward slashes."""

from __future__ import annotations

import os
import posixpath
import re
import stat
from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from urllib.parse import unquote

from rulekeep.engine.analysis.world import World
from rulekeep.rules.data import load_toml

PLACES: Mapping[str, Sequence[str]] = load_toml(__package__, "places.toml")

LONGEST_PATH = 4096
_HOME = re.compile(f"(?:{'|'.join(map(re.escape, PLACES['homes']))})(?=/|$)", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:(?=/|$)")
_WINDOWS_PREFIX = re.compile(r"^(?://[?.]/|/)(?=[A-Za-z]:)")
_MOUNTED_DRIVE = re.compile(r"^(?:/mnt|/cygdrive)?/([A-Za-z])(?=/|$)")
_FILE_URL = re.compile(r"file:(?://(?:localhost)?)?(?=/)", re.IGNORECASE)
_UNNAMEABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_ORDINARY = re.compile(r"[\w./-]*")


def joined(path: str, base: Path, world: World) -> str:
    """`path` made absolute. Its `..` parts stay, since a link before one changes where it leads."""
    folder = base.as_posix()
    if _ORDINARY.fullmatch(path) and folder[0] == "/":
        return path if path[:1] == "/" else f"{folder.removesuffix('/')}/{path}"
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :])
    path = _WINDOWS_PREFIX.sub("", _UNNAMEABLE.sub("\ufffd", path).replace("\\", "/"))
    if home := _HOME.match(path):
        return world.home_location + path[home.end() :]
    if _DRIVE.match(folder):
        path = _MOUNTED_DRIVE.sub(r"\1:", path)
    return path if path.startswith("/") or _DRIVE.match(path) else f"{folder.removesuffix('/')}/{path}"


def locate(path: str, base: Path, world: World) -> str:
    """The location that `path` names from `base`, links unresolved."""
    return normalised(joined(path, base, world), world)


def normalised(path: str, world: World) -> str:
    """The location that an absolute path names, links unresolved."""
    normal = posixpath.normpath(path)
    return _rebased(normal[1:] if normal.startswith("//") else normal, world)


def real(path: str, world: World) -> str:
    """The location that an absolute path leads to once its links are followed."""
    return _rebased(posixpath.normpath(_resolved(path, world.project_location)), world)


def _resolved(path: str, trusted: str = "") -> str:
    if len(path) <= LONGEST_PATH and _may_pass_a_link(path, trusted) and Path(path).is_absolute():
        return Path(os.path.realpath(path)).as_posix()
    return path


def _may_pass_a_link(path: str, trusted: str) -> bool:
    """Most paths have none, which is quicker to see than to resolve. The `trusted` folder's has none."""
    if ".." in path or path.startswith("//") or os.name == "nt":
        return True
    location, rest = ("", path) if (inner := below(path, trusted)) is None else (trusted, inner)
    for part in filter(None, rest.split("/")):
        location = f"{location}/{part}"
        try:
            if stat.S_ISLNK(os.lstat(location).st_mode):
                return True
        except (OSError, ValueError):
            return False
    return False


def exists(location: str) -> bool:
    """Like `os.path.lexists`, which takes several times as long over a missing file."""
    try:
        return os.access(location, os.F_OK, follow_symlinks=False)
    except (ValueError, NotImplementedError):
        return os.path.lexists(location)


def is_link(location: str) -> bool:
    """On Windows, which has junctions and short names too, whether it may be one."""
    return os.name == "nt" or os.path.islink(location)  # noqa: PTH114 - building a `Path` takes longer.


def is_folder(location: str) -> bool:
    return os.path.isdir(location)  # noqa: PTH112 - `Path.is_dir` raises on a name that is too long.


def below(location: str, folder: str) -> str | None:
    """The rest of `location` after `folder`: "" for the folder itself, None if it lies elsewhere."""
    prefix = folder.rstrip("/") + "/"
    return location[len(prefix) :] if f"{location}/".startswith(prefix) else None


def spellings(location: str, world: World) -> tuple[str, ...]:
    """The `path` fact: from the project, from the home folder if it is there, and from the root."""
    in_home = below(location, world.home_location)
    from_home = () if in_home is None else (f"~/{in_home}".rstrip("/"),)
    if (inner := below(location, world.project_location)) and "//" not in f"{location}/":
        return (inner, *from_home, location)
    project, parts = _parts(world.project_location), _parts(location)
    shared = sum(takewhile(bool, map(eq, project, parts)))
    inside = shared == len(project)
    relative = "/".join([".."] * (len(project) - shared) + parts[shared:]) or "."
    return (relative, *from_home, location) if inside else (*from_home, location, relative)


def _parts(location: str) -> list[str]:
    return list(filter(None, location.split("/")))


def _rebased(location: str, world: World) -> str:
    """The project and the home folder keep one name, though reached by a link or in other letter case."""
    for folder, name in ((world.project, world.project_location), (world.home, world.home_location)):
        if below(location, name) is not None:
            return location
        for alias in (name, _resolved(name)):
            head, rest = location[: len(alias)], location[len(alias) :]
            if head.lower() == alias.lower() and rest[:1] in ("", "/") and _same_folder(head, folder):
                return name + rest
    return location


def _same_folder(location: str, folder: Path) -> bool:
    try:
        return folder.samefile(location)
    except OSError:
        return _DRIVE.match(location) is not None
