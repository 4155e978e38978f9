"""Sums up how well a figure is explained as a copy or as a result, and what else might have stood in its place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import floor, log, log10, log1p

import numpy as np

from agents.evidence.lookup.claims import Claim
from agents.evidence.scoring.copies import Place
from agents.evidence.scoring.derivations import WINDOW, Results
from agents.evidence.scoring.model import Features, Floats, flags
from agents.evidence.scoring.operands import Operand, Problem

_ROUNDED, _SILENTLY_ROUNDED, _ROUNDED_UP = 0.5, 0.1, 0.05
"""How often a result is rounded where the answer shows that, where it does not, and up to a whole count."""


@dataclass
class Copying:
    """The figures that a claim may be a copy of."""

    claim: Claim
    places: Sequence[Place]
    agreeing: int
    """This many of the first places have the claim's value."""
    pieces: list[Features]
    chances: Floats
    """Each place's probability, and last that of a figure which is no copy."""

    @property
    def chance(self) -> float:
        return float(self.chances[: self.agreeing].sum())

    @property
    def best(self) -> Place:
        return self.places[self.chances[: self.agreeing].argmax()]

    def features(self, taken: Collection[object], implied: Collection[object]) -> Features:
        """`taken` are the places that other figures copy, and `implied` those that their sums need unstated."""
        figure = self.claim.figure
        rivals = list(zip(self.places, self.chances, strict=False))[self.agreeing :]
        free = [(place, chance) for place, chance in rivals if place.key not in taken]
        near = slips(figure.values[0]) if figure.values else set()
        masses = {
            "copy": self.chance,
            "no copy": self.chances[-1],
            "copy among copies": self.chance / (self.chances[:-1].sum() + 1e-9),
            "best rival": max((chance for _, chance in rivals), default=0),
            "free rivals": sum(chance for _, chance in free),
            "slipped rivals": sum(chance for place, chance in free if near.intersection(place.figure.values)),
            "close rivals": sum(
                chance for place, chance in free if _is_close(figure.values, place.figure.values)
            ),
            "implied rivals": sum(chance for place, chance in free if place.key in implied),
        }
        is_exact = any(
            set(place.figure.values) & set(figure.values) for place in self.places[: self.agreeing]
        )
        return (
            _scaled(masses)
            | flags(
                stands=self.agreeing,
                stands_rounded=self.agreeing and figure.values and not is_exact,
                stands_as_another_family=self.agreeing and self.best.figure.family != figure.family,
                stands_precisely=is_exact and len(_digits(figure.values[0])) > 2,
                stands_taken=self.agreeing and self.best.key in taken,
                foreign=any(place.page.is_foreign(self.claim) for place in self.places[:1]),
            )
            | {"rivals": log1p(len(rivals)) / 3}
        )


