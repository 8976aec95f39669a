"""The command that reads past transcripts."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rulekeep.adapters._commands.app import AsJson, Commands
from rulekeep.adapters._commands.terminal import console, plain, print_json, say
from rulekeep.errors import UsageError
from rulekeep.rules.printable import printable

if TYPE_CHECKING:
    from rulekeep.adapters._audit.findings import Audit
    from rulekeep.adapters._audit.report import Line

_NONE_FOUND = """Claude Code, Codex and Gemini CLI have no past conversation in this project.
Run this in a folder where you have used one of them, or name transcripts:
  rulekeep audit FILE..."""
_OWN_PAGE = b"<title>rulekeep audit</title>"


def audit(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Transcripts, or folders of them. By default, this project's."
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a timeline as one page.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every conversation and call.")] = False,
    json: AsJson = False,
) -> None:
    """Find the rules in past transcripts, and which were dropped or broken. Changes nothing."""
    from rulekeep.adapters._audit.document import as_json
    from rulekeep.adapters._audit.report import report

    if html:
        _check_writable(html)
    result = _with_progress(files or [])
    if html:
        _write_page(html, result)
    if json:
        print_json(as_json(result))
    elif files or result.conversations or result.problems:
        _print(report(result, everything=everything))
    else:
        say(_NONE_FOUND)


def _with_progress(files: list[Path]) -> Audit:
    """Progress goes to standard error: a bar on a terminal, and elsewhere a line for every 100 MB."""
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

    from rulekeep.adapters._audit import auditing, discovery

    errors = Console(stderr=True, highlight=False)
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("Looking for transcripts", total=None)
        found = discovery.find_named(files) if files else discovery.find_for_project(Path.cwd())
        total, done = sum(transcript.total_size for transcript in found.conversations), 0
        progress.update(task, description="Reading", total=total)

        def advance(count: int) -> None:
            nonlocal done
            before, done = done, done + count
            progress.update(task, completed=done)
            if progress.disable and before // 10**8 < done // 10**8:
                errors.print(f"Read {done // 10**6:,} of {total // 10**6:,} MB")

        return auditing.audit(found, advance)


def _print(lines: Iterable[Line]) -> None:
    """Only on a terminal is a long line wrapped, beneath its own start."""
    from rich.text import Text

    out = console()
    for line in lines:
        margin = Text("  " * line.depth)
        if line.label:
            margin = Text.assemble(margin, (f"{line.turn:<9} ", "dim"), (f"{line.label:<9}", line.style))
        text = plain(line.text, "" if line.label else line.style)
        wraps = out.is_terminal and " " in line.text
        for part in text.wrap(out, max(20, out.width - len(margin))) if wraps else [text]:
            out.print(margin + part, soft_wrap=True)
            margin = Text(" " * len(margin))


def _check_writable(page: Path) -> None:
    """`--html *.jsonl` must not cost a transcript."""
    if not page.parent.is_dir() or page.is_dir():
        raise UsageError(f"cannot write {page}; name a file in a folder that exists")
    if page.is_file():
        with page.open("rb") as file:
            if (opening := file.read(2000)) and _OWN_PAGE not in opening:
                raise UsageError(f"{page} exists and is no earlier audit; name another file for --html")


def _write_page(page: Path, result: Audit) -> None:
    from rulekeep.adapters._audit.report import title_of
    from rulekeep.adapters._page.standalone import standalone

    timelines = [each.timeline | {"title": title_of(each)} for each in result.conversations if each.timeline]
    try:
        page.write_text(standalone(timelines), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {page}: {error.strerror}; name another file for --html") from None
    print(printable(f"Wrote the timeline to {page}."), file=sys.stderr)


COMMANDS: Commands = {"audit": audit}
