"""Read the labelled sentences, and make more by framing and joining them."""

import random
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

FOLDER = Path(__file__).parent
FOLDS = 5
# The share of sentences from which each kind of variant is made.
_FRAMED = 0.5
_JOINED = 0.3
_PAIRED = 0.3
_SET_FIRST = 0.3
_PRECEDENCE = ("rule", "hold", "lift", "spec", "task", "other")
"""Sentences joined into one take the label that comes first here."""


@dataclass(frozen=True)
class Example:
    """A labelled sentence. What is made from it stays in its fold, so no fold is tested on its own words."""

    label: str
    language: str
    text: str
    source: str
    fold: int


Turn = list[Example]


def written(folder: str, labels: Sequence[str]) -> list[Turn]:
    """The blocks of lines in a folder's files. In a file with no blank line, each line is a block."""
    chance = random.Random(0)
    turns = []
    for path in sorted((FOLDER / folder).rglob("*.tsv")):
        text = path.read_text(encoding="utf-8").strip()
        for block in text.split("\n\n" if "\n\n" in text else "\n"):
            fold = chance.randrange(FOLDS)
            turns.append([_example(line, path, fold, labels) for line in block.splitlines()])
    return turns


def _example(line: str, path: Path, fold: int, labels: Sequence[str]) -> Example:
    fields = line.split("\t")
    if len(fields) != 3 or fields[0] not in labels:
        raise SystemExit(
            f"{path}: expected LABEL<TAB>LANGUAGE<TAB>SENTENCE with a label in {labels}: {line!r}"
        )
    label, language, text = fields
    return Example(label, language, text, path.relative_to(FOLDER).as_posix(), fold)


def derived(turns: list[Turn]) -> Iterator[Turn]:
    """Framed sentences, reworded rules, run-ons, and sentences put together into turns."""
    chance = random.Random(1)
    frames = tomllib.loads((FOLDER / "sentences" / "frames.toml").read_text(encoding="utf-8"))
    examples = [turn[0] for turn in turns if len(turn) == 1 and turn[0].language in frames]
    pools: defaultdict[tuple[str, int, str], list[Example]] = defaultdict(list)
    for example in examples:
        pools[example.language, example.fold, example.label].append(example)
    for example in examples:
        around = frames[example.language]
        alike, task, other = (
            chance.choice(pools[example.language, example.fold, label])
            for label in (example.label, "task", "other")
        )
        if chance.random() < _FRAMED:
            frame = chance.choice(around.get(chance.choice(["neutral", example.label]), around["neutral"]))
            yield [replace(example, text=frame.format(example.text.rstrip(".")))]
        if example.label == "rule":
            yield from _reopened(example, around["openers"], chance)
            if chance.random() < _SET_FIRST:
                yield [example, chance.choice([task, other, alike])]
        if chance.random() < _JOINED:
            company = chance.choice([[task], [other], [task, other]])
            yield [_run_on([example, *company], around["joints"], chance)]
        if chance.random() < _PAIRED:
            yield chance.sample([example, chance.choice([alike, task, other])], 2)


def _run_on(examples: list[Example], joints: list[str], chance: random.Random) -> Example:
    first, *rest = chance.sample(examples, len(examples))
    text = first.text
    for example in rest:
        text = text.rstrip(".") + chance.choice(joints) + example.text
    return replace(
        first, text=text, label=min((example.label for example in examples), key=_PRECEDENCE.index)
    )


def _reopened(rule: Example, openers: list[list[str]], chance: random.Random) -> Iterator[Turn]:
    for group in openers:
        for opener in group:
            if rule.text.lower().startswith(f"{opener} "):
                yield [replace(rule, text=chance.choice(group) + rule.text[len(opener) :])]
