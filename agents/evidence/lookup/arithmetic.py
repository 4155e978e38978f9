"""Totals and changes in percent, worked out again from the figures around them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import topic
from agents.evidence.lookup.cues import cues
from agents.evidence.lookup.figures import Figure

_NEAR = 1.2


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
    if claim.is_among(fall if less else rise for fall, rise in _changes(amounts)):
        return None
    changes = [(fall, rise) if less else (rise, fall) for fall, rise in _changes(near)]
    if len(near) == 2 and changes and just_misses(claim, changes[0][0]):
        return changes[0][0]
    return next((right for right, on_wrong_base in changes if claim.is_among([on_wrong_base])), None)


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
