"""Read the labelled sentences, and make more by framing and joining them."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from rulekeep.grammar.scorer.model import LABELS

FOLDER = Path(__file__).parent
FOLDS = 5
_FRAMED = 0.5
_JOINED = 0.25
_PRECEDENCE = ("rule", "hold", "lift", "spec", "task", "other")
"""Two sentences joined into one take the label that comes first here."""


@dataclass(frozen=True)
class Example:
    """A labelled sentence. What is made from it stays in its fold, so no fold is tested on its own words."""

    label: str
    language: str
    text: str
    source: str
    fold: int


Turn = list[Example]


def written() -> list[Turn]:
    """The turns under turns/, and every other sentence as a turn of its own."""
    chance = random.Random(0)
    turns = []
    for path in sorted(FOLDER.rglob("*.tsv")):
        separator = "\n\n" if path.parent.name == "turns" else "\n"
        for block in path.read_text(encoding="utf-8").strip().split(separator):
            fold = chance.randrange(FOLDS)
            turns.append([_example(line, path, fold) for line in block.splitlines()])
    return turns


def _example(line: str, path: Path, fold: int) -> Example:
    fields = line.split("\t")
    if len(fields) != 3 or fields[0] not in LABELS:
        raise SystemExit(
            f"{path}: expected LABEL<TAB>LANGUAGE<TAB>SENTENCE with a label in {LABELS}: {line!r}"
        )
    label, language, text = fields
    return Example(label, language, text, path.relative_to(FOLDER).as_posix(), fold)


def derived(turns: list[Turn]) -> Iterator[Turn]:
    """Sentences in a frame, run-ons of two sentences, and rules set before an unrelated request."""
    chance = random.Random(1)
    frames = tomllib.loads((FOLDER / "frames.toml").read_text(encoding="utf-8"))
    examples = [turn[0] for turn in turns if len(turn) == 1 and turn[0].language in frames]
    partners: dict[tuple[str, int], list[Example]] = {}
    for example in examples:
        if example.label in ("task", "other"):
            partners.setdefault((example.language, example.fold), []).append(example)
    for example in examples:
        around = frames[example.language]
        partner = chance.choice(partners[example.language, example.fold])
        if chance.random() < _FRAMED:
            frame = chance.choice(around.get(chance.choice(["neutral", example.label]), around["neutral"]))
            yield [replace(example, text=frame.format(example.text.rstrip(".")))]
        if chance.random() < _JOINED:
            first, second = chance.sample([example, partner], 2)
            text = first.text.rstrip(".") + chance.choice(around["joints"]) + second.text
            yield [replace(example, text=text, label=min(first.label, second.label, key=_PRECEDENCE.index))]
        if example.label == "rule" and chance.random() < _JOINED / 2:
            yield [example, partner]
