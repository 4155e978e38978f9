"""The fitted weights, and the scores that they give to named features."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import log
from pathlib import Path
from typing import NamedTuple, Self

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


class Sparse(NamedTuple):
    """The features of some items: each entry has an item's number, a weight's row and a value."""

    items: NDArray[np.int64]
    rows: NDArray[np.int64]
    values: Floats
    size: int


@dataclass(eq=False)
class Linear:
    """A weighted sum, for many items that each have few of the features."""

    rows: defaultdict[str, int]
    """A feature with no weight of its own gets the row that the dictionary makes for it."""
    values: Floats

    def encode(self, items: Sequence[Features]) -> Sparse:
        numbers = np.repeat(np.arange(len(items)), [len(item) for item in items])
        rows = np.array([self.rows[name] for item in items for name in item], dtype=int)
        return Sparse(
            numbers, rows, np.array([value for item in items for value in item.values()]), len(items)
        )

    def scores(self, items: Sparse) -> Floats:
        return np.bincount(items.items, self.values[items.rows] * items.values, items.size).astype(float)

    @classmethod
    def of(cls, weights: Features) -> Self:
        rows = defaultdict(int, {name: row for row, name in enumerate(weights, 1)})
        return cls(rows, np.array([0, *weights.values()], dtype=float))


@dataclass
class Model:
    copies: Network
    derivations: Linear
    verdict: Network


@cache
def fitted() -> Model:
    stored = json.loads(WEIGHTS.read_text("utf-8"))
    copies, verdict = (
        Network({name: row for row, name in enumerate(inner)}, np.array([*inner.values()]), np.array(outer))
        for inner, outer in (stored["copies"], stored["verdict"])
    )
    return Model(copies, Linear.of(stored["derivations"]), verdict)


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max())
    return odds / float(odds.sum())


def log_scale(odds: float) -> float:
    """Turn odds into a feature. It is bounded, so that no text lies far outside what the weights were fitted to."""
    return min(log(odds + 1e-3), 7) / 4


def flags(**facts: object) -> Features:
    """Return a feature for each fact that holds."""
    return {name: 1.0 for name, holds in facts.items() if holds}
