"""A beam search for the arithmetic that leads to a figure, where an answer shows no working.

With enough steps any figure follows from some others. So each result that the search reaches gets a probability, from
the scores of its operands and steps, and what counts is the share that falls on the figure.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evidence.scoring import steps
from agents.evidence.scoring.model import Floats, Linear
from agents.evidence.scoring.problem import TERM, Family, Problem
from agents.evidence.scoring.steps import Operation, Tables

Terms = NDArray[Any]
"""An array of `TERM`."""
Indices = NDArray[Any]

_PAIRS = (6000, 5000, 9000)
"""How many pairs of terms are tried in each round. An expression is as deep as there are rounds."""
_AIM = 0.003
"""How far off a term may be from the value that the last step needs."""
_BEAM, _HITS = 700, 60
"""How many new terms a round keeps for their score, and how many more because they lie at the figure."""


@dataclass
class Results:
    terms: Terms
    """All that was built. A term's parts stand before it."""
    tables: Tables
    values: Floats
    """Each term's value in the claim's unit."""
    endings: Indices
    """The pieces that fit each term to the claim."""
    scores: Floats
    """Each term's score as the claim's figure, and last that of a figure which the search does not reach."""


def search(problem: Problem, weights: Linear, barred: int = 0, *, aims: bool = True) -> Results:
    """`barred` has a bit for each operand that may not be used. `aims` adds a last step that seeks out the figure."""
    tables = Tables(problem, weights)
    terms = problem.leaves[problem.leaves["used"] & barred == 0]
    terms["score"] = tables.scores[terms["pieces"][:, 0]]
    fresh = 0
    for depth, count in enumerate(_PAIRS, 1):
        left, right = _pairs(terms, fresh, count)
        new = _extend(terms, left, right, problem, tables, _BEAM, is_last=depth == len(_PAIRS))
        fresh, terms = len(terms), np.concatenate([terms, _distinct(terms, new, problem.open)])
    target = problem.target
    if aims:
        new = _extend(terms, *_aimed_pairs(terms, target.value), problem, tables, 0, is_last=True)
        terms = np.concatenate([terms, _distinct(terms, new, problem.open)])
    values = terms["value"] * np.where(
        terms["dimension"] == problem.dimension, terms["size"] / target.size, 1
    )
    endings = tables.endings(terms, values)
    scores = np.where(
        target.is_near(values) & steps.may_end(terms, target.family),
        terms["score"] + tables.scores[endings].sum(axis=0),
        -np.inf,
    )
    return Results(terms, tables, values, endings, np.append(scores, tables.scores[tables.unreached]))


def _pairs(terms: Terms, fresh: int, count: int) -> tuple[Indices, Indices]:
    """Pair the likeliest terms, one of them from `fresh` on. Leaves meet each other nearly all."""
    order = np.argsort(-terms["score"], kind="stable")
    ranks = _ranks(count) if fresh else np.indices([min(len(terms), int(count**0.5))] * 2).reshape(2, -1)
    left, right = order[ranks[:, ranks.max(axis=0) < len(terms)]]
    is_new = (np.maximum(left, right) >= fresh) & (left != right)
    return left[is_new], right[is_new]


def _aimed_pairs(terms: Terms, wanted: float) -> tuple[Indices, Indices]:
    """Pair each term with those whose values come closest to what an operation needs to reach the figure."""
    a, order = terms["value"], np.argsort(terms["value"])
    ratio = wanted / a
    with np.errstate(all="ignore"):
        needed = [
            wanted - a,
            a - wanted,
            ratio,
            1 / ratio,
            100 * ratio,
            100 / ratio,
            np.abs(100 * ratio - 100),
        ]
        needed += [100 / ratio - 100, a / (1 + wanted / 100), a / (1 - wanted / 100)]
    values = np.concatenate(needed)
    after = np.searchsorted(a[order], values)
    left = np.tile(np.arange(len(a)), 2 * len(needed))
    right = order[np.concatenate([after - 1, after]).clip(0, len(a) - 1)]
    is_close = np.isclose(a[right], np.tile(values, 2), rtol=_AIM, atol=0) & (left != right)
    return left[is_close], right[is_close]


