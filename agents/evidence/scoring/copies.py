"""Describes each figure of the sources as the one that a claim may have been copied from.

No feature looks at the claim's own value. So the scores say which figure belongs in the claim's place, and the claim
is in doubt if that one has another value: another plan's price, or the figure of which it is a bad copy.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from math import log1p, sqrt

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import CLOSE, Context, tokens
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.pages import Page, Place
from agents.evidence.scoring.model import Features, flags

_AMOUNTS = {"count", "money", "%", "duration", "measure"}
_ALIKE = [_AMOUNTS, {"year", "date", "count"}, {"time", "duration", "count"}, {"version", "name", "count"}]
_OUTDATED = {
    *tokens("old previously formerly legacy archived superseded originally"),
    *tokens("bisher früher alte vorher ancien auparavant"),
    *("旧", "以前", "従来", "原价", "此前", "改定"),
}
_FULL_WORD = 5
"""A word with fewer letters than this is more likely to be an article or a preposition, and counts for less."""


def candidates(claim: Claim, related: Sequence[Place], places: Sequence[Place]) -> list[Place]:
    """Return the figures that could stand in a claim's place, and those that agree with it."""
    families = set().union(*(alike for alike in _ALIKE if claim.figure.family in alike))
    found = [
        Place(page, figure)
        for page, figure in related
        if figure.family in families and (page.is_same_kind(claim, figure) or _converts(claim.figure, figure))
    ]
    return list({place.key: place for place in [*places, *found]}.values())


def describe(
    claim: Claim,
    places: Sequence[Place],
    origins: Mapping[Page, str],
    neighbours: Mapping[Claim, Sequence[Place]],
    request: str,
) -> list[Features]:
    """Return the features of each place. `neighbours` are the answer's other figures, with where those stand."""
    said = dict.fromkeys(tokens(request[:300]), "request") | claim.context
    anchors = _anchors(claim, neighbours)
    found = [
        _likeness(claim, place, origins[place.page]) | _overlap(said, place) | _alignment(place, anchors)
        for place in places
    ]
    for name in ("close words", "all words"):
        best = max((features.get(name, 0) for features in found), default=0)
        for features in found:
            features[f"{name} behind"] = best - features.get(name, 0)
    return found


def _converts(ours: Figure, theirs: Figure) -> bool:
    return (
        bool(ours.measure and theirs.measure)
        and ours.dimension == theirs.dimension
        and ours.size != theirs.size
    )


def _likeness(claim: Claim, place: Place, origin: str) -> Features:
    ours, theirs = claim.figure, place.figure
    is_foreign = place.page.is_foreign(claim)
    is_outdated = _is_outdated(place.page.context(theirs))
    both_outdated = is_outdated and _is_outdated(claim.context)
    named = dict.fromkeys([f"{ours.family} from {theirs.family}", origin], 1.0)
    named[f"late in {origin}"] = theirs.start / len(place.page.text)
    return named | flags(
        always=True,
        same_family=ours.family == theirs.family,
        same_noun=ours.noun and ours.noun == theirs.noun,
        other_noun=ours.noun and theirs.noun and ours.noun != theirs.noun and not is_foreign,
        converted=_converts(ours, theirs),
        same_scale=ours.scale == theirs.scale != 1,
        other_scale=ours.scale != theirs.scale,
        both_years=ours.kind == theirs.kind == "year",
        from_word=theirs.kind == "word",
        from_small_word=theirs.kind == "word" and theirs.values[0] < 3,
        as_word=ours.kind == "word",
        from_bare=not (theirs.dimension or theirs.noun),
        foreign=is_foreign,
        in_table=claim.header,
        from_title=theirs.start < len(place.page.title),
        same_period=ours.period and ours.period == theirs.period,
        period_unsaid=theirs.period and not (claim.period or claim.header),
        same_unit=ours.measure and ours.measure == theirs.measure,
        outdated=is_outdated and not both_outdated,
        both_outdated=both_outdated,
    )


def _is_outdated(context: Context) -> bool:
    return any(context.get(token) not in (None, "after", "earlier") for token in _OUTDATED)


def _overlap(said: Mapping[str, str], place: Place) -> Features:
    """Weigh the shared tokens by where they stand on each side. Rare and long words weigh more."""
    sums = defaultdict[str, float](float)
    found = place.page.context(place.figure)
    for token in sorted(said.keys() & found.keys()):
        ours, theirs = said[token], found[token]
        is_close = ours in CLOSE and theirs in CLOSE
        weight = 1 / sqrt(place.page.counts[token] or 1)
        if token[0].isdigit():
            sums["close numbers" if is_close else f"numbers {theirs}"] += weight
            continue
        weight *= min(1, (len(token) if token < "\u3000" else 2 * len(token)) / _FULL_WORD)
        for name in (f"{ours} in {theirs}", "all words", *["close words"] * is_close):
            sums[name] += weight
    for scope in ("row", "column", "left", "right"):
        named = [token in said for token, where in found.items() if where == scope and not token[0].isdigit()]
        if named:
            sums[f"{scope} unnamed"] = 1 - sum(named) / len(named)
    return {name: log1p(2 * total) for name, total in sums.items()}


def _anchors(claim: Claim, neighbours: Mapping[Claim, Sequence[Place]]) -> dict[Hashable, Features]:
    """Note the pages, passages and columns from which the figures around a claim were taken."""
    anchors = defaultdict[Hashable, Features](lambda: defaultdict(float))
    order = sorted([claim, *neighbours], key=lambda one: one.position)
    at = order.index(claim)
    for index, other in enumerate(order):
        relations = flags(
            answer=True,
            sentence=other.sentence is claim.sentence,
            column=claim.header and (other.header, other.column) == (claim.header, claim.column),
            previous=index == at - 1,
            next=index == at + 1,
        )
        places = neighbours.get(other, ())
        for place in places:
            for name, key in _surroundings(place):
                for relation in relations:
                    anchors[key][f"{name} of {relation}"] += 1 / len(places)
    return anchors


def _alignment(place: Place, anchors: Mapping[Hashable, Features]) -> Features:
    keys = [key for name, key in _surroundings(place) if name not in ("after", "before")]
    found = (pair for key in keys for pair in anchors.get(key, {}).items())
    return {name: log1p(2 * share) for name, share in found}


def _surroundings(place: Place) -> Iterator[tuple[str, Hashable]]:
    page, figure = place
    rank = page.rank(figure)
    yield from (("page", page), ("passage", (page, "passage", page.index(figure.start))))
    yield from (("figure", (page, rank)), ("after", (page, rank + 1)), ("before", (page, rank - 1)))
    if column := page.column(figure):
        yield "column", (page, column)
