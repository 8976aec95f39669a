"""Train the model that doubts leave, and print how well it does on unseen turns."""

import numpy as np
from corpus import FOLDS, written
from linear import Flags, Floats, fit, matrix, quantised, share, ship
from scipy import sparse

from rulekeep.grammar.scorer.leave import THRESHOLDS
from rulekeep.grammar.scorer.words import words

LABELS = ("leave", "part", "none")
SIDES = {"all": (["none"], ["leave", "part"]), "extent": (["part"], ["leave"])}
"""For each doubt, the labels that should raise it and those that should not."""


def row_for(inputs: sparse.csr_matrix, wanted: Flags, chosen: Flags) -> tuple[Floats, float]:
    return fit(inputs[chosen], wanted[chosen], np.ones(chosen.sum()))


def rebuild() -> None:
    examples = [example for block in written("leave", LABELS) for example in block]
    inputs = matrix([words(example.text) for example in examples])
    labels, folds = np.array([one.label for one in examples]), np.array([one.fold for one in examples])
    fitted = []
    for doubt, least in THRESHOLDS.items():
        wanted, unwanted = (np.isin(labels, side) for side in SIDES[doubt])
        raised = np.zeros(len(examples), dtype=bool)
        for fold in range(FOLDS):
            row, bias = row_for(inputs, wanted, (wanted | unwanted) & (folds != fold))
            raised[folds == fold] = inputs[folds == fold] @ row + bias > least
        counts = (f"{share(raised[side])} of {side.sum()}" for side in (wanted, unwanted))
        print("doubt about {}: rightly in {}, wrongly in {}".format(doubt, *counts))
        fitted.append(row_for(inputs, wanted, wanted | unwanted))
    ship(quantised(*map(np.array, zip(*fitted, strict=True))), "leave")
