"""Tells whether a sentence gives one of a page's figures for another: another plan's price, or another row's limit."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.figures import Figure
from agents.evidence.lookup.labels import Labels, fit, labels, lead, topic
from agents.evidence.lookup.pages import Page
from agents.evidence.lookup.passages import stems

_SHARE = 0.35
"""A rival has at least this share of what the sentence says of its figure."""
_MARGIN, _MARGIN_PER_RIVAL = 0.25, 0.08
"""How much better it must fit. Among many figures, one may fit by chance."""
_DOUBT = 5
"""A word that speaks for the sentence's own figure counts this many times."""


class Place(NamedTuple):
    page: Page
    figure: Figure

    @property
    def labels(self) -> Labels:
        return self.page.labels(self.figure)


def are_alike(figure: Figure, other: Figure, *, may_be_bare: bool) -> bool:
    """Return whether `other` could stand in the figure's place. A program's bare number may stand for any amount."""
    if figure.kind == "name":
        return other.kind == "name" and other.noun == figure.noun
    if figure.kind == "year" and other.days:
        return bool(other.days[0].year)
    if figure.kind not in ("number", "word"):
        return other.kind == figure.kind
    is_amount = other.kind == "number" or (other.kind == "word" and other.values[0] > 2)
    if figure.kind == "word" and other.noun != figure.noun:
        return False
    is_bare = may_be_bare and not (other.dimension or other.noun)
    return is_amount and (other.dimension == figure.dimension or is_bare)


def is_contradicted(claim: Claim, places: Sequence[Place], rivals: Sequence[Place], request: str) -> bool:
    """Return whether what the claim says fits one of the rivals clearly better than any place that has its figure."""
    said, margin = claim.labels, _MARGIN + _MARGIN_PER_RIVAL * len(rivals)
    # Whatever a page tells of has a date beside it, so a date that fits at all is believed.
    doubt = _DOUBT * (2 if claim.figure.kind in ("year", "date") else 1)
    # An answer does not repeat what it was asked about.
    meant = {word: tie / 2 for word, tie in labels(heading=request[:300]).items()} | said

    subject = labels(heading=f"{topic(claim.before)} {claim.heading}")

    def beats(rival: Place, place: Place) -> bool:
        if rival.page is not place.page:
            # Another page has a say only if a row or column is headed with its name.
            theirs, ours = labels(heading=rival.page.title), labels(heading=place.page.title)
            return bool(ours) and lead(subject, theirs, ours) > _MARGIN + _DOUBT * lead(said, ours, theirs)
        theirs, ours = rival.labels, place.labels
        # A cell has too few words to tell one of a page's figures from another.
        return not claim.header and lead(said, theirs, ours) > margin + doubt * lead(meant, ours, theirs)

    if any(_is_named(claim, place) or _dates_the_page(place) for place in places):
        return False
    fitting = [rival for rival in rivals if _fits(claim, rival)]
    if not places:
        return any(fit(said, rival.labels) > _MARGIN + margin for rival in fitting)
    return any(all(beats(rival, place) for place in places) for rival in fitting)


def _fits(claim: Claim, rival: Place) -> bool:
    said, theirs = claim.labels, rival.labels
    is_count = claim.figure.kind in ("number", "word") and not claim.figure.dimension
    # Two counts are rivals only if they count the same thing.
    if is_count and not any(tie > 0.5 and theirs.get(word, 0) >= 0.8 for word, tie in said.items()):
        return False
    shares_words = len(said.keys() & theirs) >= _SHARE * len(said)
    return shares_words and fit(said, theirs) >= _SHARE * sum(said.values())


def _dates_the_page(place: Place) -> bool:
    """A date at the head of a page holds for all its passages."""
    return place.figure.kind in ("year", "date") and place.figure.start < min(300, len(place.page.text) / 5)


def _is_named(claim: Claim, place: Place) -> bool:
    """Return whether the claim names each heading that a figure stands under: its section, row and column."""
    headings = [found for heading in place.page.headings(place.figure) if (found := stems(heading))]
    return bool(headings) and all(not heading.isdisjoint(claim.labels) for heading in headings)
