"""Chooses and describes the figures from which a claim may have been worked out."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import combinations, pairwise
from math import log1p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import CLOSE, Context, tokens
from agents.evidence.lookup.cues import cues
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.pages import Page
from agents.evidence.scoring.model import Features, flags

FAMILIES = ("count", "%", "money", "duration", "measure", "point", "constant", "bare")
"""A point is a date, a year or a time of day. A bare number says neither its unit nor what it counts."""
RELATIONS = ("apart", "in one sentence", "side by side", "sharing a word")
TERM = np.dtype(
    [(name, "f8") for name in ("value", "size", "score")]
    + [(name, "i8") for name in ("family", "dimension", "used", "anchor", "left", "right", "operation")]
    + [("pieces", "i8", 3)]
)
"""An operand or a result. `used` has a bit for each operand in it, and `anchor` is the first of those."""
_CONSTANTS = (1, 2, 3, 4, 5, 7, 12, 24, 30, 52, 60, 100, 365, 730, 1000, 1024, 3600, 1e6)
_MOST_OPERANDS, _LONGEST_LIST = 50, 12
_MINUTES, _DAY, _YEAR = 1440, 86400, 31536000


@dataclass
class Operand:
    value: float
    size: float
    family: str
    dimension: str
    features: Features = field(default_factory=dict)
    passages: set[Hashable] = field(default_factory=set)
    ranks: set[tuple[Hashable, int]] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    claims: list[Claim] = field(default_factory=list)
    """Where the answer states it."""
    places: list[tuple[Page, int]] = field(default_factory=list)


@dataclass
class Problem:
    """All that the search needs to know of one claim."""

    operands: list[Operand]
    leaves: NDArray[Any]
    pieces: list[Features]
    relations: NDArray[Any]
    unreached: Features
    value: float
    family: str
    dimension: int
    size: float
    cues: tuple[str, ...]


def as_operand(figure: Figure, year: int) -> Operand | None:
    """Return a figure as arithmetic sees it. `year` is for a date that names none."""
    if figure.kind == "date":
        day = figure.days[0]
        first = date(day.year or year, day.month or 1, 1).toordinal()
        return Operand(first + (day.day or 15) - 1, _DAY, "point", "duration")
    if figure.kind in ("name", "version", "decade") or not figure.values[0]:
        return None
    if figure.family == "time" and "h" in figure.digits:  # "7 h 30" may be added up.
        return Operand(figure.values[0], 60, "duration", "duration")
    if figure.family in ("year", "time"):
        return Operand(figure.values[0], _YEAR if figure.family == "year" else 60, "point", "duration")
    is_bare = figure.family == "count" and not figure.noun
    return Operand(figure.values[0], figure.size, "bare" if is_bare else figure.family, figure.dimension)


def pose(
    claim: Claim, stated: Mapping[Claim, str], origins: Mapping[Page, str], request: str, year: int
) -> Problem | None:
    """`stated` holds the answer's figures that may be built on, each with how it is backed."""
    if not (target := as_operand(claim.figure, year)):
        return None
    found: dict[Hashable, Operand] = {}
    rows: dict[tuple[Hashable, str], list[Operand]] = {}
    said = dict.fromkeys(tokens(request[:300]), "request") | claim.context

    def add(
        figure: Figure, context: Context, features: Features, lists: Mapping[Hashable, str]
    ) -> Operand | None:
        one = as_operand(figure, year)
        is_copy = (
            one and (one.value, one.size) == (target.value, target.size) and "worked out" not in features
        )
        if not one or is_copy:
            return None
        # A tool's bare 9400 is the answer's $9,400.
        is_bare = one.family == "bare" and one.value > 12
        same = [each for each in found.values() if is_bare and each.value == one.value]
        one = same[0] if same else found.setdefault((one.value, one.size, one.dimension), one)
        close = {token for token, scope in context.items() if scope in CLOSE and not token[0].isdigit()}
        one.words |= {token for token in close if context[token] in ("right", "column")}
        shared = [said[token] for token in close & said.keys()]
        features |= {"close words": log1p(sum(scope in CLOSE for scope in shared))}
        features |= {"asked words": log1p(shared.count("request")), "all words": log1p(len(shared))}
        features |= flags(
            word=figure.kind == "word", same_noun=figure.noun and figure.noun == claim.figure.noun
        )
        one.features |= {name: max(value, one.features.get(name, 0)) for name, value in features.items()}
        for key, name in lists.items():
            rows.setdefault(((key, figure.dimension), name), []).append(one)
        return one

    order = sorted([claim, *stated], key=lambda one: one.position)
    for rank, other in enumerate(order):
        if other is claim:
            continue
        lists: dict[Hashable, str] = {
            other.sentence.start: "own sentence" if other.sentence is claim.sentence else "sentence"
        }
        lists |= (
            {(other.header, other.column): "own column" if other.column == claim.column else "column"}
            if other.header
            else {}
        )
        is_last = not any(
            one.sentence is other.sentence and one.figure.dimension == other.figure.dimension
            for one in order[rank + 1 :]
            if one is not claim
        )
        if is_last and other.sentence.block.nested and other.sentence is not claim.sentence:
            lists["list"] = "list"
        features = _position(claim, other, rank - order.index(claim)) | {stated[other]: 1}
        if one := add(other.figure, other.context, features, lists):
            one.claims.append(other)
            one.passages.add(other.sentence.start)
            one.ranks.add(("answer", rank))
    for page, origin in origins.items():
        for figure in page.related(claim):
            passage, column = (page, page.index(figure.start)), page.column(figure)
            lists = {passage: "passage", (page, column): "page column" if column else f"{origin} list"}
            if one := add(figure, page.context(figure), {origin: 1}, lists):
                one.places.append((page, figure.start))
                one.passages.add(passage)
                one.ranks.add((page, page.rank(figure)))
        for start, end in pairwise(page.figures[:200]):
            if start.kind == end.kind == "time" and page.index(start.start) == page.index(end.start):
                span = replace(
                    end, kind="number", values=((end.values[0] - start.values[0]) % _MINUTES,), digits=""
                )
                add(
                    span,
                    page.context(end),
                    {origin: 1, "span": 1, "worked out": 1},
                    {(page, "spans"): "list of spans"},
                )
    operands = sorted(
        found.values(),
        key=lambda one: (not one.claims, "request" not in one.features, -one.features["all words"]),
    )
    return _problem(claim, target, operands[:_MOST_OPERANDS], rows, request)


