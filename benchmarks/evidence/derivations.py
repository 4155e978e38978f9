"""Fits the weights of the search for a figure's arithmetic. Which derivation the author meant is not labelled."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from random import Random

import numpy as np

from agents.evidence.scoring.derivations import search
from agents.evidence.scoring.model import Floats, Linear
from agents.evidence.scoring.results import Derivation
from agents.evidence.scoring.steps import Operation

MOST_FEATURES = 20_000
RATE, DECAY = 0.15, 0.01


def unfitted() -> Linear:
    """Return weights that take on each new feature. Short derivations from the answer's own figures come first."""
    weights = Linear(defaultdict(count().__next__), np.zeros(MOST_FEATURES))
    for name in [
        *(each.name.lower() for each in Operation),
        "unstated",
        "constant",
        "sum",
        "sum of products",
    ]:
        weights.values[weights.rows[name]] = -2
    return weights


def fit_derivations(examples: Sequence[Derivation], weights: Linear, squares: Floats, epochs: int) -> None:
    """Run AdaGrad on the probability of the figures that right answers hold. `squares` is its memory."""
    for epoch in range(epochs):
        total = np.zeros(MOST_FEATURES)
        for each in Random(epoch).sample(examples, len(examples)):
            slopes = _slopes(
                Derivation(each.problem, each.offered, search(each.problem, weights, each.barred, aims=False))
            )
            squares += slopes**2
            weights.values += (
                RATE * (slopes - DECAY * weights.values * (np.abs(slopes) > 1e-3)) / np.sqrt(squares)
            )
            total += weights.values
    weights.values = total / len(examples)


def _slopes(found: Derivation) -> Floats:
    """Return how much more each feature is used on the ways to the figure than on all ways."""
    results, terms, tables = found.results, found.results.terms, found.results.tables
    support = np.append(found.support, found.chances[-1] * found.problem.target.by_luck)
    gains = support / support.sum() - found.chances
    uses = np.zeros(len(tables.scores))
    uses[tables.unreached], gains = gains[-1], gains[:-1]
    for pieces in results.endings:
        np.add.at(uses, pieces, gains)
    while len(reached := np.flatnonzero(gains)):  # Each term hands its gain down to its two parts.
        for pieces in terms["pieces"][reached].T:
            np.add.at(uses, pieces[pieces >= 0], gains[reached][pieces >= 0])
        steps = reached[terms["left"][reached] >= 0]
        gains = sum(np.bincount(terms[side][steps], gains[steps], len(terms)) for side in ("left", "right"))
    slopes = np.zeros(MOST_FEATURES)
    for start, part in zip(tables.starts, tables.parts, strict=False):
        slopes += np.bincount(part.rows, uses[start + part.items] * part.values, MOST_FEATURES)
    return slopes
