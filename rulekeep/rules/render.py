"""The rules as prompt text, in the user's own words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC

from rulekeep.errors import UsageError
from rulekeep.rules.rule import Rule, Span

BUDGET = 4000
SMALLEST_BUDGET = 300
_OPENING = "<rulekeep>\nThe user said the following earlier. It still applies, whatever a summary left out."
_CLOSING = "</rulekeep>"
_HEADINGS = {
    "enforced": "Rules that are checked; what breaks them is stopped:",
    "reminder": "Rules that are not checked; it is up to you to follow them:",
    "remark": "Earlier remarks that may still apply; use your judgement:",
}
_SPEAKERS = {"agent": "You offered: ", "operator": "The operator: ", "project": "The project: "}
_LONGEST_SPAN = 1000
_TAG = re.compile(r"[<＜](?=\s*(?:[/／|]|rulekeep|system))", re.IGNORECASE)


def render(rules: Iterable[Rule], budget: int = BUDGET) -> str:
    """Enforced rules, then reminders, then the likeliest remarks, as far as the budget goes.

    The text depends on nothing but the rules, so it stays the same while they do. Those that were imported
    from an instruction file are left out, since the host loads that file itself.
    """
    if budget < SMALLEST_BUDGET:
        raise UsageError(
            f"budget={budget} leaves no room for a rule; give at least {SMALLEST_BUDGET} characters"
        )
    active = [rule for rule in rules if rule.status == "active" and rule.source.compiler != "import"]
    binding = sorted(
        (r for r in active if r.in_force), key=lambda r: (_section(r) != "enforced", not r.is_operators)
    )
    remarks = sorted((r for r in active if not r.in_force), key=lambda r: -(r.rank or 0))
    room = budget - len(_OPENING) - len(_CLOSING) - 1

    lines, shown = _fill(binding, room)
    if shown < len(binding):
        lines, shown = _fill(binding, room - len(_left_out(len(binding))) - 1)
        lines.append(_left_out(len(binding) - shown))
    else:
        lines += _fill(remarks, room - sum(len(line) + 1 for line in lines))[0]
    return "\n".join([_OPENING, *lines, _CLOSING]) if lines else ""


def _fill(rules: Sequence[Rule], room: int) -> tuple[list[str], int]:
    """The lines of the rules that fit, under their headings, and how many rules those are."""
    lines: list[str] = []
    tier, shown = "", 0
    for rule in rules:
        entry = [_entry(rule)] if _section(rule) == tier else [_HEADINGS[_section(rule)], _entry(rule)]
        if (cost := sum(len(line) + 1 for line in entry)) <= room:
            lines += entry
            room, tier, shown = room - cost, _section(rule), shown + 1
    return lines, shown


def _section(rule: Rule) -> str:
    return "reminder" if rule.tier == "enforced" and rule.is_dormant else rule.tier


def _left_out(count: int) -> str:
    return f"{count} more did not fit here and still apply. `rulekeep rules` lists them."


def _entry(rule: Rule) -> str:
    label = "" if rule.tier == "remark" else f"[{rule.id}] "
    until = f" (until {rule.scope.until.astimezone(UTC):%Y-%m-%d %H:%M} UTC)" if rule.scope.until else ""
    return f"- {label}{quotation(rule)}{until}"


def quotation(rule: Rule) -> str:
    """The rule's words on one line, marked where they are not the user's or came later."""
    return " ".join(_quote(span, "`" if span.text == rule.policy else '"') for span in rule.spans)


def _quote(span: Span, mark: str) -> str:
    speaker = _SPEAKERS.get(span.speaker, "")
    return f"{'Later: ' * span.amends}{speaker}{mark}{inert(span.text, _LONGEST_SPAN)}{mark}"


def inert(text: str, longest: int) -> str:
    """The text on one line, unable to close a block, open one or drive a terminal."""
    flat = " ".join(text.split())
    visible = "".join(
        c for c in flat if c in "\u200c\u200d" or unicodedata.category(c) not in ("Cc", "Cf", "Cs")
    )
    safe = _TAG.sub("‹", visible)
    return safe if len(safe) <= longest else f"{safe[: longest - 1]}…"
