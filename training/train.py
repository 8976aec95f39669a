"""Rebuild the scorer's weights and print how well it does on sentences it was not trained on.

Run from the repository's root: `uv run --group train python training/train.py`.
"""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path

import numpy as np
from corpus import FOLDS, Example, Turn, derived, written
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rulekeep.grammar.scorer import REMARK, REMINDER
from rulekeep.grammar.scorer.features import BUCKETS, features
from rulekeep.grammar.scorer.model import LABELS, Model, Reading, in_context, parts
from rulekeep.grammar.scorer.words import Word

Floats = NDArray[np.float64]

FIT = 12.0
"""Inverse strength of the first stage's regularisation."""
DERIVED_WEIGHT = 0.4
"""What a made-up variant counts for, against a written sentence."""
TURN_WEIGHT = 2.0
"""Whole turns are the closest to real use, and the only evidence about neighbours."""


def matrix(rows: Sequence[list[Word]]) -> sparse.csr_matrix:
    """One row of feature values for each run of words."""
    columns: list[int] = []
    values: list[float] = []
    ends = [0]
    for words in rows:
        for buckets, value in features(words):
            columns += buckets
            values += [value] * len(buckets)
        ends.append(len(columns))
    result = sparse.csr_matrix((values, columns, ends), shape=(len(rows), BUCKETS))
    result.sum_duplicates()
    return result


def first_stage(inputs: sparse.csr_matrix, labels: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fit each label against the rest. Features that favour one side are regularised less (as in NBSVM)."""
    rows, biases = [], []
    present = (inputs > 0).astype(float)
    for label in range(len(LABELS)):
        wanted = labels == label
        inside, outside = (1 + present.T @ (weights * side) for side in (wanted, ~wanted))
        seen = inside + outside > 2
        ratio = np.log(inside / inside[seen].sum() * outside[seen].sum() / outside)
        emphasis = 0.5 + 0.6 * np.abs(ratio)
        fit = LogisticRegression(C=FIT, solver="liblinear", dual=True, tol=0.1, random_state=0)
        fit.fit(inputs @ sparse.diags(emphasis), wanted, sample_weight=weights)
        rows.append(fit.coef_[0] * emphasis)
        biases.append(fit.intercept_[0])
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

    rows, biases = first_stage(inputs, labels, weights)
    scale = float(np.abs(rows).max() / 127)
    model = Model(
        rows=np.round(rows / scale).astype(int).tolist(),
        scale=scale,
        biases=biases.tolist(),
        context_rows=second.coef_.tolist(),
        context_biases=second.intercept_.tolist(),
    )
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


def share(hits: NDArray[np.bool_]) -> str:
    """A percentage, or a dash for a file that has no such sentence."""
    return f"{hits.mean():.1%}" if hits.size else "-"


def main() -> None:
    """Train on everything under training/ and write the weights into the package."""
    turns = written()
    variants = list(derived(turns))
    weights = [TURN_WEIGHT if len(turn) > 1 else 1.0 for turn in turns] + [DERIVED_WEIGHT] * len(variants)
    model, chances = train(turns + variants, weights)
    Path(str(files("rulekeep.grammar.scorer") / "weights.bin")).write_bytes(model.to_bytes())
    examples = [example for turn in turns for example in turn]
    report(examples, chances[: len(examples)])


if __name__ == "__main__":
    main()
