"""Seeded pairs of rules and effects. Most patterns are bent copies of values, so that the two nearly meet."""

import random
import shlex
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from pydantic import ValidationError

from rulekeep.rules import policies as p
from rulekeep.rules.effects import EFFECTS, Command, Effect, facts_of, lineage
from rulekeep.rules.patterns import KINDS
from rulekeep.rules.rule import Rule, Source, Span

SOURCE = Source(turn=1, time=datetime(2026, 1, 1, tzinfo=UTC), compiler="api")
COMMON = ["run"] * 4 + [
    "file.read",
    "file.modify",
    "file.delete",
    "git.push",
    "message.send",
    "net.write",
    "payment",
]
PLAIN = ["a", "b", "ab", "main", "src", "Push", "x.py", "ann@example.com", "api.example.com", "#ops"]
ODD = [
    "straße",
    "İs",
    "ΟΔΟΣ",
    "aéc",
    "ﬁn",
    "ꭰ",
    "😀",
    "[id]",
    "{a,b}",
    "a\\",
    "a+b",
    "a b",
    "a\n",
    "$^(|",
    "<0>;",
    "",
]
PARTS = ["..", "..", ".", "tests", ".env", ".env.example", "docs", "yarn.lock", "id_rsa.pub", "k.pem"]
STARTS = ["", "", "", "", "/", "~/", "~", "../", "./", "C:/"]
FLAGS = ["-f", "-r", "-F", "--force", "--mode=fast", "--mode=[a]", "--x=é"]
FLAG_PATTERNS = [
    "-rf",
    "--mode=*",
    "--mode=[a-f]ast",
    "--[!a-e]orce",
    "--[z-a]orce",
    "--mode=[a]",
    "--x=?",
    "--mode=[*",
]
AMOUNTS = ["0", "0.1", "0.10", "99.99", "100", "100.01", "1e3", "123456789012345678"]


class Pair(NamedTuple):
    rules: list[Rule]
    effects: list[Effect]


def pairs(count, seed):
    dice = Dice(seed)
    for _ in range(count):
        effects = [dice.effect() for _ in range(dice.choice([1, 1, 2, 3]))]
        yield Pair([dice.rule(f"r{n + 1}", effects) for n in range(dice.choice([1, 1, 2, 3]))], effects)