@cache
def _ranks(count: int) -> Indices:
    """Return the pairs of ranks with the smallest products: the best term meets many, and a poor one only a few."""
    pairs = np.indices([_BEAM] * 2).reshape(2, -1)
    return pairs[:, np.argsort((pairs + 4).prod(axis=0), kind="stable")[:count]]


def _extend(
    terms: Terms, left: Indices, right: Indices, problem: Problem, tables: Tables, beam: int, *, is_last: bool
) -> Terms:
    """Try each operation on each pair, and return the terms that are worth keeping."""
    one, other = ({name: terms[name][side] for name in steps.FIELDS} for side in (left, right))
    pieces, scores = tables.steps(one, other)
    values = steps.outcomes(one, other)
    in_unit = values * np.where(one["dimension"] == problem.dimension, one["size"] / problem.target.size, 1)
    in_unit[steps.SHARES] = values[steps.SHARES]
    is_useful = problem.target.is_near(in_unit) if is_last else (values > 1e-9) & (values < 1e18)
    useful = np.flatnonzero(is_useful & (scores > -np.inf))
    low, high = problem.target.bounds
    hits = useful[(low <= in_unit.flat[useful]) & (in_unit.flat[useful] <= high)]
    kept = np.union1d(_best(useful, scores, beam), _best(hits, scores, _HITS))
    operation, pair = np.divmod(kept, len(left))
    new = _typed(terms[left[pair]], terms[right[pair]], operation)
    new["value"], new["score"], new["operation"] = values.flat[kept], scores.flat[kept], operation
    new["left"], new["right"], new["pieces"] = left[pair], right[pair], pieces[:, pair].T + operation[:, None]
    return new


def _best(chosen: Indices, scores: Floats, count: int) -> Indices:
    return chosen[np.argpartition(-scores.flat[chosen], count)[:count]] if len(chosen) > count else chosen


def _typed(one: Terms, other: Terms, operation: Indices) -> Terms:
    """Return a term for each result, with its unit."""
    new = np.zeros(len(one), TERM)
    is_bare, is_other_bare = one["family"] >= Family.CONSTANT, other["family"] >= Family.CONSTANT
    takes_unit = (operation <= Operation.MINUS) & is_bare & (other["family"] != Family.CONSTANT)
    for field in ("family", "dimension", "size"):
        new[field] = np.where(takes_unit, other[field], one[field])
    cancels = ((one["dimension"] == other["dimension"]) & ~is_other_bare) | (one["family"] == Family.CONSTANT)
    is_ratio, is_share = (operation == Operation.OVER) & cancels, np.isin(operation, steps.SHARES)
    for family, chosen in ((Family.COUNT, is_ratio), (Family.PERCENT, is_share)):
        new["family"][chosen], new["dimension"][chosen], new["size"][chosen] = family, family, 1
    new["family"][(one["family"] == Family.POINT) & (other["family"] == Family.POINT)] = Family.DURATION
    new["used"] = one["used"] | other["used"]
    new["anchor"] = np.where(one["family"] == Family.CONSTANT, other["anchor"], one["anchor"])
    return new


def _distinct(known: Terms, new: Terms, open_operands: int) -> Terms:
    """Of the terms that reach one result from the same open operands, keep only the likeliest."""
    both = np.concatenate([known, new])
    order = np.argsort(-both["score"], kind="stable")
    keys = np.round(np.log(both["value"] * both["size"]), 9) + 1000 * both["dimension"]
    keys += 20000 * ((both["used"] & open_operands) % 37)
    best = order[np.unique(keys[order], return_index=True)[1]]
    return both[best[best >= len(known)]]
