"""A bounded search for the arithmetic that leads to a figure, where an answer shows no working.

With enough steps any figure follows from some others. So each input and each step has a cost, the cheapest results
are tried first, and a match counts only if the figure's neighbours would seldom have matched as well.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import floor, log10
from typing import NamedTuple

from agents.evidence.lookup.arithmetic import changes
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure

_MOST_COST, _MOST_RESULTS, _MOST_INPUTS = 10, 2000, 12
_PLAIN = 4
"""An amount that costs no more than this is believed with no look at its neighbours."""
_CHANCE, _CHANCE_OF_A_COUNT = 0.5, 0.2
"""The share of a figure's neighbours that may follow as easily as it does."""
_NEIGHBOURS = 20
_CALENDAR = {12: 2, 1 / 12: 2, 30: 4, 24: 4, 730: 4, 365: 4, 52: 4}


class Term(NamedTuple):
    value: float
    cost: int
    """How far-fetched it is."""
    inputs: Sequence[float] = ()


@dataclass
class Inputs:
    """The backed figures from which another may follow."""

    own: Sequence[Figure]
    """Those of its own sentence or row."""
    answer: Sequence[Figure]
    results: Sequence[Figure]
    """The last figure of each sentence, or the cells of its column, which a total adds up."""
    request: Sequence[Figure]
    pages: Sequence[Figure]

    def costs(self, unit: str, *, request: int = 2, pages: int) -> dict[float, int]:
        """Return the values in this unit, each at the cost of the nearest place that has it."""
        places = [(self.own, 1), (self.answer, 2), (self.request, request), (self.pages, pages)]
        return _cheapest((value, cost) for figures, cost in places for value in _values(figures, unit))


def follows(claim: Claim, inputs: Inputs) -> bool:
    """Return whether arithmetic gives the figure, and would not have given just any figure like it."""
    figure, results = claim.figure, list[float]()
    if figure.kind not in ("number", "word", "year"):
        return False
    ranges = claim.ranges(round_zeros=False)
    is_rounded = (
        claim.hedge or figure.unit == "%" or figure.scale > 1 or figure.measure or "." in figure.digits
    )
    if not is_rounded and _digits(figure.values[0]) < 3:  # Nobody writes a bare "$3" for $2.70.
        ranges = [(value - 1e-6, value + 1e-6) for value in figure.values]
    for cost, level in enumerate(_levels(claim, inputs), 1):
        results = sorted([*results, *level])
        for value, (low, high) in zip(figure.values, ranges, strict=True):
            if _has(results, low, high):
                most = _CHANCE if figure.unit else _CHANCE_OF_A_COUNT
                most = min(most, 2 ** (7 - cost) / 5)  # Each further step halves what is allowed.
                return cost <= (_PLAIN if figure.unit else 3) or _chance(results, value, low, high) <= most
    return False


def _chance(results: Sequence[float], value: float, low: float, high: float) -> float:
    """Return the share of equally round figures near this one that are among the results too."""
    step = max(high - low, 10.0 ** (floor(log10(value or 1)) + 1 - _digits(value)))
    shifts = [step * count for count in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if count]
    shifts = [shift for shift in shifts if -value / 2 <= shift <= max(value, 4 * step)]
    return sum(_has(results, low + shift, high + shift) for shift in shifts) / len(shifts)


def _levels(claim: Claim, inputs: Inputs) -> Iterator[Iterable[float]]:
    """Yield the results of each cost in turn: products, sums and differences of what costs less."""
    # Beside a citation, and with no count of the person's own, a number is most likely quoted.
    has_counts = bool(_values(inputs.request, ""))
    is_quoted = bool(claim.sentence.links or claim.sentence.nearby) and not (claim.figure.unit or has_counts)
    terms = [*_conversions(claim.figure, inputs), *_totals(claim.figure, inputs, is_quoted)]
    terms += () if is_quoted else _terms(claim, inputs)
    factors = {} if claim.figure.unit == "%" or is_quoted else _cheapest(_factors(inputs))
    # By cost, each result with the inputs that it used. Only a factor may be used in two terms of a sum.
    levels = defaultdict[int, dict[float, set[float]]](dict)
    seen, shared = set[float](), set(factors if claim.figure.unit else ())

    def results(cost: int) -> Iterator[tuple[float, set[float]]]:
        yield from ((term.value, {term.value, *term.inputs}) for term in terms if term.cost == cost)
        for factor, price in factors.items():
            for value, used in levels[cost - price].items():
                if factor not in used and 1 / factor not in used:
                    yield value * factor, used | {factor}
        for sign, left in product((1, -1), range(1, cost) if factors else ()):
            right = cost - left - (2 if sign < 0 else 0)
            for (one, used), (other, more) in product(levels[left].items(), levels[right].items()):
                if left <= right and used & more <= shared:
                    yield abs(one + sign * other), used | more

    for cost in range(1, (_MOST_COST if has_counts else 7) + 1):
        for value, used in results(cost):
            if (value := round(value, 9)) not in seen:
                seen.add(value)
                levels[cost][value] = used
            if len(seen) > _MOST_RESULTS:
                return
        yield levels[cost]


