"""Train the model that tells what each sentence is, and print how well it does on unseen ones."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from corpus import FOLDS, Example, Turn, derived, written
from linear import Floats, fit, matrix, quantised, share, ship
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rulekeep.grammar.scorer import REMARK, REMINDER
from rulekeep.grammar.scorer.model import LABELS, Model, Reading, in_context, parts

DERIVED_WEIGHT = 0.4
"""What a made-up variant counts for, against a written sentence."""
TURN_WEIGHT = 2.0
"""Whole turns are the closest to real use, and the only evidence about neighbours."""


def first_stage(inputs: sparse.csr_matrix, labels: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fit each label against the rest."""
    rows, biases = zip(*(fit(inputs, labels == label, weights) for label in range(len(LABELS))), strict=True)
    return np.array(rows), np.array(biases)


def unseen_readings(
    examples: list[Example], inputs: sparse.csr_matrix, labels: Floats, weights: Floats
) -> Iterator[Reading]:
    """Read each example with a first stage trained on the other folds, as a new sentence would be read."""
    folds = np.array([example.fold for example in examples])
    readings = {}
    for fold in range(FOLDS):
        rest, held = folds != fold, np.flatnonzero(folds == fold)
        rows, biases = first_stage(inputs[rest], labels[rest], weights[rest])
        clauses = [parts(examples[at].text)[1:] for at in held]
        evidence = iter(matrix([part for found in clauses for part in found]) @ rows[0] + biases[0])
        for at, logits, found in zip(held, inputs[held] @ rows.T + biases, clauses, strict=True):
            readings[at] = Reading(logits, max([logits[0], *islice(evidence, len(found))]))
    return (readings[at] for at in range(len(examples)))


def train(turns: list[Turn], turn_weights: list[float]) -> tuple[Model, Floats]:
    """The model, and each sentence's cross-validated probability of each label."""
    examples = [example for turn in turns for example in turn]
    labels = np.array([LABELS.index(example.label) for example in examples])
    weights = np.repeat(turn_weights, [len(turn) for turn in turns])
    inputs = matrix([parts(example.text)[0] for example in examples])

    readings = unseen_readings(examples, inputs, labels, weights)
    contexts = [row for turn in turns for row in in_context(list(islice(readings, len(turn))))]
    second = LogisticRegression(C=0.1, max_iter=2000).fit(contexts, labels, sample_weight=weights)

    first = quantised(*first_stage(inputs, labels, weights))
    model = replace(first, context_rows=second.coef_.tolist(), context_biases=second.intercept_.tolist())
    return model, second.predict_proba(contexts)


def report(examples: list[Example], chances: Floats) -> None:
    """Print, for each file, the share of rules and of other sentences that reach each threshold."""
    is_rule = np.array([example.label == "rule" for example in examples])
    sources = np.array([example.source for example in examples])
    print(f"{'':24}{'sentences':>10}{'REMINDER: rules':>17}{'others':>8}{'REMARK: rules':>15}{'others':>8}")
    for name, chosen in [
        *((source, sources == source) for source in np.unique(sources)),
        ("all", sources != ""),
    ]:
        shares = [
            share(chances[chosen & side, 0] >= threshold)
            for threshold in (REMINDER, REMARK)
            for side in (is_rule, ~is_rule)
        ]
        print("{:24}{:10}{:>17}{:>8}{:>15}{:>8}".format(name, chosen.sum(), *shares))
    for label in ("lift", "hold"):
        wanted = np.array([example.label == label for example in examples])
        believed = chances[:, LABELS.index(label)] >= 0.5
        print(
            f"{label} at 0.5: {share(believed[wanted])} of {wanted.sum()}, others {share(believed[~wanted])}"
        )


def rebuild() -> None:
    turns = written("sentences", LABELS)
    variants = list(derived(turns))
    weights = [TURN_WEIGHT if len(turn) > 1 else 1.0 for turn in turns] + [DERIVED_WEIGHT] * len(variants)
    model, chances = train(turns + variants, weights)
    ship(model, "sentences")
    examples = [example for turn in turns for example in turn]
    report(examples, chances[: len(examples)])
