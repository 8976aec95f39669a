"""The texts for agents and compiler models, put together from wording.toml."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from rulekeep.rules.content import mask
from rulekeep.rules.conversation import Turn
from rulekeep.rules.data import load_toml
from rulekeep.rules.effects import EFFECTS, FACTS
from rulekeep.rules.patterns import KINDS
from rulekeep.rules.render import inert
from rulekeep.rules.rule import Rule

TOOL_NAME = "rulekeep_propose_rule"
_MOST_RULES = 60
_LONGEST_RULE = 300
_LONGEST_REPLY = 2000
_MOST_INVITED, _LONGEST_INVITED = 3, 100


@cache
def _wording(name: str) -> str:
    return str(load_toml(__package__, "wording.toml")[name])


def _language() -> str:
    names = {"effects": EFFECTS, "facts": sorted(FACTS), "kinds": KINDS}
    return _wording("language").format_map({key: " ".join(known) for key, known in names.items()})


def tool_description() -> str:
    return _wording("tool").format(language=_language())


def tool_schema() -> dict[str, Any]:
    properties = {name: {"type": "string", "description": _wording(name)} for name in ("quote", "policy")}
    return {"type": "object", "properties": properties, "required": ["quote"], "additionalProperties": False}


def invitation(rules: Sequence[Rule], *, command_for: str | None = None) -> str:
    """One line that asks the agent to propose these rules, with the tool or the command for a session."""
    if not rules:
        return ""
    means = _wording("by_command" if command_for else "by_tool")
    return _wording("invitation").format(
        words=", ".join(f'"{inert(rule.words, _LONGEST_INVITED)}"' for rule in rules[:_MOST_INVITED]),
        means=means.format(name=TOOL_NAME, session=shlex.quote(command_for or "")),
    )


def compiler_prompt(turn: Turn, agent_said: str, rules: Sequence[Rule]) -> str:
    """All that a compiler model is sent. What never changes comes first, so that it can be cached."""
    listed = [
        {"id": rule.id, "words": _masked(rule.words), "policy": _masked(rule.policy) or None}
        for rule in rules[-_MOST_RULES:]
    ]
    given = {
        "rules_in_force": listed,
        "agent_reply": agent_said[-_LONGEST_REPLY:],
        "user_message": turn.text.replace("\t", " "),
    }
    return _wording("compiler").format(language=_language(), input=json.dumps(given, ensure_ascii=False))


def repair_prompt(prompt: str, answer: str, faults: Iterable[str]) -> str:
    listed = "\n".join(f"- {fault}" for fault in faults)
    return _wording("repair").format(prompt=prompt, answer=answer[:_LONGEST_REPLY], faults=listed)


def _masked(text: str) -> str:
    return inert(mask(text), _LONGEST_RULE)