def _conversions(figure: Figure, inputs: Inputs) -> Iterator[Term]:
    if figure.measure:
        dimension, size = figure.measure
        for other in [*inputs.pages, *inputs.request, *inputs.answer]:
            if other.measure and other.measure[0] == dimension and other.measure[1] != size:
                yield Term(other.values[0] * other.measure[1] / size, 1)
        bare = _values([one for one in inputs.request if not one.noun], "")  # A tool gives seconds or bytes.
        yield from (Term(value / size, 3) for value in bare)
    if figure.unit == "%":
        yield from (Term(abs(100 - value), 2) for value in _values(inputs.own, "%"))
        yield from (Term(100 * value, 2) for value in _values(inputs.request, "") if value < 1)
    elif not figure.unit:  # "600 a minute, or 10 a second".
        yield from (Term(value * each, 3) for value in _values(inputs.own, "") for each in (60, 1 / 60))


def _totals(figure: Figure, inputs: Inputs, is_quoted: bool) -> Iterator[Term]:
    """Yield the sum of each run of figures, and the difference of each pair."""
    places = [(inputs.results, 2), (inputs.own, 3), (inputs.answer, 3), (inputs.request, 3)]
    for (figures, cost), unit in product(places, [figure.unit] if figure.unit or is_quoted else ["", "%"]):
        values = _values([other for other in figures if not is_quoted or other.noun == figure.noun], unit)
        for start, end in combinations(range(len(values)), 2):
            run = values[start : end + 1]
            yield Term(sum(run), cost, run)
            yield Term(abs(run[0] - run[-1]), 3, [run[0], run[-1]])


def _terms(claim: Claim, inputs: Inputs) -> Iterator[Term]:
    """Yield the inputs that have the figure's own unit, and for a share or a count the ratios of any."""
    figure, everything = claim.figure, [*inputs.pages, *inputs.request, *inputs.answer]
    if figure.is_money:
        # An answer that names its prices works from those.
        named = set(_values(inputs.answer, figure.unit)).intersection(_values(inputs.pages, figure.unit))
        for price, cost in inputs.costs(figure.unit, pages=3 if named else 2).items():
            yield Term(price, cost)
            if price < 0.1:  # A price per GB is given per TB.
                yield Term(price * 1000, 3, [price])
        return
    if not figure.unit:
        tiers = [value for value in _values(inputs.pages, "") if value >= 1000]
        yield from (Term(abs(one - other), 4, [one, other]) for one, other in combinations(tiers, 2))
        yield from (Term(value, cost + 2) for value, cost in inputs.costs("", request=1, pages=2).items())
    for unit in sorted({other.unit for other in everything}):
        near = inputs
        if not unit:  # Among many counts, some pair gives any share that is put down to a page.
            near = replace(
                inputs, pages=inputs.pages[-3:], request=() if claim.sentence.links else inputs.request
            )
        known = near.costs(unit, pages=3)
        for (low, cost), (high, more) in combinations(sorted(known.items()), 2):
            if not figure.unit:
                yield Term(high / low, cost + more + 1, [low, high])
                continue
            yield from (Term(change, cost + more) for change in changes(claim, low, high))
            yield from (
                Term(100 * low / high, cost + more + 1),
                Term(100 * low / (low + high), cost + more + 3),
            )


def _factors(inputs: Inputs) -> Iterator[tuple[float, int]]:
    """Yield what a term may be multiplied by, and at what cost: counts, rates and the calendar's constants."""
    counts = inputs.costs("", request=1, pages=6)
    for count, cost in counts.items():
        yield from ((count, cost), (1 / count, cost + 2))
        yield from ((count / size, cost + 1) for size in (1e3, 1e6) if count > max(999, size / 10))
    for wanted, included in product(_values(inputs.request, ""), counts):
        yield from (((wanted - included) / size, 4) for size in (1, 1e3, 1e6) if wanted > max(size, included))
    for rate, cost in inputs.costs("%", pages=3).items():
        yield from ((factor / 100, cost) for factor in (rate, 100 - rate, 100 + rate) if factor > 0)
    yield from _CALENDAR.items()


def _digits(value: float) -> int:
    """Count the significant digits."""
    return len(f"{value:.9e}".partition("e")[0].rstrip("0")) - 1


def _cheapest(pairs: Iterable[tuple[float, int]]) -> dict[float, int]:
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def _values(figures: Sequence[Figure], unit: str) -> list[float]:
    in_cents = unit not in ("", "%")
    usable = [one for one in figures if (in_cents if one.scale < 1 else one.unit == unit)]
    usable = [one for one in usable if one.kind in ("number", "word") or _is_no_year(one)]
    values = (one.values[0] for one in usable if one.values[0] > (0 if one.digits else 1))
    return list(dict.fromkeys(values))[-_MOST_INPUTS:]


def _is_no_year(figure: Figure) -> bool:
    return figure.kind == "year" and figure.values[0] < 1900  # As in "1200 passed".


def _has(results: Sequence[float], low: float, high: float) -> bool:
    at = bisect_left(results, low)
    return at < len(results) and results[at] <= high
