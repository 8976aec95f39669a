"""The world that a session's calls run in, kept from one call to the next."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path

from rulekeep.engine import settings
from rulekeep.engine.analysis.world import World
from rulekeep.rules.index import RuleIndex


class Surroundings:
    """The home folders are those that the environment names as the session opens, as its store is."""

    def __init__(self, project: Path, *own_files: Path | None) -> None:
        self._installed_list = settings.installed_list()
        homes = settings.user_home(), settings.home()
        self._world = lru_cache(maxsize=1)(partial(_world, project, *homes, tuple(filter(None, own_files))))

    def world(self, index: RuleIndex, cwd: Path, branch: str | None, *, notices_all: bool) -> World:
        return self._world(settings.installed_files(self._installed_list), index, cwd, branch, notices_all)


def _world(
    project: Path,
    home: Path,
    rulekeep_home: Path,
    own_files: tuple[Path, ...],
    installed_files: tuple[Path, ...],
    index: RuleIndex,
    cwd: Path,
    branch: str | None,
    notices_all: bool,
) -> World:
    return World(
        project=project,
        cwd=cwd,
        home=home,
        rulekeep_home=rulekeep_home,
        watched=index.paths,
        protected=own_files + installed_files,
        unnoticed=frozenset() if notices_all else index.unnoticed,
        branch=branch,
    )
