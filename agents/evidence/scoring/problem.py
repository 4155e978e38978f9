"""What the search for a figure's arithmetic is given: the figure, and the terms to start from."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from math import floor, log, log10
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.model import Features, Floats


class Family(IntEnum):
    """A point is a date, a year or a time of day. A bare number says neither its unit nor what it counts."""

    COUNT, PERCENT, MONEY, DURATION, MEASURE, POINT, CONSTANT, BARE = range(8)


RELATIONS = ("in one text", "in one sentence", "side by side", "counting the same", "labelled alike")
"""How two operands may stand to each other, from the lowest bit up."""
GROUPS = ("request", "before_in_sentence", "after_in_sentence")
"""The features of the operands that a derivation is expected to use."""
CONSTANTS = (1, 2, 3, 4, 5, 7, 10, 12, 24, 30, 52, 60, 100, 365, 730, 1000, 1024, 3600, 1e6)
GUESSES = (1, 2, 3, 4, 5, 10, 1000, 1e6)
"""The constants that turn a figure into a bad copy of itself as easily as into a result."""
GUESSED = 1 << 62
"""The bit in `used` for one of those."""
TERM = np.dtype(
    [(name, "f8") for name in ("value", "size", "score")]
    + [
        (name, "i8")
        for name in ("family", "dimension", "used", "anchor", "left", "right", "operation", "constant")
    ]
    + [("pieces", "i8", 5)]
)
"""An operand or a result. `used` has a bit for each operand in it, and `anchor` is the first of those."""
LUCK = 0.02
"""The probability of a figure by luck, where its precision does not tell."""
_WINDOW = 3
"""Only the results within this factor of a figure compete with it."""
_WINDOW_DAYS = 4000
_ROUNDED_UP = 0.3
"""How much less a result counts if the figure is the next whole number up, as for "11 boxes"."""


@dataclass
class Target:
    claim: Claim
    value: float
    size: float
    family: Family

    @property
    def style(self) -> str:
        return "a hedged" if self.claim.hedge else "a rounded" if self.claim.is_rounded else "a plain"

    @cached_property
    def steps(self) -> tuple[float, float]:
        """The place values of its last significant digit and of its last written one."""
        if self.family == Family.POINT:
            return 1, 1
        significant = 10.0 ** (floor(log10(self.value)) + 1 - len(digits(self.value)))
        written = min(significant, self.claim.figure.precision * self.value or 1)
        return written if written < 0.9 else significant, written  # "8.0" is as precise as "8.1".

    @property
    def by_luck(self) -> float:
        """The probability that any figure as precise as this one would have."""
        if self.family == Family.POINT:
            return LUCK
        low, high = self._ranges[0]
        return max(self.steps[0], (high - low) * bool(self.claim.hedge)) / self.value / (2 * log(_WINDOW))

    @cached_property
    def bounds(self) -> tuple[float, float]:
        low, high = self._ranges[0]
        return min(low, self.value - 1 if self._may_round_up else low), high

    def is_near(self, values: Floats) -> NDArray[np.bool_]:
        if self.claim.figure.kind == "date":
            return np.abs(values - self.value) < _WINDOW_DAYS
        return (self.value / _WINDOW < values) & (values < self.value * _WINDOW)

    def agreement(self, values: Floats) -> Floats:
        """Say for each result whether an author who reached it may write this figure."""
        is_just_below = (self.value - 1 < values) & (values < self.value)
        found = np.where(is_just_below & self._may_round_up, _ROUNDED_UP, 0)
        for low, high in self._ranges:
            found[(low <= values) & (values <= high)] = 1
        return found

    @property
    def _may_round_up(self) -> bool:
        return self.family in (Family.COUNT, Family.BARE, Family.DURATION) and not self.value % 1

    @cached_property
    def _ranges(self) -> list[tuple[float, float]]:
        if days := self.claim.figure.days:
            return [(self.value - reach, self.value + reach) for reach in [0.6 if days[0].day else 15]]
        return self.claim.ranges()


@dataclass
class Problem:
    target: Target
    dimension: int
    """The target's, as the terms number it."""
    cues: list[str]
    leaves: NDArray[Any]
    pieces: list[Features]
    """The features of each leaf."""
    relations: NDArray[Any]
    """For each two operands, a bit for each of `RELATIONS`."""
    groups: list[int]
    """For each of `GROUPS`, a bit for each operand in it."""
    open: int
    """A bit for each operand that only the answer states, and that so needs a derivation of its own."""


def digits(value: float) -> str:
    """Return the significant digits."""
    return f"{value:.9e}".partition("e")[0].replace(".", "").rstrip("0")
