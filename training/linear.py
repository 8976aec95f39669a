"""Fit the linear stage that both of the scorer's models have."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from rulekeep.grammar.scorer.features import BUCKETS, features
from rulekeep.grammar.scorer.model import Model
from rulekeep.grammar.scorer.words import Word

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

FIT = 12.0
"""Inverse strength of the regularisation."""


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


def fit(inputs: sparse.csr_matrix, wanted: Flags, weights: Floats) -> tuple[Floats, float]:
    """One row and its bias. Features that favour one side are regularised less (as in NBSVM)."""
    present = (inputs > 0).astype(float)
    inside, outside = (1 + present.T @ (weights * side) for side in (wanted, ~wanted))
    seen = inside + outside > 2
    ratio = np.log(inside / inside[seen].sum() * outside[seen].sum() / outside)
    emphasis = 0.5 + 0.6 * np.abs(ratio)
    model = LogisticRegression(C=FIT, solver="liblinear", dual=True, tol=0.1, random_state=0)
    model.fit(inputs @ sparse.diags(emphasis), wanted, sample_weight=weights)
    return model.coef_[0] * emphasis, float(model.intercept_[0])


def quantised(rows: Floats, biases: Floats) -> Model:
    """The rows as signed bytes."""
    scale = float(np.abs(rows).max() / 127)
    return Model(np.round(rows / scale).astype(int).tolist(), scale, biases.tolist())


def ship(model: Model, name: str) -> None:
    """Write the weights into the package."""
    Path(str(files("rulekeep.grammar.scorer") / f"{name}.bin")).write_bytes(model.to_bytes())


def share(hits: Flags) -> str:
    """A percentage, or a dash where there is nothing to count."""
    return f"{hits.mean():.1%}" if hits.size else "-"
