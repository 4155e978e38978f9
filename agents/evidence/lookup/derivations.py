"""A bounded search for the arithmetic that leads to a figure, where an answer shows no working.

With enough steps any figure follows from some others. So each input and each step has a cost, and a figure counts as
worked out only if it follows more easily than the figures that a slip of one digit would turn it into.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import combinations, count, islice, product
from math import inf
from statistics import fmean
from typing import NamedTuple

from agents.evidence.lookup.arithmetic import changes, is_difference
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.labels import PERIOD

_MOST_RESULTS, _MOST_INPUTS = 5000, 24
_ODDS = 1.6
"""How much less likely a derivation is for each point that it costs."""
_ROUNDING_COST = 3
"""What it costs to round where nothing says that the figure is rounded."""
_LEAD = 5
"""If a single slip away lies a result that costs this much less, that one was meant."""
PERIODS = {12: 2, 30: 3, 24: 3, 52: 3, 365: 3, 730: 3, 60: 3, 7: 4}
"""What turns one period into another, each with its cost."""
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?!\d)")
_HOUR, _DAY = 3600, 86400


class Doubt(Enum):
    """How much a figure looks like a bad copy: the most that it may cost, and how likely its slips may be."""

    NONE = (14, 1.0)
    SOME = (7, 0.8)
    STRONG = (4, 0.2)


class Term(NamedTuple):
    value: float
    cost: int
    """How far-fetched it is."""
    used: frozenset[float] = frozenset()
    """The inputs that went into it."""


Operands = defaultdict[str, list[tuple[Figure, Term]]]
"""By dimension, each input with its value in seconds, metres and so on."""


@dataclass
class Inputs:
    costs: Sequence[tuple[Figure, int]]
    """The figures from which another may follow, each with its cost."""
    lists: Sequence[Sequence[Figure]]
    """Figures that stand in a row, which a total adds up."""
    stated: Sequence[Figure]
    """The answer's other figures."""
    given: Sequence[Figure]
    text: str
    """What people and tools wrote last."""


def follows(claim: Claim, inputs: Inputs, doubt: Doubt = Doubt.NONE) -> bool:
    """Return whether arithmetic gives the figure, and would not as easily have given any figure like it."""
    figure, (most_cost, most_chance) = claim.figure, doubt.value
    if figure.kind not in ("number", "word", "year") or figure.dimension == "year":
        return False
    # Amounts of money take the longest sums, and the more digits a figure has, the less it follows by chance.
    digits = min(4, len(_digits(figure.values[0])))
    most_cost = min(most_cost, 6 + 2 * digits if figure.is_money else 4 + digits + 2 * bool(figure.unit))
    results = _Results(0 if claim.is_rounded else _ROUNDING_COST)
    stated = {value for other in inputs.stated for value in other.values}
    for cost, values in enumerate(islice(_search(claim, inputs), most_cost), 1):
        results.add(values, cost)
        for value, (low, high) in zip(figure.values, claim.ranges(round_zeros=False), strict=True):
            if results.cost(value, low, high) <= cost:
                others = slips(value) - stated
                costs = [results.cost(slip, low + slip - value, high + slip - value) for slip in others]
                chance = fmean([_ODDS ** (cost - other) for other in costs] or [0])
                is_outdone = min(costs, default=inf) <= cost - _LEAD
                is_exact = round(value, 9) in results.costs
                return not is_outdone and chance <= (most_chance if is_exact else most_chance / 2)
    return False


def slips(value: float) -> set[float]:
    """Return the figures that differ in one significant digit, in the order of two, or by a factor of ten."""
    digits, exponent = _digits(value), f"{value:e}".partition("e")[2]
    changed = [digits[:at] + new + digits[at + 1 :] for at in range(len(digits)) for new in "0123456789"]
    changed += [digits[:at] + digits[at + 1] + digits[at] + digits[at + 2 :] for at in range(len(digits) - 1)]
    found = {float(f"{each[0]}.{each[1:]}e{exponent}") for each in changed if each[0] != "0"}
    return (found | {value * 10, value / 10}) - {value}


