"""Fits the weights of the search for a figure's arithmetic. Which derivation the author meant is not labelled."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np

from agents.evidence.scoring.derivations import OPERATIONS, search
from agents.evidence.scoring.model import Features
from agents.evidence.scoring.verdict import Derivation

START: Features = dict.fromkeys(OPERATIONS, -2.0) | {"unstated": -1, "constant": -1, "sum": -2}
"""The weights before the fit: short derivations from the answer's own figures come first."""


def fit_derivations(
    examples: Sequence[Derivation], start: Features, *, epochs: int, rate: float = 0.25, decay: float = 0.003
) -> Features:
    """Run AdaGrad on the probability of the figures that right answers hold."""
    weights, squares = defaultdict(float, start), defaultdict[str, float](lambda: 0.5)
    for epoch in range(epochs):
        for each in Random(epoch).sample(examples, len(examples)):
            found = Derivation(each.claim, each.problem, search(each.problem, weights))
            for name, slope in _slopes(found).items():
                squares[name] += slope**2
                weights[name] += rate * (slope - decay * weights[name]) / squares[name] ** 0.5
    return dict(weights)


def _slopes(found: Derivation) -> Counter[str]:
    """Return how much more each feature is used on the ways to the figure than on all ways."""
    results, terms = found.results, found.results.terms
    support = np.append(found.support, results.chances[-1] * found.by_luck)
    gains = support / support.sum() - results.chances
    uses = np.bincount(np.append(results.endings, len(results.pieces) - 1), gains)
    gains, reached = gains[:-1], np.arange(len(terms))
    while len(reached):  # Each term hands its gain down to its two parts.
        for pieces in terms["pieces"][reached].T:
            np.add.at(uses, pieces[pieces >= 0], gains[reached][pieces >= 0])
        steps = reached[terms["left"][reached] >= 0]
        gains = sum(np.bincount(terms[side][steps], gains[steps], len(terms)) for side in ("left", "right"))
        reached = np.flatnonzero(gains)
    slopes = Counter[str]()
    for index in np.flatnonzero(np.abs(uses) > 1e-3):
        slopes.update({name: uses[index] * value for name, value in results.pieces[index].items()})
    return slopes
