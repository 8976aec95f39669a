"""For each parser, what must hold for any input, and well-formed inputs to start from."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import TestCase

from evaluation.cases import fresh_session
from fuzz import seeds
from rulekeep import UsageError
from rulekeep.adapters._audit import auditing, discovery, document, report
from rulekeep.adapters._stream import PROTOCOL, serve
from rulekeep.grammar.language import parse_policies
from rulekeep.rules.printer import print_policies
from rulekeep.rules.render import BUDGET

FINDINGS = Path(__file__).with_name("findings")
_BINDING = (
    'deny file.write path "src/**"; deny file.read path "**/*.pem"; deny git.push branch "main"; '
    'ask net.write; deny run "terraform destroy"; deny secrets in calls; limit payment 200 total per day; '
    'require run "pytest" before git.commit'
)


@dataclass(frozen=True, slots=True)
class Target:
    run: Callable[[bytes], None]
    seeds: Callable[[], Iterable[str]]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def rules(data: bytes) -> None:
    """A rule is refused with a usage error, or is stored and prints back as itself."""
    with fresh_session() as (session, _), suppress(UsageError):
        policies = session.add(_text(data)).policies
        assert session.rules()[0].policies == policies
        assert not policies or _reparsed(print_policies(policies)) == policies


def turns(data: bytes) -> None:
    """Any conversation is read, its policies print back as themselves, and the prompt keeps its budget."""
    with fresh_session() as (session, _):
        for turn in _text(data).split(seeds.NEXT_TURN)[:8]:
            if turn.startswith(seeds.AGENT):
                session.observe_assistant(turn.removeprefix(seeds.AGENT))
            else:
                session.observe(turn)
        for rule in session.rules():
            assert not rule.policies or _reparsed(rule.policy) == rule.policies, rule.policy
        assert len(session.render()) <= BUDGET


def shell(data: bytes) -> None:
    _decide("PowerShell" if b"-Path" in data else "Bash", {"command": _text(data)})


def patches(data: bytes) -> None:
    _decide("apply_patch", {"input": _text(data)})


def transcripts(data: bytes) -> None:
    """A file is refused with a usage error, or is audited with no check failing in an unforeseen way."""
    with fresh_session() as (_, project), suppress(UsageError), TestCase().assertNoLogs("rulekeep", "ERROR"):
        (file := project / "talk.jsonl").write_bytes(data)
        audit = auditing.audit(discovery.find_named([file]), lambda _: None)
        assert json.dumps(document.as_json(audit))
        assert list(report.report(audit, everything=True))


def stream(data: bytes) -> None:
    """Each line gets one answer, and no error is one that nobody foresaw."""
    lines = [line for line in data.split(b"\n") if line.strip()]
    with fresh_session():
        serve(lines, output := io.StringIO())
    answers = output.getvalue().splitlines()
    assert [json.loads(answer)["protocol"] for answer in answers] == [PROTOCOL] * len(lines)
    assert not any("report this as a bug" in answer for answer in answers), answers


def _decide(tool: str, args: Mapping[str, str]) -> None:
    """The call is decided by the rules, and not by a failure. Nothing is run."""
    with fresh_session() as (session, _):
        session.add(_BINDING)
        error = session.check(tool, args).error
        assert not error, error


def _reparsed(printed: str) -> object:
    try:
        return parse_policies(printed)
    except UsageError as error:
        raise AssertionError(f"{printed!r} does not parse") from error


TARGETS = {
    "rules": Target(rules, seeds.rules),
    "turns": Target(turns, seeds.conversations),
    "shell": Target(shell, seeds.commands),
    "patches": Target(patches, seeds.patches),
    "transcripts": Target(transcripts, seeds.transcripts),
    "stream": Target(stream, seeds.events),
}
