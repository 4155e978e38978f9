"""Sums that an answer shows, worked out again."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from simpleeval import simple_eval  # type: ignore[import-untyped]

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import topic
from agents.evidence.lookup.cues import cues
from agents.evidence.lookup.figures import Figure

_OPERATOR = re.compile(r"[×✕·*+＋÷−]|(?<![a-z])x(?![a-z])| [-–/] |^/$")
_UNREAD_OPERATOR = re.compile(r"(?:[×·*+÷−^%√/!@-]|\b(?:at|of|à|zu|je|von|de))[( ]*$")
_PYTHON = str.maketrans("×✕·x＋÷−–", "****+/--")
_EQUALS = re.compile(r"[^=\d|,;:×+]{0,24}[=＝≈][\s*_~]*(?:about |roughly )?")
_NEAR = 1.2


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
                if sizes and not claim.figure.dimension:
                    factors.append(1 / 60)  # Minutes make person-hours.
                yield claim, result, is_among(claim, (result * factor for factor in factors))
        if index and len(operators) == 1 and len(gap) < 30 and not re.search(r"[=|;:\n!^%√]|, ", gap):
            expression += closing + operators[0].translate(_PYTHON) + opening + value
        else:
            cut_short = _UNREAD_OPERATOR.search(gap) and gap.strip() not in ("-", "*")
            expression, start = "unknown" if cut_short else opening + value, index


def wrong_change(claim: Claim, others: Sequence[Claim]) -> float | None:
    """Return the true change if "25% cheaper" is a share of the cheaper price, or just misses its two prices'."""
    if claim.figure.unit != "%" or claim.figure.kind == "word" or "supposed" in claim.cues:
        return None
    direction = claim.cues & {"less", "more"} or cues(claim.before, "", "", "")
    less, more = "less" in direction, "more" in direction
    if less == more:
        return None
    amounts = [one for one in others if one.figure.kind == "number" and one.figure.unit != "%"]
    near = [one for one in amounts if one.sentence.text in (claim.sentence.text, claim.earlier)]
    if is_among(claim, (fall if less else rise for fall, rise in _changes(amounts))):
        return None
    changes = [(fall, rise) if less else (rise, fall) for fall, rise in _changes(near)]
    if len(near) == 2 and changes and just_misses(claim, changes[0][0]):
        return changes[0][0]
    return next((right for right, on_wrong_base in changes if is_among(claim, [on_wrong_base])), None)


def column_totals(claims: Sequence[Claim]) -> Iterator[tuple[Claim, float]]:
    """Yield each figure of a table's Total row, with the sum of the like figures above it."""
    columns = defaultdict[tuple[str, int], list[Figure]](list)
    for claim in claims:
        if not claim.header or claim.figure.kind != "number" or claim.figure.unit == "%":
            continue
        key, figure = (claim.header, claim.column), claim.figure
        if "total" not in cues("", "", topic(claim.before), ""):
            columns[key].append(figure)
        elif len(above := columns.pop(key, [])) > 1 and all(
            one.dimension == figure.dimension for one in above
        ):
            yield claim, sum(one.values[0] * one.size for one in above) / figure.size


def _changes(amounts: Sequence[Claim]) -> Iterator[tuple[float, float]]:
    """Yield the fall and the rise, in percent, between each two like amounts."""
    for one, other in combinations((claim.figure for claim in amounts), 2):
        low, high = sorted([one.values[0], other.values[0]])
        if 0 < low < high and (one.dimension, one.size) == (other.dimension, other.size):
            yield 100 - 100 * low / high, 100 * high / low - 100


def just_misses(claim: Claim, value: float) -> bool:
    """A figure that is far off is more likely to mean something else."""
    is_near = any(value / _NEAR < own < value * _NEAR for own in claim.figure.values)
    return is_near and not any(low <= value <= high for low, high in claim.ranges())


def is_among(claim: Claim, values: Iterable[float]) -> bool:
    ranges = claim.ranges(round_zeros=False)
    return any(low <= value <= high for value in values for low, high in ranges)
