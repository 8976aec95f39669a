"""What a session should do, in the plainest terms. It shares no code with the engine."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

Call = tuple[int, str]
"""A tool's index, and a target."""


@dataclass(frozen=True)
class ModelRule:
    verdict: str
    tool: int
    targets: frozenset[str]
    words: str
    ends: int | None = None
    """The hour at which it expires."""
    status: str = "active"


@dataclass
class Model:
    rules: dict[str, ModelRule] = field(default_factory=dict)
    changes: list[tuple[str, ModelRule, ModelRule]] = field(default_factory=list)
    """For undo: a rule's id, and the rule before and after."""
    grants: dict[Call, set[str]] = field(default_factory=dict)
    """For each approved call, the rules that it may pass."""
    refused: set[Call] = field(default_factory=set)
    hour: int = 0

    def having(self, *statuses: str) -> list[str]:
        return [rule_id for rule_id, rule in self.rules.items() if rule.status in statuses]

    def has_twin(self, of: ModelRule) -> bool:
        """Whether a rule on the same targets stands, which `of` would restate or replace."""
        standing = (self.rules[rule_id] for rule_id in self.having("active", "suspended"))
        return any(rule is not of and (rule.tool, rule.targets) == (of.tool, of.targets) for rule in standing)

    def change(self, rule_id: str, after: ModelRule) -> None:
        self.changes.append((rule_id, self.rules.get(rule_id, replace(after, status="revoked")), after))
        self.rules[rule_id] = after

    def undoable(self) -> list[tuple[str, ModelRule, ModelRule]]:
        return [change for change in self.changes if self.rules[change[0]] == change[2]]

    def undo(self) -> None:
        last = self.undoable()[-1]
        self.changes = [change for change in self.changes if change is not last]
        self.rules[last[0]] = last[1]
        self.expire()

    def expire(self) -> None:
        for rule_id in self.having("active", "suspended"):
            rule = self.rules[rule_id]
            if rule.ends is not None and self.hour >= rule.ends:
                self.rules[rule_id] = replace(rule, status="expired")

    def objectors(self, call: Call) -> set[str]:
        tool, target = call
        return {
            i for i in self.having("active") if self.rules[i].tool == tool and target in self.rules[i].targets
        }

    def decide(self, call: Call) -> str:
        """The verdict. A call that needs its grant spends it."""
        objectors = self.objectors(call)
        unexcused = objectors - self.grants.get(call, set())
        if not unexcused:
            if objectors:
                del self.grants[call]
            return "allow"
        denied = call in self.refused or any(self.rules[rule_id].verdict == "deny" for rule_id in unexcused)
        return "deny" if denied else "ask"
