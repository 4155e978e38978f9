"""Sums that an answer shows, worked out again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure

_OPERATOR = re.compile(r"[×✕·*+＋÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_PYTHON = str.maketrans("×✕·x＋÷−–", "****+/--")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=＝≈][\s*_~]*(?:about |roughly )?")
_LESS = re.compile(
    r"\b(?:faster|slower|cheaper|less|lower|fewer|smaller|sav|down|fell|drop|decrease|spar(?:[et]|st|en)\b|günstiger|billiger|weniger|moins|menos|barat)"
    r"|便宜|安[いくか]|[少低減减降省]",
    re.I,
)
_MORE = re.compile(
    r"\b(?:faster|slower|more|higher|larger|dearer|up\b|rose|grew|increase|teurer|mehr|plus cher|caro)|[贵高増增涨]",
    re.I,
)
_DIFFERENCE = re.compile(
    r"(?i)differen|extra|over\b|left|remain|rest\b|ahead|\bgap|(?:light|heavi|long|short)er"
    r"|unterschied|vorn|écart|de plus|[差残剩]|[上下]が"
)


def equations(stated: Sequence[Claim]) -> Iterator[tuple[Claim, float, bool]]:
    """Yield the result of each "40 hosts × $18 = $720" in a sentence, its true value, and whether it is that."""
    expression, start = "", 0
    for index, claim in enumerate(stated):
        figure, previous_end = claim.figure, stated[index - 1].figure.end if index else 0
        gap = claim.sentence.text[previous_end : figure.start].replace("**", "")
        operators, brackets = _OPERATOR.findall(gap), re.sub(r"[^()]", "", re.sub(r"\([^()]*\)", "", gap))
        closing, opening = ")" * brackets.count(")"), "(" * brackets.count("(")
        value = repr(figure.values[0]) if figure.values and figure.unit != "%" else "unknown"
        if index - start > 1 and _EQUALS.fullmatch(gap) and not re.match(r" ?[×*+÷−^/-] ?\d", claim.after):
            unclosed = expression.count("(") - (expression + closing).count(")")
            try:
                result = abs(simple_eval(expression + closing + ")" * unclosed))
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


def in_minutes(hours: Claim, minutes: Claim) -> Claim | None:
    """Return "2 hours 25 minutes" or "1 h 25" as one figure."""
    first, second = hours.figure, minutes.figure
    if first.measure != ("duration", 3600) or hours.sentence is not minutes.sentence:
        return None
    if second.kind != "number" or not re.fullmatch(r"[\w ]{1,12}", hours.after[: second.start - first.end]):
        return None
    total = (60 * first.values[0] + second.values[0],)
    return replace(
        minutes, figure=Figure(second.start, second.end, "number", total, measure=("duration", 60))
    )


def changes(claim: Claim, one: float, other: float) -> Iterator[float]:
    """Yield the difference as a share of the base that the words ask for: "cheaper" is a share of the dearer."""
    less, more = direction(claim)
    if one and other and (less or not more):
        yield 100 * abs(one - other) / max(one, other)
    if one and other and (more or not less):
        yield 100 * abs(one - other) / min(one, other)


def on_wrong_base(claim: Claim, others: Sequence[Claim]) -> float | None:
    """Return the true change if "25% cheaper" is a share of the cheaper price, or "up 17%" one of the higher."""
    less, more = direction(claim)
    less = less or (not more and bool(_LESS.search(claim.before[-40:])))
    if claim.figure.unit != "%" or less == more:
        return None
    amounts = [one.figure for one in others if one.figure.kind == "number" and one.figure.unit != "%"]
    meant: dict[float, float] = {}
    for one, other in combinations(amounts, 2):
        low, high = sorted([one.values[0], other.values[0]])
        if 0 < low < high and (one.dimension, one.size) == (other.dimension, other.size):
            fall, rise = 100 - 100 * low / high, 100 * high / low - 100
            meant |= {rise: fall} if less else {fall: rise}
    mistaken = (right for wrong, right in meant.items() if _among(claim, [wrong]))
    return None if _among(claim, meant.values()) else next(mistaken, None)


def direction(claim: Claim) -> tuple[bool, bool]:
    """Return whether the words beside a figure speak of less, and whether they speak of more."""
    around = f"{claim.before[-16:]} {claim.after[:16]}"
    return bool(_LESS.search(around)), bool(_MORE.search(around))


def is_difference(claim: Claim) -> bool:
    return any(direction(claim)) or bool(_DIFFERENCE.search(f"{claim.before[-30:]} {claim.after[:20]}"))


def _among(claim: Claim, values: Iterable[float]) -> bool:
    ranges = claim.ranges(round_zeros=False)
    return any(low <= value <= high for value in values for low, high in ranges)
