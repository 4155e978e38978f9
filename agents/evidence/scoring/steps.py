"""The operations of a derivation: which terms each suits, what it comes to, and the features that score it.

A piece is one set of features, such as those of "money times a count". Terms point to the pieces that they are made of.
"""

from collections.abc import Mapping
from enum import IntEnum
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evidence.scoring.model import Features, Floats, Linear, Sparse
from agents.evidence.scoring.problem import CONSTANTS, GROUPS, RELATIONS, Family, Problem

Columns = Mapping[str, NDArray[Any]]
"""The `FIELDS` of some terms."""
FIELDS = ("value", "size", "score", "family", "dimension", "used", "anchor", "operation", "constant")


class Operation(IntEnum):
    PLUS, MINUS, TIMES, OVER, SHARE, RISE, FALL, ADD_RATE, TAKE_RATE, NET_OF_RATE = range(10)


SHARES = [Operation.SHARE, Operation.RISE, Operation.FALL]
_DIVIDES = np.isin([*Operation], [Operation.OVER, Operation.SHARE])
_STEPS = [operation.name.lower() for operation in Operation]
_FORMS = ["leaf", *_STEPS]
_FAMILIES = [family.name.lower() for family in Family]
_MOST_COUNTED = 6
_UNITS = ("another dimension", "another unit", "the unit")
_ROUNDNESS = ("as round", "as precise", "more precise")


def outcomes(one: Columns, other: Columns) -> Floats:
    """Return a row of results for each operation."""
    alike = one["dimension"] == other["dimension"]
    a, b = one["value"], other["value"] * np.where(alike, other["size"] / one["size"], 1)
    factor = other["value"] / np.where(other["family"] == Family.PERCENT, 100, 1)
    with np.errstate(all="ignore"):
        share = 100 * a / b
        plain = [a + b, a - b, a * factor, a / np.where(alike, b, factor), share, share - 100, 100 - share]
        return np.array([*plain, a * (1 + factor), a * (1 - factor), a / (1 + factor)])


def may_end(terms: NDArray[Any], wanted: Family) -> NDArray[np.bool_]:
    """Say which terms can be a figure of the wanted family. A number with no unit can be nearly anything."""
    counts = [Family.COUNT, Family.BARE]
    others = {
        Family.POINT: [],
        Family.MONEY: counts,
        Family.PERCENT: counts,
        Family.DURATION: [*counts, Family.MEASURE, Family.CONSTANT],
    }
    return np.isin(terms["family"], [wanted, *others.get(wanted, [*{*Family} - {Family.POINT}])])


def _suits(one: Family, other: Family, is_alike: bool, is_larger: bool) -> list[bool]:
    """Say for each operation whether it makes sense. A sum has its larger part first."""
    amounts = Family.POINT not in (one, other)
    alike = is_alike or (amounts and max(one, other) >= Family.CONSTANT)
    shifts = one == Family.POINT != other and (alike or other == Family.CONSTANT)
    scales = amounts and one != Family.CONSTANT
    compares, has_rate = alike and scales and other != Family.CONSTANT, scales and other == Family.PERCENT
    if one == other == Family.CONSTANT:
        return [False] * len(Operation)
    sums = [shifts or (alike and amounts and is_larger), shifts or (alike and is_larger)]
    multiplies = scales and not (is_alike and one == Family.MONEY)
    return [*sums, multiplies, amounts, compares, compares, compares, has_rate, has_rate, has_rate]


def _may_shift(one: Columns, other: Columns) -> NDArray[np.bool_]:
    """A figure plus any constant is no sum but a slip. The exceptions are the rest of 100, one more, and a week."""
    is_point = one["family"] == Family.POINT
    is_one_more = (other["value"] == 1) & ((one["value"] < 100) | is_point)
    return np.asarray((one["value"] == 100) | is_one_more | (is_point & (other["value"] == 7)))


def _is_part_of_sum(one: Columns, other: Columns) -> NDArray[np.bool_]:
    """An operand is used twice only for its share in a sum. Any more, and two figures lead to nearly every other."""
    return np.asarray((one["operation"] < 0) & (other["operation"] <= Operation.PLUS))


