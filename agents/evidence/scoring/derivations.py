"""A beam search for the arithmetic that leads to a figure, where an answer shows no working.

With enough steps any figure follows from some others. So the search does not aim at the figure: it gives each result
that it reaches a probability, from the scores of its operands and steps, and the figure's share is read off after.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evidence.scoring.model import Features, Floats, softmax
from agents.evidence.scoring.operands import FAMILIES, RELATIONS, TERM, Problem

Terms = NDArray[Any]
"""An array of `TERM`."""

OPERATIONS = ("plus", "minus", "times", "over", "share", "rise", "fall", "add %", "take %", "net of %")
_PLUS, _MINUS, _TIMES, _OVER, _SHARE = range(5)
_COUNT, _PERCENT, _MONEY, _DURATION, _MEASURE, _POINT, _CONSTANT, _BARE = range(len(FAMILIES))
_FORMS = ("two leaves", "leaf first", "leaf second", "no leaf")
_SHAPES = (len(OPERATIONS), len(_FORMS), len(RELATIONS), 2, 2)
_ROUNDS, _BEAM, _PAIRS = 3, 2500, 10000
"""How deep an expression may be, and how many results are kept and pairs are tried in each round."""
WINDOW = 3
"""Only the results within this factor of a figure compete with it."""


@dataclass
class Results:
    terms: Terms
    """All that was built. A term's parts stand before it."""
    pieces: list[Features]
    """The features of each operand and step, to which the terms point."""
    values: Floats
    """Each term's value in the claim's unit."""
    endings: NDArray[Any]
    """The piece that fits each term to the claim."""
    chances: Floats
    """Each term's probability, and last that of a figure which the search does not reach."""


def search(problem: Problem, weights: Features) -> Results:
    tables = [
        problem.pieces,
        _type_pieces(),
        _shape_pieces(),
        _aim_pieces(problem.family, problem.cues),
        _ending_pieces(problem.family, problem.cues),
    ]
    _, types, shapes, aims, endings, unreached = np.cumsum([0, *map(len, tables)])
    pieces = [*(piece for table in tables for piece in table), problem.unreached]
    scores = np.array(
        [sum(weights.get(name, 0) * value for name, value in piece.items()) for piece in pieces]
    )
    terms = problem.leaves.copy()
    terms["score"] = scores[terms["pieces"][:, 0]]
    fresh = 0
    for _ in range(_ROUNDS):
        left, right, operation = _steps(terms, fresh)
        used = _step_pieces(terms, left, right, operation, problem) + np.array([types, shapes, aims])
        score = terms["score"][left] + terms["score"][right] + scores[used].sum(axis=1)
        best = np.argpartition(-score, min(len(score), 2 * _BEAM) - 1)[: 2 * _BEAM] if len(score) else []
        new = _applied(terms, left[best], right[best], operation[best])
        new["score"], new["pieces"] = score[best], used[best]
        fresh, terms = len(terms), np.concatenate([terms, _distinct(terms, new)])
    is_alike = terms["dimension"] == problem.dimension
    values = terms["value"] * np.where(is_alike, terms["size"] / problem.size, 1)
    match = is_alike.astype(int) + (is_alike & (terms["size"] == problem.size))
    shape = (len(OPERATIONS) + 1, len(FAMILIES), 3)
    ending = endings + np.ravel_multi_index((terms["operation"] + 1, terms["family"], match), shape)
    is_near = (problem.value / WINDOW < values) & (values < problem.value * WINDOW)
    chances = softmax(
        np.append(np.where(is_near, terms["score"] + scores[ending], -np.inf), scores[unreached])
    )
    return Results(terms, pieces, values, ending, chances)


def _steps(terms: Terms, fresh: int) -> tuple[NDArray[Any], ...]:
    """Pair the likeliest terms, one of them from `fresh` on, and list the operations that suit each pair."""
    order = np.argsort(-terms["score"], kind="stable")
    first, second = order[_ranks()[:, _ranks().max(axis=0) < len(terms)]]
    is_new = (np.maximum(first, second) >= fresh) & (first != second)
    first, second = first[is_new], second[is_new]
    one, other = terms["family"][first], terms["family"][second]
    amounts = (one != _POINT) & (other != _POINT)
    is_bare = np.maximum(one, other) >= _CONSTANT
    alike = (terms["dimension"][first] == terms["dimension"][second]) | (is_bare & amounts)
    is_shift = (one == _POINT) & (other != _POINT) & (alike | (other == _CONSTANT))
    base = terms["value"] * terms["size"]
    larger, of_rate = base[first] > base[second], (other == _PERCENT) & (one != _CONSTANT) & amounts
    scales = amounts & (one != _CONSTANT)
    comparable = alike & scales & (other != _CONSTANT)
    suits = [(alike & amounts & (base[first] >= base[second])) | is_shift, (alike & larger) | is_shift]
    suits += [
        scales,
        amounts,
        comparable,
        comparable & larger,
        comparable & ~larger,
        of_rate,
        of_rate,
        of_rate,
    ]
    operation, pair = np.nonzero(suits)
    return first[pair], second[pair], operation