class _Results:
    """The values that the search has reached, each at its lowest cost."""

    def __init__(self, rounding_cost: int) -> None:
        self.rounding_cost = rounding_cost
        self.costs: dict[float, int] = {}
        self.values: list[float] = []

    def add(self, values: Iterable[float], cost: int) -> None:
        self.costs |= dict.fromkeys(values, cost)
        self.values = sorted(self.costs)

    def cost(self, value: float, low: float, high: float) -> float:
        within = self.values[bisect_left(self.values, low) : bisect_right(self.values, high)]
        rounded = min((self.costs[each] for each in within), default=inf) + self.rounding_cost
        return min(rounded, self.costs.get(round(value, 9), inf))


def _search(claim: Claim, inputs: Inputs) -> Iterator[Iterable[float]]:
    """Yield the new results of each cost in turn: products, sums and differences of what costs less."""
    figure, operands = claim.figure, _operands(inputs)
    terms = [*_quantities(claim, operands, inputs), *_ratios(claim, operands), *_totals(figure, inputs)]
    terms += _durations(figure, inputs, inputs.text + claim.before + claim.after)
    factors = [*_factors(figure, operands), *_constants(claim, operands, inputs)]
    factors = [] if figure.unit == "%" else factors
    # Both terms of a price may be for the same 12 months.
    shared = {value for factor in factors for value in factor.used if figure.is_money}
    signs = {1: 1, -1: 0 if is_difference(claim) else 2}
    levels, seen = defaultdict[int, dict[float, frozenset[float]]](dict), set[float]()

    def results(cost: int) -> Iterator[tuple[float, frozenset[float]]]:
        yield from ((term.value, term.used) for term in terms if term.cost == cost)
        for factor in factors:
            for value, used in levels[cost - factor.cost].items():
                if used.isdisjoint(factor.used):
                    yield value * factor.value, used | factor.used
        for (sign, price), left in product(signs.items(), range(1, cost)):
            if left <= (right := cost - left - price):
                for (one, used), (other, more) in product(levels[left].items(), levels[right].items()):
                    if one != other and used & more <= shared:
                        yield abs(one + sign * other), used | more

    for cost in count(1):
        for value, used in results(cost):
            if (value := round(value, 9)) not in seen:
                seen.add(value)
                levels[cost][value] = used
            if len(seen) > _MOST_RESULTS:
                return
        yield levels[cost]


def _operands(inputs: Inputs) -> Operands:
    found: Operands = defaultdict(list)
    for figure, cost in sorted(inputs.costs, key=lambda pair: pair[1]):
        if _is_amount(figure) and len(known := found[figure.dimension]) < _MOST_INPUTS:
            value = figure.values[0] * figure.size
            if all(term.value != value for _, term in known):
                known.append((figure, Term(value, cost, frozenset(figure.values[:1]))))
    return found


def _quantities(claim: Claim, operands: Operands, inputs: Inputs) -> Iterator[Term]:
    """Yield the inputs that are of the figure's own dimension, or may be, in its own unit."""
    figure, given = claim.figure, {one.values for one in inputs.given}
    for _, (value, cost, used) in operands[figure.dimension]:
        yield Term(value / figure.size, cost, used)
        if figure.unit == "%":
            yield Term(abs(100 - value), cost + 2, used)
        elif "°" in claim.after[:2]:
            yield from (Term(value * 1.8 + 32, cost, used), Term((value - 32) / 1.8, cost, used))
    for other, (value, cost, used) in operands[""] if figure.dimension else ():
        if figure.measure and other.noun:  # "30 days and 60 more".
            yield Term(value, cost + 2, used)
        elif not other.noun and (other.values in given or other.scale < 1):
            # A tool gives a fraction, bytes, seconds or milliseconds, and names no unit.
            sizes = {1, figure.size, figure.size * 1000} if figure.measure else {1}
            sizes = {0.01} if figure.unit == "%" else sizes
            yield from (Term(value / size, cost + (other.scale >= 1), used) for size in sizes)
    if figure.dimension in ("", "duration"):
        measured = [pair for key, pairs in operands.items() if key != figure.dimension for pair in pairs]
        yield from (Term(one.values[0], term.cost + 2, term.used) for one, term in measured if one.measure)