class Tables:
    """The pieces of one problem, laid end to end, and their scores."""

    def __init__(self, problem: Problem, weights: Linear) -> None:
        self.problem = problem
        wanted, style = problem.target.family.name.lower(), problem.target.style
        own = [
            problem.pieces,
            [{f"{step} with {cue}": 1.0 for cue in problem.cues} for step in _STEPS],
            [{f"ends in {form} with {cue}": 1.0 for cue in problem.cues} for form in _FORMS],
            [
                {f"{roundness} than {style} {wanted}": 1.0, f"{roundness} than {style}": 1}
                for roundness in _ROUNDNESS
            ],
            [
                {"unreached": 1.0, f"unreached {wanted}": 1}
                | {f"unreached with {cue}": 1 for cue in problem.cues}
            ],
        ]
        self.parts = [*map(weights.encode, own), *_shared_tables(weights, wanted)]
        self.starts = np.cumsum([0, *(part.size for part in self.parts)])
        self._cues, self._last_cues, self._roundness, self.unreached = self.starts[1:5]
        self._constants, self._types, self._relations, self._forms, self._ends, self._uses = self.starts[5:11]
        self.scores = np.concatenate([weights.scores(part) for part in self.parts])

    def steps(self, one: Columns, other: Columns) -> tuple[NDArray[Any], Floats]:
        """Return each pair's pieces for the first operation, which the others' follow, and each step's score."""
        families = one["family"] * len(Family) + other["family"]
        relation = self.problem.relations[one["anchor"], other["anchor"]]
        reuses, is_larger = one["used"] & other["used"] != 0, one["value"] > other["value"]
        forms = (one["operation"] + 1) * len(_FORMS) + other["operation"] + 1
        constant = np.maximum(one["constant"], other["constant"])
        rows = [np.zeros_like(forms), constant, families, (relation * 2 + reuses) * 2 + is_larger, forms]
        starts = [self._cues, self._constants, self._types, self._relations, self._forms]
        is_alike = one["dimension"] == other["dimension"]
        is_first = one["value"] * one["size"] >= other["value"] * other["size"]
        scores = _unsuited().take((families * 2 + is_alike) * 2 + is_first, axis=0)
        scores[(constant > 0) & ~_may_shift(one, other), : Operation.TIMES] = -np.inf
        scores[reuses & ~_is_part_of_sum(one, other)] = -np.inf
        scores[reuses[:, None] & ~_DIVIDES] = -np.inf
        for start, row in zip(starts, rows, strict=True):
            count = int(row.max(initial=0)) + 1
            scores += self.scores[start : start + count * len(_STEPS)].reshape(count, -1).take(row, axis=0)
        pieces = np.array(rows) * len(_STEPS) + np.array(starts)[:, None]
        return pieces, scores.T + (one["score"] + other["score"])

    def endings(self, terms: NDArray[Any], values: Floats) -> NDArray[Any]:
        """Return the pieces that say how well each term fits as the last."""
        target, form = self.problem.target, terms["operation"] + 1
        is_alike = terms["dimension"] == self.problem.dimension
        unit = is_alike.astype(int) + (is_alike & (terms["size"] == target.size))
        ends = (form * len(Family) + terms["family"]) * len(_UNITS) + unit
        misses = sum(np.abs(values / step - np.round(values / step)) > 1e-6 for step in target.steps)
        counts = [terms["used"], *(group & ~terms["used"] for group in self.problem.groups)]
        uses = [
            self._uses + index * _MOST_COUNTED + np.minimum(np.bitwise_count(bits), _MOST_COUNTED - 1)
            for index, bits in enumerate(counts)
        ]
        return np.array([self._ends + ends, self._last_cues + form, self._roundness + misses, *uses])


@cache
def _unsuited() -> Floats:
    cases = product(Family, Family, (False, True), (False, True))
    return np.where([_suits(*case) for case in cases], 0, -np.inf)


@lru_cache(maxsize=32)
def _shared_tables(weights: Linear, wanted: str) -> list[Sparse]:
    types = [
        [step, f"{one} {step} {other}", f"{step} for {wanted}", f"{one} {step} for {wanted}"]
        for one, other, step in product(_FAMILIES, _FAMILIES, _STEPS)
    ]
    facts = [*reversed(RELATIONS), "reusing", "larger first"]
    relations = [
        [name for fact, bit in zip(facts, bits, strict=True) if bit for name in (fact, f"{step}, {fact}")]
        for *bits, step in product(*[(0, 1)] * len(facts), _STEPS)
    ]
    forms = [
        [f"{step} of {one} and {other}", f"{step} of {one} first", f"{step} of {other} second"]
        for one, other, step in product(_FORMS, _FORMS, _STEPS)
    ]
    ends = [
        [f"ends in {form} for {wanted}", f"{family} in {unit} as {wanted}", unit]
        for form, family, unit in product(_FORMS, _FAMILIES, _UNITS)
    ]
    constants = [
        [f"{step} with {constant:g}"] if constant else []
        for constant, step in product((0, *CONSTANTS), _STEPS)
    ]
    uses = [
        [f"{count} {what}", f"{count} {what} for {wanted}"]
        for what, count in product(
            ["operands", *(f"left out of {group}" for group in GROUPS)], range(_MOST_COUNTED)
        )
    ]
    tables = (constants, types, relations, forms, ends, uses)
    return [weights.encode([*map(_features, table)]) for table in tables]


def _features(names: list[str]) -> Features:
    return dict.fromkeys(names, 1.0)
