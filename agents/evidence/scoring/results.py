"""What the search found for one figure, given which of the answer's other results may be built on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.derivations import Results
from agents.evidence.scoring.model import Features, Floats, log_scale, softmax
from agents.evidence.scoring.operands import Operand
from agents.evidence.scoring.problem import GUESSED, Problem
from agents.evidence.scoring.slips import are_slips

_CLOSE = 0.26
"""The logarithm of the factor within which a result is close to the figure."""
_OBVIOUS = 0.4


@dataclass
class Derivation:
    problem: Problem
    offered: list[Operand]
    results: Results
    barred: int = 0
    """A bit for each operand that may not be built on."""

    def given(self, trusted: Collection[Claim]) -> "Derivation":
        """Bar the open operands that are not trusted, so that two wrong figures cannot vouch for each other."""
        doubtful = [one.is_open and not any(each in trusted for each in one.claims) for one in self.offered]
        barred = sum(1 << bit for bit, is_doubtful in enumerate(doubtful) if is_doubtful)
        return self if barred == self.barred else Derivation(self.problem, self.offered, self.results, barred)

    @cached_property
    def chances(self) -> Floats:
        """Each term's probability, and last that of a figure which the search does not reach."""
        is_barred = np.append(self.results.terms["used"] & self.barred != 0, False)
        return softmax(np.where(is_barred, -np.inf, self.results.scores))

    @cached_property
    def support(self) -> Floats:
        """Each term's share in the figure's probability."""
        return self.problem.target.agreement(self.results.values) * self.chances[:-1]

    @cached_property
    def chance(self) -> float:
        return float(self.support.sum())

    @property
    def odds(self) -> float:
        """How many times likelier the figure is than any other that is as precise."""
        return self._against_luck(self.chance)

    @cached_property
    def solid_odds(self) -> float:
        """The odds without mere constants, or one figure changed by a guess: 19 from 18, or 12.4 from 12,400."""
        used = self.results.terms["used"]
        is_solid = np.bitwise_count(used & ~GUESSED) > (used & GUESSED != 0)
        return self._against_luck(float(self.support[is_solid].sum()))

    @cached_property
    def slipped(self) -> float:
        """The probability of the likeliest result that one slip of the pen turns into the figure."""
        likely = np.flatnonzero(self._others > 1e-4)
        slipped = likely[are_slips(self.problem.target.value, self.results.values[likely])]
        return float(self._others[slipped].max(initial=0))

    @property
    def is_near_miss(self) -> bool:
        """Whether an obvious result lies close to the figure, and is far likelier: $720 beside $680."""
        return bool(self._close.max(initial=0) > max(_OBVIOUS, 10 * self.chance))

    def features(self) -> Features:
        target, values, terms = self.problem.target, self.results.values, self.results.terms
        is_plain = terms["used"] & GUESSED == 0
        leaves = (terms["left"] < 0).sum()
        is_one_step = (terms["left"] >= 0) & (np.maximum(terms["left"], terms["right"]) < leaves)
        is_exact = np.isclose(values, target.value, rtol=1e-9)
        return {
            "searched": 1,
            "follows": self.chance > 0,
            "luck": log_scale(target.by_luck),
            "unreached": self.chances[-1],
            "result": self.chance,
            "result among close ones": self.chance / (self.chance + self._close.sum() + 1e-9),
            "other result": self._others.max(),
            "close result": self._close.max(initial=0),
            "slipped result": self.slipped,
            "odds of a result": log_scale(self.odds),
            "solid odds": log_scale(self.solid_odds),
            "odds with no small constant": log_scale(self.support[is_plain].sum() / target.by_luck),
            "odds of one step": log_scale(
                self.support[is_plain & is_one_step & is_exact].sum() / target.by_luck
            ),
        }

    def _against_luck(self, chance: float) -> float:
        return chance / min(0.3, self.problem.target.by_luck)

    @cached_property
    def _close(self) -> Floats:
        return self._others[np.abs(np.log(self.results.values / self.problem.target.value)) < _CLOSE]

    @cached_property
    def _others(self) -> Floats:
        """The probability of each term that has another value."""
        return np.where(self.support == 0, self.chances[:-1], 0)