def _ratios(claim: Claim, operands: Operands) -> Iterator[Term]:
    """Yield what two inputs of one dimension give: a share, a change, a multiple, or the years or points between."""
    wanted = claim.figure.dimension
    for dimension, pairs in operands.items() if wanted in ("", "%", "duration") else ():
        for low, high in combinations(sorted((term for _, term in pairs), key=lambda term: term.value), 2):
            cost, used = low.cost + high.cost, low.used | high.used
            if dimension in ("year", "%") and wanted != "%":
                yield Term(high.value - low.value, cost, used)
            elif wanted != "%":
                yield Term(high.value / low.value, cost + 1, used)
            elif dimension != "year":
                yield from (Term(change, cost, used) for change in changes(claim, low.value, high.value))
                yield Term(100 * low.value / high.value, cost + 1, used)
                yield Term(100 * high.value / low.value, cost + 2, used)
                yield Term(100 * low.value / (low.value + high.value), cost + 3, used)


def _totals(figure: Figure, inputs: Inputs) -> Iterator[Term]:
    """Yield the sum and the mean of each run of figures."""
    for row in inputs.lists:
        alike = [one for one in row if _is_amount(one) and one.dimension == figure.dimension]
        values = [one.values[0] * one.size / figure.size for one in alike[-_MOST_INPUTS:]]
        for start, end in combinations(range(len(values)), 2):
            run = values[start : end + 1]
            cost = 2 if len(run) == len(values) else 3
            yield from (Term(sum(run), cost, frozenset(run)), Term(fmean(run), cost + 3, frozenset(run)))


def _durations(figure: Figure, inputs: Inputs, text: str) -> Iterator[Term]:
    """Yield the spans between times of day, and the periods to which a price or an uptime in the sentence refers."""
    if figure.dimension == "duration":
        times = [_HOUR * int(hours) + 60 * int(minutes) for hours, minutes in _CLOCK.findall(text)]
        for start, end in combinations(times[-12:], 2):
            yield Term((end - start) % _DAY / figure.size, 3)
        if any(one.unit for one, cost in inputs.costs if cost == 1):
            yield from (Term(days * _DAY / figure.size, 4) for days in (1, 30, 365))


def _factors(figure: Figure, operands: Operands) -> Iterator[Term]:
    """Yield what a term may be multiplied by: a rate, a quantity, or its excess over another."""
    for _, (rate, cost, used) in operands["%"]:
        yield from (Term(abs(each) / 100, cost, used) for each in (rate, 100 - rate, 100 + rate))
    extra = 0 if figure.is_money else 1
    for dimension, pairs in operands.items():
        quantities = [(one, term) for one, term in pairs if not one.unit and dimension != "year"]
        for (one, (value, cost, used)), size in product(quantities, {one.size for one, _ in quantities}):
            cost += extra + (size != one.size)
            yield from (Term(value / size, cost, used), Term(size / value, cost + 1, used))
        for (one, first), (other, second) in combinations(quantities[:8], 2):
            excess = abs(first.value - second.value) / min(one.size, other.size)
            yield Term(excess, first.cost + second.cost + extra + 1, first.used | second.used)


def _constants(claim: Claim, operands: Operands, inputs: Inputs) -> Iterator[Term]:
    """Yield the factors that go without saying, where the words or the inputs call for them."""
    extra = 0 if claim.figure.is_money else 1
    has_period = PERIOD.search(f"{claim.heading} {claim.before} {claim.after} {inputs.text[-200:]}")
    for constant, cost in ({2: 4} | (PERIODS if has_period else {})).items():
        yield from (Term(value, cost + extra, frozenset([constant])) for value in (constant, 1 / constant))
    # A price is often per thousand or per million, and one per GB is given per TB.
    largest = max((term.value for _, term in operands[""]), default=0)
    yield from (Term(1 / size, 2 + extra, frozenset([size])) for size in (1e3, 1e6) if largest >= size)
    if operands["digital"] and claim.figure.is_money:
        yield Term(1e3, 3, frozenset([1e3]))


def _digits(value: float) -> str:
    """Return the significant digits."""
    return f"{value:.9e}".partition("e")[0].replace(".", "").rstrip("0")


def _is_amount(figure: Figure) -> bool:
    return figure.kind in ("number", "word", "year") and figure.values[0] > (0 if figure.digits else 1)