@dataclass
class Derivation:
    """The results that a claim may be."""

    claim: Claim
    problem: Problem
    results: Results

    @cached_property
    def agreement(self) -> Floats:
        """For each result, how likely an author who reached it is to write the claim's figure."""
        figure, values = self.claim.figure, self.results.values
        if figure.kind == "date":
            return (np.abs(values - self.problem.value) <= (0.6 if figure.days[0].day else 15)).astype(float)
        found = np.zeros(len(values))
        for value, (low, high) in zip(figure.values, self.claim.ranges(), strict=True):
            found[
                (value - 1 < values)
                & (values < value)
                & (figure.family in ("count", "duration") and not value % 1)
            ] = _ROUNDED_UP
            found[(low <= values) & (values <= high)] = (
                _ROUNDED if self.claim.is_rounded else _SILENTLY_ROUNDED
            )
        for value in figure.values:
            found[np.isclose(values, value, rtol=1e-9)] = 1
        return found

    @cached_property
    def support(self) -> Floats:
        return self.agreement * self.results.chances[:-1]

    @property
    def chance(self) -> float:
        return float(self.support.sum())

    @property
    def by_luck(self) -> float:
        """The probability that any figure as precise as this one would have."""
        figure = self.claim.figure
        if self.problem.family == "point":
            return 0.02
        value, (low, high) = figure.values[0], self.claim.ranges()[0]
        step = 10.0 ** (floor(log10(value)) + 1 - len(_digits(value)))
        if figure.precision * value < 0.9:  # "8.0" is as precise as "8.1".
            step = min(step, figure.precision * value) or step
        return max(step, (high - low) * bool(self.claim.hedge)) / value / (2 * log(WINDOW))

    @property
    def operands(self) -> list[Operand]:
        """What goes into the likeliest way to the figure."""
        used = int(self.results.terms["used"][self.support.argmax()]) if self.chance else 0
        return [one for bit, one in enumerate(self.problem.operands) if used >> bit & 1]

    def features(self) -> Features:
        values, chances, value = self.results.values, self.results.chances[:-1], self.problem.value
        others = chances * (self.agreement == 0)
        is_close = (value / 1.3 <= values) & (values <= 1.3 * value)
        digits = len(_digits(value))
        rounded = np.array([float(f"{each:.{digits}g}") for each in values[others > 1e-4]])
        slipped = others[others > 1e-4] * np.isin(rounded, [*slips(value)])
        masses = {
            "result": self.chance,
            "exact result": self.support[self.agreement == 1].sum(),
            "best result": self.support.max(),
            "result among close ones": self.chance / (self.chance + others[is_close].sum() + 1e-9),
            "other result": others.max(),
            "close result": others[is_close].max(initial=0),
            "slipped result": slipped.max(initial=0),
            "unreached": self.results.chances[-1],
            "luck": self.by_luck,
        }
        odds = float(np.clip(log(self.chance / self.by_luck + 1e-3), -5, 5)) / 5
        return _scaled(masses) | {"searched": 1, "odds of a result": odds} | flags(follows=self.chance)


def describe(claim: Claim) -> Features:
    """Return the features of a figure itself and of its sentence."""
    figure = claim.figure
    value = figure.values[0] if figure.values else 0
    return dict.fromkeys([figure.family, *(f"cue {cue}" for cue in claim.cues)], 1.0) | flags(
        always=True,
        word=figure.kind == "word",
        one_or_two=0 < value < 3 and value % 1 == 0 and not figure.unit,
        small=0 < value <= 12 and value % 1 == 0 and not figure.unit,
        zero=figure.values and not value,
        one_digit=len(_digits(value)) == 1,
        three_digits=len(_digits(value)) > 2,
        has_noun=figure.noun,
        hedged=claim.hedge,
        version_like=claim.is_version,
        in_table=claim.header,
        in_list=claim.sentence.block.nested,
        advice=claim.sentence.is_advice,
        linked=claim.sentence.links,
        covered=claim.sentence.nearby,
    )


def slips(value: float) -> set[float]:
    """Return the figures that differ in one significant digit, in the order of two, or by a factor of ten."""
    digits, exponent = _digits(value), f"{value:e}".partition("e")[2]
    changed = [digits[:at] + new + digits[at + 1 :] for at in range(len(digits)) for new in "0123456789"]
    changed += [digits[:at] + digits[at + 1] + digits[at] + digits[at + 2 :] for at in range(len(digits) - 1)]
    found = {float(f"{each[0]}.{each[1:]}e{exponent}") for each in changed if each[0] != "0"}
    return (found | {value * 10, value / 10}) - {value}


def _is_close(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    return bool(ours and theirs) and ours[0] / 2.5 <= theirs[0] <= ours[0] * 2.5


def _scaled(masses: Features) -> Features:
    """Give each probability as it is, and on a logarithmic scale from 0 for next to nothing to 1."""
    return masses | {f"log {name}": max(0, 1 + log(mass + 1e-9) / 12) for name, mass in masses.items()}


def _digits(value: float) -> str:
    """Return the significant digits."""
    return f"{value:.9e}".partition("e")[0].replace(".", "").rstrip("0")