@cache
def _ranks() -> NDArray[Any]:
    """Return the pairs of ranks with the smallest products: the best term meets many, and a poor one only a few."""
    limit = _PAIRS // 7
    return np.array([(one, other) for one in range(limit) for other in range(limit // (one + 1))]).T.copy()


def _step_pieces(terms: Terms, left: Any, right: Any, operation: Any, problem: Problem) -> NDArray[Any]:
    one, other = terms["family"][left], terms["family"][right]
    form = 2 * (terms["operation"][left] >= 0) + (terms["operation"][right] >= 0)
    relation = problem.relations[terms["anchor"][left], terms["anchor"][right]]
    reuses = (terms["used"][left] & terms["used"][right]) != 0
    types = (operation * len(FAMILIES) + one) * len(FAMILIES) + other
    shapes = np.ravel_multi_index(
        (operation, form, relation, reuses, terms["value"][left] > terms["value"][right]), _SHAPES
    )
    return np.stack([types, shapes, operation * len(FAMILIES) + one], axis=1)


def _applied(terms: Terms, left: Any, right: Any, operation: Any) -> Terms:
    one, other = terms.take(left), terms.take(right)
    alike, is_rate = one["dimension"] == other["dimension"], other["family"] == _PERCENT
    a, b = one["value"], other["value"] * np.where(alike, other["size"] / one["size"], 1)
    factor = other["value"] / np.where(is_rate, 100, 1)
    with np.errstate(all="ignore"):
        outcomes = [a + b, a - b, a * factor, a / np.where(alike, b, factor), 100 * a / b, 100 * (a / b - 1)]
        outcomes += [100 * (1 - a / b), a * (1 + factor), a * (1 - factor), a / (1 + factor)]
    new = one.copy()
    new["value"] = np.choose(operation, outcomes)
    takes_unit = (operation <= _MINUS) & (one["family"] >= _CONSTANT)
    for field in ("family", "dimension", "size"):
        new[field] = np.where(takes_unit & (other["family"] != _CONSTANT), other[field], one[field])
    is_share = (operation >= _SHARE) & (operation < _SHARE + 3)
    for family, chosen in (
        (
            _COUNT,
            (operation == _OVER) & ((alike & (other["family"] < _CONSTANT)) | (one["family"] == _CONSTANT)),
        ),
        (_PERCENT, is_share),
    ):
        new["family"][chosen], new["dimension"][chosen], new["size"][chosen] = family, family, 1
    new["family"][(one["family"] == _POINT) & (other["family"] == _POINT)] = _DURATION
    new["left"], new["right"], new["operation"], new["used"] = (
        left,
        right,
        operation,
        one["used"] | other["used"],
    )
    return new


def _distinct(known: Terms, new: Terms) -> Terms:
    """Keep the likeliest of the new terms, and of those that come to the same result only the best."""
    new = new.compress(np.isfinite(new["value"]) & (new["value"] > 1e-9))
    both = np.concatenate([known, new])
    order = np.argsort(-both["score"], kind="stable")
    keys = np.round(np.log(both["value"] * both["size"]), 9) + 1000 * both["dimension"]
    best = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    return both.take(best[best >= len(known)][:_BEAM])


@cache
def _type_pieces() -> list[Features]:
    return [
        {step: 1, f"{one} {step} {other}": 1} for step, one, other in product(OPERATIONS, FAMILIES, FAMILIES)
    ]


@cache
def _shape_pieces() -> list[Features]:
    return [
        {
            f"{step}, {form}": 1,
            f"{step}, {relation}": 1,
            f"{step}, reusing": reuses,
            "reusing": reuses,
            f"{step}, larger first": larger,
        }
        for step, form, relation, reuses, larger in product(OPERATIONS, _FORMS, RELATIONS, (0, 1), (0, 1))
    ]


@lru_cache(maxsize=64)
def _aim_pieces(wanted: str, cues: tuple[str, ...]) -> list[Features]:
    return [
        {f"{step} for {wanted}": 1, f"{one} {step} for {wanted}": 1}
        | {f"{step} with {cue}": 1 for cue in cues}
        for step, one in product(OPERATIONS, FAMILIES)
    ]


@lru_cache(maxsize=64)
def _ending_pieces(wanted: str, cues: tuple[str, ...]) -> list[Features]:
    return [
        {f"ends in {step} for {wanted}": 1, f"{family} in {unit} as {wanted}": 1, unit: 1}
        | {f"ends in {step} with {cue}": 1 for cue in cues}
        for step, family, unit in product(
            ("leaf", *OPERATIONS), FAMILIES, ("another dimension", "another unit", "the unit")
        )
    ]