class Dice(random.Random):
    def chance(self, share):
        return self.random() < share

    def word(self):
        return self.choice(ODD if self.chance(0.25) else PLAIN)

    def value(self, fact):
        if fact == "path":
            parts = [
                self.choice(PARTS) if self.chance(0.4) else self.word() for _ in range(self.randint(1, 4))
            ]
            return self.choice(STARTS) + "/".join(parts)
        if fact == "command":
            return shlex.join([self.word(), *self.words(), *self.sample(FLAGS, self.randint(0, 2))])
        return self.choice(p.MEDIA) if fact == "medium" else self.word()

    def words(self):
        return [self.choice(["", "", "", "./"]) + self.word() for _ in range(self.randint(0, 4))]

    def effect(self):
        name = self.choice(COMMON if self.chance(0.8) else list(EFFECTS))
        known = sorted(facts_of(name) - {"kind"})
        facts = {
            fact: tuple(self.value(fact) for _ in range(self.choice([1, 1, 2])))
            for fact in known
            if fact != "amount" and self.chance(0.9)
        }
        command = Command(self.word(), tuple(self.words()), frozenset(self.sample(FLAGS, self.randint(0, 4))))
        amount = Decimal(self.choice(AMOUNTS)) * self.choice([1, 1, 1, -1])
        return Effect(
            name,
            facts,
            command=command if "command" in known and self.chance(0.7) else None,
            amount=amount if "amount" in known and self.chance(0.7) else None,
            unknown=frozenset(fact for fact in known if self.chance(0.4 if fact == "amount" else 0.12)),
            certain=self.chance(0.9),
        )

    def rule(self, rule_id, effects):
        policies = [self.policy(self.choice(effects)) for _ in range(self.choice([1, 1, 1, 2]))]
        status = "active" if self.chance(0.95) else self.choice(["suspended", "revoked", "expired"])
        spans = (Span(text=self.word()),)
        return Rule(
            id=rule_id, spans=spans, policies=policies, sure=self.chance(0.92), status=status, source=SOURCE
        )

    def policy(self, effect):
        while True:
            with suppress(ValidationError):
                if self.chance(0.02):
                    return p.Halt()
                action = self.action(effect)
                unless = tuple(self.action(effect) for _ in range(self.choice([0, 0, 0, 1, 2])))
                return (
                    p.ActionApproval(action=action, unless=unless)
                    if self.chance(0.3)
                    else p.deny(action, unless)
                )

    def action(self, effect):
        name = self.choice([effect.name, effect.name, *sorted(lineage(effect.name))])
        name = self.choice(list(EFFECTS)) if self.chance(0.04) else name
        telling = sorted(facts_of(name) & facts_of(effect.name) - {"via", "env"}) or ["env"]
        facts = {
            self.choice(telling if self.chance(0.9) else ["via"])
            for _ in range(self.choice([0] + [1] * 12 + [2] * 3))
        }
        near = abs(effect.amount) if effect.amount is not None and self.chance(0.5) else self.choice(AMOUNTS)
        bound = p.Bound(comparison=self.choice([">", ">=", "<", "<="]), amount=near)
        where = [
            p.Selector(fact=fact, values=[self.pattern(fact, effect) for _ in range(self.choice([1, 1, 2]))])
            for fact in sorted(facts - {"amount"})
        ]
        return p.Action(effect=name, where=where, bound=bound if "amount" in facts else None)

    def pattern(self, fact, effect):
        if fact == "kind":
            return self.choice(["secrets", "dotenv", "outside", "tests"] if self.chance(0.7) else list(KINDS))
        if fact == "medium":
            return self.choice(p.MEDIA)
        if fact == "command" and effect.command:
            return self.command_pattern(effect.command)
        value = self.choice(effect.facts.get(fact) or [self.value(fact)])
        if fact == "path":
            return self.path_pattern(value)
        shortened = value.partition(".")[2] if fact == "host" else value.removeprefix("#")
        return self.bent(shortened if self.chance(0.4) else value)

    def path_pattern(self, path):
        if path.startswith("../") and self.chance(0.3):
            return self.choice([".", "./**", "./*", "**", "../**"])
        parts = path.split("/")
        parts = parts[self.randrange(len(parts)) if self.chance(0.25) else 0 :]
        parts = parts[: self.randint(1, len(parts))] if self.chance(0.4) else parts
        parts = [self.choice(["*", "**", "??"]) if self.chance(0.25) else self.bent(part) for part in parts]
        start = self.choice(["./", "./", "**/", *STARTS]) if self.chance(0.3) else ""
        return start + self.choice("////\\").join(parts) + self.choice(["", "", "", "/", "/**"])

    def command_pattern(self, command):
        words = [self.bent(word.removeprefix("./")) for word in command.words if self.chance(0.75)]
        if self.chance(0.25):
            words = [*words[:1], *self.choices(words, k=min(2, len(words)))]
        flags = [flag for flag in sorted(command.flags) if self.chance(0.3)]
        flags += [self.choice(FLAG_PATTERNS + FLAGS)] if self.chance(0.3) else []
        return shlex.join(["*" if self.chance(0.2) else self.bent(command.program), *words, *flags])

    def bent(self, text):
        at = self.randint(0, len(text))
        return self.choice(
            [
                *[text] * 6,
                text.upper(),
                text.casefold(),
                f"{text[:at]}*",
                f"*{text[at:]}",
                f"{text[:at]}?{text[at + 1 :]}",
                f"{text}*{text}",
                text[:at],
            ]
        )
