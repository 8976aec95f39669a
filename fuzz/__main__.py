"""Fuzz one parser with atheris: `python -m fuzz TARGET [libFuzzer's flags]`.

An input that crashes or hangs is written to fuzz/findings/TARGET, where the tests pick it up.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import atheris

_MOST_SEEDS = 500
_WORD = re.compile(rb"\w+\s*|[\x80-\xff]+|.", re.DOTALL)
_FIELD = re.compile(rb'(?<=": )("[^"]*"|\w+|\[[^][]*\]|\{[^{}]*\})')
_ODD_VALUES = rb"""
    null true -1 1e999 99999999999999999999 "" "\u0000" "\ud800" "~x" [] [null] [{}] [[1]] {} {"a":[]}
""".split()


def _with_another_value(data: bytes, chance: random.Random) -> bytes:
    """JSON that still parses, with one field of the wrong type or size."""
    field = chance.choice([*_FIELD.finditer(data), None])
    return data[: field.start(1)] + chance.choice(_ODD_VALUES) + data[field.end(1) :] if field else data


def _mutator(seeds: list[bytes]) -> Callable[[bytes, int, int], bytes]:
    """Flipped bytes seldom make another word, so most mutations splice in words from another seed."""

    def mutate(data: bytes, longest: int, seed: int) -> bytes:
        chance = random.Random(seed)
        if data[:1] in (b"{", b"[") and chance.random() < 0.5:
            return _with_another_value(data, chance)[:longest]
        if chance.random() < 0.3:
            return bytes(atheris.Mutate(data, longest))
        words, donor = _WORD.findall(data), _WORD.findall(chance.choice(seeds))
        at, start = chance.randint(0, len(words)), chance.randrange(len(donor))
        graft = donor[start : start + chance.choice((0, 1, 1, 2, 4, 12))] * chance.choice((1,) * 30 + (40,))
        words[at : at + chance.choice((0, 0, 1, 1, 3))] = graft
        return b"".join(words)[:longest]

    return mutate


def main() -> None:
    from fuzz.targets import FINDINGS, TARGETS

    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    arguments, flags = parser.parse_known_args()
    target, findings = TARGETS[arguments.target], FINDINGS / arguments.target
    findings.mkdir(parents=True, exist_ok=True)
    seeds = sorted({seed.encode(errors="replace") for seed in target.seeds() if seed})
    corpus = Path(tempfile.mkdtemp(prefix="rulekeep-fuzz-"))
    for number, seed in enumerate(random.sample(seeds, min(len(seeds), _MOST_SEEDS))):
        (corpus / str(number)).write_bytes(seed)
    target.run(seeds[-1])  # What loads on first use must not count as a hang.
    defaults = ["-max_total_time=600", "-timeout=30", "-max_len=4096", f"-artifact_prefix={findings}/"]
    atheris.Setup([sys.argv[0], *defaults, *flags, str(corpus)], target.run, custom_mutator=_mutator(seeds))
    atheris.Fuzz()


with atheris.instrument_imports(include=["rulekeep"]):  # rulekeep loads much of itself on first use.
    main()
