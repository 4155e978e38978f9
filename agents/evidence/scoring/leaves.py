"""Turns a claim's operands into the terms from which the search starts: each one, sums of lists, and constants."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.evidence.lookup.cues import cues
from agents.evidence.scoring.model import Features, flags
from agents.evidence.scoring.operands import Operand, Operands
from agents.evidence.scoring.problem import (
    CONSTANTS,
    GROUPS,
    GUESSED,
    GUESSES,
    RELATIONS,
    TERM,
    Family,
    Problem,
    Target,
)

_LONGEST_LIST = 12


class _Leaf(NamedTuple):
    value: float
    like: Operand
    """The operand whose unit it has."""
    members: Sequence[Operand]
    features: Features


def pose(operands: Operands, chosen: Sequence[Operand], request: str) -> Problem:
    claim, target = operands.claim, operands.target
    own = sorted(claim.cues)
    asked = [f"asked {cue}" for cue in sorted(cues(request[:300], request[-300:], request[:300], ""))]
    at = {one: index for index, one in enumerate(chosen)}
    leaves = [_single(one, target) for one in chosen]
    leaves += [leaf for leaf in _totals(operands, own) if all(one in at for one in leaf.members)]
    for constant in CONSTANTS:
        names = [
            "constant",
            *(f"{constant:g} {tail}" for tail in ["", f"for {target.family.name}", *own, *asked]),
        ]
        leaves.append(_Leaf(constant, Operand(constant, 1, Family.CONSTANT, ""), [], dict.fromkeys(names, 1)))
    dimensions = {name: index for index, name in enumerate(dict.fromkeys(["", "%", target.dimension]))}
    rows = []
    for index, (value, like, members, _) in enumerate(leaves):
        dimension = dimensions.setdefault(like.dimension, len(dimensions))
        used, anchor = sum({1 << at[one] for one in members}), at[members[0]] if members else len(chosen)
        used |= GUESSED * (not members and value in GUESSES)
        constant, pieces = 0 if members else CONSTANTS.index(value) + 1, (index, -1, -1, -1, -1)
        rows.append((value, like.size, 0, like.family, dimension, used, anchor, -1, -1, -1, constant, pieces))
    return Problem(
        Target(claim, target.value, target.size, target.family),
        dimensions[target.dimension],
        own,
        np.array(rows, dtype=TERM),
        [leaf.features for leaf in leaves],
        _relations(chosen),
        [sum(1 << index for one, index in at.items() if group in one.features) for group in GROUPS],
        sum(1 << index for one, index in at.items() if one.is_open),
    )


def _single(one: Operand, target: Operand) -> _Leaf:
    role = "alike" if one.dimension == target.dimension else "unlike"
    features = one.features | flags(operand=True, unstated=not one.claims, one=one.value == 1)
    features[f"{one.family.name} for {target.family.name}"] = 1
    return _Leaf(
        one.value, one, [one], features | {f"{role} {name}": value for name, value in features.items()}
    )


def _totals(operands: Operands, own_cues: Sequence[str]) -> Iterator[_Leaf]:
    def named(what: str, like: Operand, *details: str) -> Features:
        role = "alike" if like.dimension == operands.target.dimension else "unlike"
        tails = ["", role, *details, *(f"with {cue}" for cue in own_cues)]
        return {f"{what} {tail}".strip(): 1 for tail in tails}

    for (name, _), row in operands.lists.items():
        row = row[-_LONGEST_LIST:]
        for start, end in combinations(range(len(row) + 1), 2):
            if len(run := row[start:end]) < 3:
                continue
            total, is_whole = sum(one.value * one.size for one in run) / run[0].size, len(run) == len(row)
            part = (
                "a whole" if is_whole else "the middle of a" if start and end < len(row) else "one end of a"
            )
            features = named("sum", run[0], f"of {part} {name}", f"of {part}")
            features["sum's words"] = min(one.features["all words"] for one in run)
            features["sum stated"] = all(one.claims for one in run)
            yield _Leaf(total, run[0], run, features)
            if is_whole:
                yield _Leaf(total / len(run), run[0], run, features | named("mean", run[0]))
    for pairs in operands.pairs.values():
        members = [one for pair in pairs for one in pair]
        if len(pairs) > 1 and all(one.family != Family.POINT for one in members):
            like = next((one for one in pairs[0] if one.dimension == operands.target.dimension), members[0])
            total = sum(one.value * other.value for one, other in pairs)
            yield _Leaf(total, like, members, named("sum of products", like))


def _relations(chosen: Sequence[Operand]) -> NDArray[Any]:
    """The last row and column are for constants, which stand in no relation."""
    relations = np.zeros((len(chosen) + 1,) * 2, dtype=int)
    for bit, name in enumerate(RELATIONS):
        marks = [one.marks[name] for one in chosen]
        shared = np.array([not one.isdisjoint(other) for one in marks for other in marks], dtype=int)
        relations[:-1, :-1] |= shared.reshape(len(chosen), len(chosen)) << bit
    return relations
