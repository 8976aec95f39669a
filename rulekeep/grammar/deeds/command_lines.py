"""Command lines as people quote them: with a prompt, variables and placeholders, or several in a row."""

from __future__ import annotations

import re

_OPENING = re.compile(r"^(?:[$>] +)?(?:[A-Z][A-Z0-9_]*=\S* +)*")
_PLACEHOLDER = re.compile(r"(?<= )(?:<[\w ./|-]+>|/?path/to/\S+|\[[\w .-]+\]|\.\.\.|…)(?= |$)")
_PART_OF_ARGUMENT = re.compile(r"<[\w-]+>")
_REDIRECTION = re.compile(r" +[\d&]?>>? ?(?:&\d|[\w./-]+)")
_STRING = r"""'[^']*'|"[^"]*"|\\."""
_STEP = re.compile(rf"(?:{_STRING}|[^;&]|(?<!&)&(?!&))+")
_STAGE = re.compile(rf"(?:{_STRING}|[^|])+")
_PIPED_DOWNLOAD = re.compile(r"(?:curl|wget)\b[^|]*\| *(?:sudo +)?(?:ba|z)?sh\b.*")
_PROGRAM = re.compile(r"[\w./~*-][\w./:*+-]*(?: |$)")
_INTERPRETER = re.compile(r"^(?:python3?|node|bash|sh) (?:[\w.-]*/)*(?=[\w-]+\.(?:py|[cm]?js|sh)(?: |$))")
_SETTING_UP = ("cd", "pushd", "source", ".", "export")


def tidied(line: str) -> str:
    """The line without what no call would repeat: `$ CI=1 git checkout <file>` is `git checkout *`."""
    line = _PLACEHOLDER.sub(lambda found: "" if found[0][0] in "[.…" else "*", _OPENING.sub("", line))
    return " ".join(_PART_OF_ARGUMENT.sub("*", line).split())


def without_interpreter(line: str) -> str:
    """`python manage.py flush` is `manage.py flush`, however the script is started."""
    return _INTERPRETER.sub("", line)


def steps_of(line: str) -> list[str]:
    """The commands that do the work of a line: `cd api && ruff check && pytest | tail` has two."""
    heads = (stage[0] for step in _STEP.findall(line) if (stage := _STAGE.match(step.strip())))
    steps = [tidied(_REDIRECTION.sub("", head)) for head in heads]
    return [step for step in steps if step and step.split()[0] not in _SETTING_UP]


def is_one_command(line: str) -> bool:
    """Whether a call could match it. A pattern stands for one program with its arguments."""
    whole = _STEP.fullmatch(line) and _STAGE.fullmatch(line)
    return bool(whole and _PROGRAM.match(line)) and not line.split()[0].isupper()


def is_piped_download(line: str) -> bool:
    return bool(_PIPED_DOWNLOAD.fullmatch(line))