def _position(claim: Claim, other: Claim, distance: int) -> Features:
    is_own = other.sentence is claim.sentence
    return {"nearness": 1 / abs(distance)} | flags(
        stated=True,
        before_in_sentence=is_own and distance < 0,
        after_in_sentence=is_own and distance > 0,
        earlier=distance < 0,
        sentence_before=other.sentence.text == claim.earlier,
        same_block=other.sentence.block is claim.sentence.block,
        same_column=claim.header and (other.header, other.column) == (claim.header, claim.column),
        other_cell=claim.header and other.header and not is_own and other.column != claim.column,
    )


def _problem(
    claim: Claim,
    target: Operand,
    operands: list[Operand],
    rows: Mapping[tuple[Hashable, str], list[Operand]],
    request: str,
) -> Problem:
    dimensions = {"": 0, "%": 1}
    at = {id(one): index for index, one in enumerate(operands)}
    leaves, pieces = [], []

    def leaf(one: Operand, value: float, members: Sequence[int], features: Features) -> None:
        dimension = dimensions.setdefault(one.dimension, len(dimensions))
        used, anchor = sum({1 << member for member in members}), members[0] if members else len(operands)
        leaves.append(
            (
                value,
                one.size,
                0,
                FAMILIES.index(one.family),
                dimension,
                used,
                anchor,
                -1,
                -1,
                -1,
                (len(pieces), -1, -1),
            )
        )
        pieces.append(features)

    for index, one in enumerate(operands):
        role = "alike" if one.dimension == target.dimension else "unlike"
        features = (
            one.features
            | flags(unstated=not one.claims, one=one.value == 1)
            | {"operand": 1, f"{one.family} for {target.family}": 1}
        )
        leaf(
            one, one.value, [index], features | {f"{role} {name}": value for name, value in features.items()}
        )
    for (_, name), row in rows.items():
        for run, is_whole in _runs([one for one in row if id(one) in at and one.family != "point"]):
            total = sum(one.value * one.size for one in run) / run[0].size
            role = "alike" if run[0].dimension == target.dimension else "unlike"
            names = [
                "sum",
                f"{role} sum",
                f"sum of {'a whole' if is_whole else 'part of a'} {name}",
                *(f"sum with {cue}" for cue in claim.cues),
            ]
            members = [at[id(one)] for one in run]
            fit = {
                "sum's words": min(one.features["all words"] for one in run),
                "sum stated": all(one.claims for one in run),
            }
            leaf(run[0], total, members, dict.fromkeys(names, 1.0) | fit)
            if is_whole:
                leaf(
                    run[0],
                    total / len(run),
                    members,
                    dict.fromkeys([*names, "mean", *(f"mean with {cue}" for cue in claim.cues)], 1),
                )
    periods = {f"asked {cue}" for cue in cues(request[:300], request[-300:], request[:300], "")}
    for constant in _CONSTANTS:
        names = [
            "constant",
            *(f"{constant:g} {tail}" for tail in ["", f"for {target.family}", *claim.cues, *periods]),
        ]
        leaf(Operand(constant, 1, "constant", ""), constant, [], dict.fromkeys(names, 1))
    relations = np.zeros((len(operands) + 1,) * 2, dtype=int)
    for (first, one), (second, other) in combinations(enumerate(operands), 2):
        is_beside = any((text, rank + step) in other.ranks for text, rank in one.ranks for step in (-1, 1))
        together = not one.passages.isdisjoint(other.passages)
        relation = (
            3
            if one.words & other.words and not (together and is_beside)
            else together + (together and is_beside)
        )
        relations[first, second] = relations[second, first] = relation
    unreached = {"unreached": 1.0, f"unreached {target.family}": 1}
    dimension = dimensions.setdefault(target.dimension, len(dimensions))
    return Problem(
        operands,
        np.array(leaves, dtype=TERM),
        pieces,
        relations,
        unreached,
        target.value,
        target.family,
        dimension,
        target.size,
        tuple(sorted(claim.cues)),
    )


def _runs(row: Sequence[Operand]) -> Iterator[tuple[Sequence[Operand], bool]]:
    """Yield each run of three or more figures, and whether it is the whole row."""
    row = row[-_LONGEST_LIST:]
    for start, end in combinations(range(len(row) + 1), 2):
        if end - start > 2:
            yield row[start:end], end - start == len(row)
