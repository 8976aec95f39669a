"""Writing an OPA bundle to a folder."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path

from rulekeep.adapters._opa.documents import DATA, Export, catalogue, digest, rego
from rulekeep.errors import UsageError

_ROOTS = ["rulekeep", DATA]


def write_bundle(folder: Path, exports: Sequence[Export]) -> None:
    """Write it, or bring it up to date. Each file is replaced whole, since OPA may be watching."""
    sessions = {export.session: export.document for export in exports}
    manifest = {"revision": digest([rego(), catalogue(), sessions]), "roots": _ROOTS, "rego_version": 1}
    contents = {
        ".manifest": _as_json(manifest),
        "rulekeep/rulekeep.rego": rego(),
        f"{DATA}/catalogue/data.json": _as_json(catalogue()),
        f"{DATA}/sessions/data.json": _as_json(sessions),
    }
    try:
        if (
            not _is_ours(folder)
            and folder.exists()
            and any(not p.name.startswith(".git") for p in folder.iterdir())
        ):
            raise UsageError(
                f"{folder} holds files that are no bundle of rulekeep's; name a new or empty folder"
            )
        for name, text in contents.items():
            _replace(folder / name, text)
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}; name another folder") from None


def _is_ours(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / ".manifest").read_bytes())["roots"] == _ROOTS)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
