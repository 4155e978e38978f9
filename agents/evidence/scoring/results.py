"""What the search found for one figure, given which of the answer's other results may be built on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.derivations import Results
from agents.evidence.scoring.model import Features, Floats, flags, scaled, softmax
from agents.evidence.scoring.operands import Operand
from agents.evidence.scoring.problem import GUESSED, Problem, digits
from agents.evidence.scoring.slips import slips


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

    @property
    def chance(self) -> float:
        return float(self.support.sum())

    @property
    def odds(self) -> float:
        """How many times likelier the figure is than any other that is as precise."""
        return self.chance / min(0.3, self.problem.target.by_luck)

    @property
    def operands(self) -> list[Operand]:
        """What goes into the likeliest way to the figure."""
        return self.operands_of(int(self.support.argmax())) if self.chance else []

    def operands_of(self, term: int) -> list[Operand]:
        used = int(self.results.terms["used"][term])
        return [one for bit, one in enumerate(self.offered) if used >> bit & 1]

    def features(self) -> Features:
        target, values, terms = self.problem.target, self.results.values, self.results.terms
        value, others = target.value, self.chances[:-1] * (self.support == 0)
        is_close, is_exact = np.abs(np.log(values / value)) < 0.26, np.isclose(values, value, rtol=1e-9)
        likely = np.flatnonzero(others > 1e-4)
        rounded = [float(f"{each:.{len(digits(value))}g}") for each in values[likely]]
        masses = {
            "result": self.chance,
            "exact result": self.support[is_exact].sum(),
            "result with no small constant": self.support[terms["used"] & GUESSED == 0].sum(),
            "short result": self.support[
                is_exact
                & (terms["left"] >= 0)
                & (np.maximum(terms["left"], terms["right"]) < (terms["left"] < 0).sum())
                & (terms["used"] & GUESSED == 0)
            ].sum(),
            "best result": self.support.max(),
            "result among close ones": self.chance / (self.chance + others[is_close].sum() + 1e-9),
            "other result": others.max(),
            "close result": others[is_close].max(initial=0),
            "slipped result": others[likely][np.isin(rounded, [*slips(value)])].max(initial=0),
            "unreached": self.chances[-1],
            "luck": target.by_luck,
        }
        found = scaled(masses) | {"searched": 1, "odds of a result": _on_scale(self.odds)}
        found["odds of an exact result"] = _on_scale(masses["exact result"] / target.by_luck)
        found["odds with no small constant"] = _on_scale(
            masses["result with no small constant"] / target.by_luck
        )
        found["operands on offer"] = len(self.offered) / 20
        if self.chance:
            best, used = self.support.argmax(), self.operands
            found["score of the result"] = max(-2, self.results.scores[best] / 10)
            exact = self.results.scores[:-1][is_exact & (self.support > 0)]
            found["exact score for its luck"] = (exact.max(initial=-20) - log(target.by_luck)) / 10
            found |= {"operands": len(used) / 4, "unstated operands": sum(not one.claims for one in used) / 4}
            found |= flags(follows=True, is_exact=is_exact[best], is_leaf=terms["operation"][best] < 0)
        return found


def _on_scale(odds: float) -> float:
    return float(np.clip(log(odds + 1e-3), -7, 7)) / 4
