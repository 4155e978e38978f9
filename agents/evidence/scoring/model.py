"""The fitted weights, and the scores that they give to named features."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Features = dict[str, float]
Floats = NDArray[np.float64]
WEIGHTS = Path(__file__).with_name("weights.json")


@dataclass
class Network:
    """A weighted sum of the features, plus one small hidden layer for what they mean together."""

    rows: dict[str, int]
    inner: Floats
    """A row for each feature. Column 0 goes straight to the score, and the others to the hidden layer."""
    outer: Floats

    def scores(self, items: Sequence[Features]) -> Floats:
        layer = self.matrix(items) @ self.inner
        return layer[:, 0] + np.maximum(layer[:, 1:], 0) @ self.outer

    def matrix(self, items: Sequence[Features]) -> Floats:
        """Return a row of values for each item. A feature with no weight is left out."""
        values = np.zeros((len(items), len(self.rows) + 1))
        for row, features in zip(values, items, strict=True):
            row[[self.rows.get(name, -1) for name in features]] = list(features.values())
        return values[:, :-1]


@dataclass
class Model:
    copies: Network
    derivations: Features
    verdict: Network


@cache
def fitted() -> Model:
    stored = json.loads(WEIGHTS.read_text("utf-8"))
    copies, verdict = (
        Network({name: row for row, name in enumerate(inner)}, np.array([*inner.values()]), np.array(outer))
        for inner, outer in (stored["copies"], stored["verdict"])
    )
    return Model(copies, stored["derivations"], verdict)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max())
    return odds / odds.sum()


def flags(**facts: object) -> Features:
    """Return a feature for each fact that holds."""
    return {name: 1.0 for name, holds in facts.items() if holds}
