"""Sums that an answer shows or implies, worked out again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise, permutations, product

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure

_OPERATOR = re.compile(r"[×✕·*+＋÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_PYTHON = str.maketrans("×✕·x＋÷−–", "****+/--")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=＝≈][\s*_~]*(?:about |roughly )?")
_LESS = re.compile(
    r"\b(?:faster|slower|cheaper|less|lower|fewer|smaller|sav|down|fell|drop|decrease|günstiger|billiger|weniger|moins|menos|barat)"
    r"|便宜|安[いくか]|[少低減减降省]",
    re.I,
)
_MORE = re.compile(
    r"\b(?:faster|slower|more|higher|larger|dearer|up\b|rose|grew|increase|teurer|mehr|plus cher|caro)|[贵高増增涨]",
    re.I,
)
_AGAINST = re.compile(
    r"\b(?:against|vs|versus|than|compared|to|from|instead|gegenüber|statt|contre|frente)\b|[→対对比]"
)


def equations(stated: Sequence[Claim]) -> Iterator[tuple[Claim, float, bool]]:
    """Yield the result of each "40 hosts × $18 = $720" in a sentence, its true value, and whether it is that."""
    expression, start = "", 0
    for index, claim in enumerate(stated):
        gap = claim.sentence.text[stated[index - 1].figure.end if index else 0 : claim.figure.start].replace(
            "**", ""
        )
        operators, brackets = _OPERATOR.findall(gap), re.sub(r"[^()]", "", re.sub(r"\([^()]*\)", "", gap))
        closing, opening = ")" * brackets.count(")"), "(" * brackets.count("(")
        value = (
            repr(claim.figure.values[0]) if claim.figure.values and claim.figure.unit != "%" else "unknown"
        )
        if index - start > 1 and _EQUALS.fullmatch(gap) and not re.match(r" ?[×*+÷−^/-] ?\d", claim.after):
            try:
                result = abs(
                    simple_eval(
                        expression
                        + closing
                        + ")" * (expression.count("(") - (expression + closing).count(")"))
                    )
                )
            except Exception:  # noqa: BLE001 (what simpleeval cannot read is not a sum that we can judge)
                pass
            else:
                sizes = [one.figure.measure[1] for one in stated[start:index] if one.figure.measure]
                factors = [size / claim.figure.measure[1] for size in sizes if claim.figure.measure]
                factors += [1, 100 if claim.figure.unit == "%" else 1, 1 / 1000, 1 / 1024]
                yield claim, result, _among(claim, (result * factor for factor in factors))
        if index and len(operators) == 1 and len(gap) < 30 and not re.search(r"[=|;:\n!^%√]|, ", gap):
            expression += closing + operators[0].translate(_PYTHON) + opening + value
        else:
            cut_short = re.search(r"[×·*+÷−^%√/!-][( ]*$", gap) and gap.strip() not in ("-", "*")
            expression, start = "unknown" if cut_short else opening + value, index


def comparison(stated: Sequence[Claim]) -> tuple[Claim, float] | None:
    """Return the share and its true value if a sentence such as "18% cheaper: $529 against $630" has it wrong."""
    shares = [claim for claim in stated if claim.figure.unit == "%"]
    amounts = [claim for claim in stated if claim.figure.is_money or claim.figure.measure]
    if len(shares) != 1 or len(amounts) != 2:
        return None
    share, (first, second) = shares[0], (claim.figure for claim in amounts)
    if (first.unit, first.measure) != (second.unit, second.measure) or not any(_direction(share)):
        return None
    changes = list(_changes(share, first.values[0], second.values[0]))
    compared = _AGAINST.search(share.sentence.text, first.end, second.start)
    is_difference = any(
        abs(100 * a / b - share.figure.values[0]) < 1
        for a, b in permutations((first.values[0] or 1, second.values[0] or 1))
    )
    return (
        (share, changes[0])
        if compared and changes and not is_difference and not _among(share, changes)
        else None
    )


@dataclass
class Inputs:
    """The backed figures from which another may follow."""

    own: Sequence[Figure]
    """Those of its own sentence or row."""
    answer: Sequence[Figure]
    results: Sequence[Figure]
    """The last amount of each sentence, which a total adds up."""
    request: Sequence[Figure]
    pages: Sequence[Figure]


def follows(claim: Claim, inputs: Inputs) -> bool:
    """Return whether a step or two of arithmetic gives the figure.

    Each formula takes only inputs of the right kind, since with enough formulas any figure would follow from some.
    """
    if claim.figure.kind not in ("number", "word"):
        return False
    amounts = [figure.values[0] for figure in inputs.pages[-4:] if figure.is_money and figure.values]
    if claim.sentence.links and any(
        _direction(claim)
    ):  # "Revenue grew 26%" may compare two of the page's figures.
        for one, other in pairwise(amounts):
            if _among(claim, _changes(claim, one, other) if claim.figure.unit == "%" else [abs(one - other)]):
                return True
    if claim.figure.unit == "%":
        return _among(claim, _shares(claim, inputs))
    return _among(claim, _amounts(claim.figure.unit, inputs) if claim.figure.unit else _counts(claim, inputs))


def _amounts(unit: str, inputs: Inputs) -> Iterator[float]:
    amounts = _values([*inputs.request, *inputs.answer], unit)
    prices = {*amounts, *_values(inputs.pages, unit)}
    counts = _values([*inputs.request, *inputs.own], "")
    rates = [value / 100 for value in _values([*inputs.request, *inputs.answer], "%")]
    factors = [factor for rate in rates for factor in (rate, 1 - rate, 1 + rate)]
    yield from (*_sums(amounts), *_sums(_values(inputs.results, unit)))
    yield from (price * 1000 for price in prices if price < 0.1)  # A price per GB is given per TB.
    yield from (amount * factor for amount, factor in product(amounts, [*factors, 12, 1 / 12]))
    yield from (amount / count for amount, count in product(amounts, counts))
    for price, count in product(prices, counts):
        yield from (price * count * other for other in [1, 12, *counts, *factors] if other != count)
        yield from (price * count + fee for fee in amounts if fee != price)
        if count >= 10000:
            yield from (price * count / 1000, price * count / 1e6)
    for one, other in combinations(amounts, 2):
        yield from (abs(one - other) * count for count in [12, *counts])
        yield from (one * count + other * more for count, more in permutations(counts, 2))


def _shares(claim: Claim, inputs: Inputs) -> Iterator[float]:
    yield from _sums([*_values(inputs.own, "%"), 100])
    yield from (100 * value for value in _values(inputs.request, "") if value < 1)
    compares_amounts = sum(figure.is_money for figure in inputs.own) > 1
    # Among a thread's many counts, some pair gives any share that is put down to a page.
    given = [figure for figure in inputs.request if figure.unit or not claim.sentence.links]
    known = inputs.own if compares_amounts else [*given, *inputs.answer]
    for unit in {figure.unit for figure in known}:
        for one, other in combinations(_values(known, unit), 2):
            yield from _changes(claim, one, other)
            if not _direction(claim)[0]:
                yield 100 * min(one, other) / max(one, other)


def _counts(claim: Claim, inputs: Inputs) -> Iterator[float]:
    known, measure = [*inputs.request, *inputs.answer], claim.figure.measure
    for other in [*known, *inputs.pages]:
        if measure and other.measure and other.measure[0] == measure[0] and other.measure != measure:
            yield other.values[0] * other.measure[1] / measure[1]
    own = _values(inputs.own, "")
    if claim.figure.values[0] >= 100 or claim.column > 0:
        yield from (
            one * other for one in [*_values(inputs.request, ""), *own] for other in own if one != other
        )
    if not (claim.sentence.links or claim.sentence.nearby) or claim.column > 0:
        yield from _sums(_values(inputs.results, ""))
        for unit in {figure.unit for figure in known}:
            yield from _sums(_values(known, unit))
        return
    # Beside a citation, a wrong number is too often the sum of two others that have nothing to do with it.
    for noun in {claim.figure.noun, *(one.noun for one in inputs.request)} - {""}:
        pool = known if claim.figure.noun else [*inputs.pages, *known]
        if claim.figure.noun in (noun, ""):
            yield from _sums(_values([one for one in pool if one.noun == noun], ""))
    if claim.figure.values[0] >= 1000 and not claim.sentence.links:
        yield from _sums([value for value in _values([*inputs.pages, *known], "") if value >= 1000])


def _sums(values: Sequence[float]) -> Iterator[float]:
    """Yield the sum and the difference of each pair, the sum of each run, and what that leaves of the largest."""
    for one, other in combinations(values, 2):
        yield from (one + other, abs(one - other))
    for start in range(len(values)):
        for total in list(accumulate(values[start:]))[2:]:
            yield from (total, max(values) - total)


def _changes(claim: Claim, one: float, other: float) -> Iterator[float]:
    """Yield the difference as a share of the base that the words ask for: "cheaper" is a share of the dearer."""
    less, more = _direction(claim)
    if one and other and (less or not more):
        yield 100 * abs(one - other) / max(one, other)
    if one and other and (more or not less):
        yield 100 * abs(one - other) / min(one, other)


def _direction(claim: Claim) -> tuple[bool, bool]:
    """Return whether the words beside a figure speak of less, and whether they speak of more."""
    around = f"{claim.before[-16:]} {claim.after[:16]}"
    return bool(_LESS.search(around)), bool(_MORE.search(around))


def _values(figures: Sequence[Figure], unit: str) -> list[float]:
    usable = (one for one in figures if one.unit == unit and one.kind in ("number", "word"))
    values = (one.values[0] for one in usable if one.values[0] > (0 if one.digits else 1))
    return list(dict.fromkeys(values))[-12:]


def _among(claim: Claim, values: Iterable[float]) -> bool:
    ranges = claim.ranges(round_zeros=False)
    return any(low <= value <= high for value in values for low, high in ranges)
