"""Sums that an answer shows, worked out again."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.cues import cues

_OPERATOR = re.compile(r"[×✕·*+＋÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_UNREAD_OPERATOR = re.compile(r"(?:[×·*+÷−^%√/!@-]|\b(?:at|of|à|zu|je|von|de))[( ]*$")
_PYTHON = str.maketrans("×✕·x＋÷−–", "****+/--")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=＝≈][\s*_~]*(?:about |roughly )?")


def equations(stated: Sequence[Claim]) -> Iterator[tuple[Claim, float, bool]]:
    """Yield the result of each "40 hosts × $18 = $720" in a sentence, its true value, and whether it is that."""
    expression, start = "", 0
    stated = [claim for claim in stated if not (claim.figure.kind == "word" and claim.after[:1] == "-")]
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
                factors += [1, 100 if claim.figure.unit == "%" else 1, 1e-3, 1 / 1024, 1e-6]
                factors += (
                    [1 / 60] if sizes and not claim.figure.dimension else []
                )  # Minutes make person-hours.
                yield claim, result, _among(claim, (result * factor for factor in factors))
        if index and len(operators) == 1 and len(gap) < 30 and not re.search(r"[=|;:\n!^%√]|, ", gap):
            expression += closing + operators[0].translate(_PYTHON) + opening + value
        else:
            cut_short = _UNREAD_OPERATOR.search(gap) and gap.strip() not in ("-", "*")
            expression, start = "unknown" if cut_short else opening + value, index


def on_wrong_base(claim: Claim, others: Sequence[Claim]) -> float | None:
    """Return the true change if "25% cheaper" is a share of the cheaper price, or "up 17%" one of the higher."""
    direction = claim.cues & {"less", "more"} or cues(claim.before, "", "", "")
    less, more = "less" in direction, "more" in direction
    if claim.figure.unit != "%" or claim.figure.kind == "word" or less == more or "supposed" in claim.cues:
        return None
    near = [one.figure for one in others if one.sentence.text in (claim.sentence.text, claim.earlier)]
    amounts = [one for one in near if one.kind == "number" and one.unit != "%"]
    meant: dict[float, float] = {}
    for one, other in combinations(amounts, 2):
        low, high = sorted([one.values[0], other.values[0]])
        if 0 < low < high and (one.dimension, one.size) == (other.dimension, other.size):
            fall, rise = 100 - 100 * low / high, 100 * high / low - 100
            meant |= {rise: fall} if less else {fall: rise}
    mistaken = (right for wrong, right in meant.items() if _among(claim, [wrong]))
    return None if _among(claim, meant.values()) else next(mistaken, None)


def _among(claim: Claim, values: Iterable[float]) -> bool:
    ranges = claim.ranges(round_zeros=False)
    return any(low <= value <= high for value in values for low, high in ranges)
