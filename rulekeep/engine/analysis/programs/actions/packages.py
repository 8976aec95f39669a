"""Installing packages, and running the scripts that a package's manifest defines."""

from __future__ import annotations

import json
import re
import shlex
import tomllib
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rulekeep.engine.analysis.network import host_of
from rulekeep.engine.analysis.programs import limits
from rulekeep.engine.analysis.programs.actions.guesses import guess_task
from rulekeep.engine.analysis.programs.actions.network import source_host
from rulekeep.engine.analysis.programs.actions.registry import action
from rulekeep.engine.analysis.programs.actions.scripts import entered
from rulekeep.engine.analysis.programs.context import Context
from rulekeep.engine.analysis.programs.entries import Clause
from rulekeep.engine.analysis.programs.invocation import Invocation
from rulekeep.engine.analysis.programs.values import sanitised
from rulekeep.engine.analysis.programs.vocabulary import section
from rulekeep.rules.patterns import glob_matches

_VERSION = re.compile(r"(?<=[^/])[@=<>~!\[;: ].*", re.DOTALL)
_LOCAL = re.compile(r"\.{1,2}($|[/\[])|/|~")
_WORKSPACE_FOLDERS = ("packages", "apps", "services", "libs", ".")


def _spellings(package: str) -> list[str]:
    bare = package if "://" in package else _VERSION.sub("", package)
    return [bare, bare.replace("_", "-"), bare.rpartition("/")[2], package]


@action("install", "name global upgrade manifest index")
def install(call: Invocation, clause: Clause) -> None:
    """Named packages are added. With none, what the project already declares is installed."""
    names = [name for name in call.setting(clause, "name") if not _LOCAL.match(name)]
    machine_wide, upgrades = call.option(clause, "global"), call.option(clause, "upgrade")
    for name in names:
        if machine_wide or clause.settings.get("upgrade") != "yes":
            call.emit("package.global" if machine_wide else "package.add", name=_spellings(name))
        if upgrades or name.endswith("@latest"):
            call.emit("package.upgrade", name=_spellings(name))
    if not names:
        call.emit("package.upgrade" if upgrades else "package.install")
    if (names or upgrades or call.args.has("--package-lock-only", "--lockfile-only")) and not machine_wide:
        _edit_manifest(call, clause)
    sources = [
        *([host_of(index)] for index in call.setting(clause, "index")),
        *filter(None, map(source_host, names)),
    ]
    for hosts in sources or [[]]:
        call.emit("net.request", host=hosts)


@action("uninstall", "name manifest")
def uninstall(call: Invocation, clause: Clause) -> None:
    for spellings in [_spellings(name) for name in call.setting(clause, "name")] or [[]]:
        call.emit("package.remove", name=spellings)
        if "rulekeep" in spellings:
            call.emit("rulekeep.change")
    if not call.args.has("--global"):
        _edit_manifest(call, clause)


def _edit_manifest(call: Invocation, clause: Clause) -> None:
    locks = filter(call.context.exists, section("lock_files").get(call.program, "").split())
    if not call.args.has("--no-save") and call.args.subcommand[:1] not in (["pip"], ["tool"]):
        for path in (
            *call.setting(clause, "manifest"),
            *(() if call.args.has("--no-package-lock") else locks),
        ):
            call.touch("file.modify", path)


@action("package-script", "command each file table workspace everywhere or-program")
def package_script(call: Invocation, clause: Clause) -> None:
    """Runs a script of package.json, or of the `table` in another `file`, with its pre and post scripts."""
    for name, *arguments in filter(
        None, [call.setting(clause, "command"), *zip(call.setting(clause, "each"))]
    ):
        _run_script(call, clause, name, arguments)


def _run_script(call: Invocation, clause: Clause, name: str, arguments: list[str]) -> None:
    start, followed = call.mark(), False
    for manifest in _manifests(call, clause):
        scripts = _table(call.context, manifest, clause.settings.get("table", "scripts"))
        for matched in [key for key in scripts if glob_matches(name, key)][: limits.MAX_TURNS]:
            followed |= _follow(
                call, manifest, scripts, matched, [word for word in arguments if word != "--"]
            )
    if not followed and call.option(clause, "or-program") and _is_program(call.context, name):
        call.run([name, *arguments])
        return
    call.also_runs(call.program, "run", name, *arguments)
    if name not in ("install", "add", "publish"):
        call.also_runs(call.program, name, *arguments)
    guess_task(call, name, start, followed=followed)


def _is_program(context: Context, name: str) -> bool:
    """`yarn jest` runs a program; `yarn test` does not run `test`."""
    entry = context.analysis.catalogue.find(name)
    is_task = name in ("test", "watch", "format", "serve", "time", "env", "sync", "export", "clear", "reset")
    return not is_task and (entry is not None or "." in name)


def _follow(
    call: Invocation, manifest: Path, scripts: Mapping[str, Any], name: str, arguments: list[str]
) -> bool:
    for key in (f"pre{name}", name, f"post{name}"):
        if code := _code(scripts.get(key)):
            if not (context := entered(call.inner(), f"{manifest} {key}")):
                return False
            context.scope.cwd = manifest.parent
            call.run_source(f"{code} {shlex.join(arguments)}" if key == name else code, context)
    return True


def _code(script: Any) -> str:
    """A script is a command line, a list of them, or a table that holds one."""
    if isinstance(script, dict):
        script = next((script[key] for key in ("cmd", "shell", "command", "run") if key in script), "")
    lines = script if isinstance(script, list) else [script]
    return sanitised(" && ".join(line for line in lines if isinstance(line, str)))


def _manifests(call: Invocation, clause: Clause) -> list[Path]:
    context, file = call.context, clause.settings.get("file", "package.json")
    folders = chain([context.scope.cwd], context.scope.cwd.parents)
    nearest = next((folder for folder in folders if context.exists(str(folder / file))), context.scope.cwd)
    wanted = call.setting(clause, "workspace") or (["*"] if call.option(clause, "everywhere") else [])
    if not wanted:
        return [nearest / file]
    members = (path for folder in _WORKSPACE_FOLDERS for path in nearest.glob(f"{folder}/*/{file}"))
    return [
        manifest
        for manifest in islice(members, limits.MAX_TURNS)
        for names in [
            (
                manifest.parent.name,
                manifest.parent.relative_to(nearest),
                _table(context, manifest).get("name"),
            )
        ]
        if any(glob_matches(pattern.strip("./"), str(name)) for pattern in wanted for name in names)
    ]


def _table(context: Context, manifest: Path, keys: str = "") -> Mapping[str, Any]:
    text = context.read(str(manifest)) or ""
    try:
        table = tomllib.loads(text) if manifest.suffix != ".json" else json.loads(text)
    except ValueError:
        return {}
    for key in filter(None, keys.split(".")):
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}
