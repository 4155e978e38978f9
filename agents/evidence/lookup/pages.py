"""A page's stored text, and the passage in it that backs a figure."""

import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import cached_property, lru_cache
from heapq import nlargest
from itertools import groupby

from agents.evidence.lookup.dates import Date, implied
from agents.evidence.lookup.figures import Figure, bounds, figures, same
from agents.evidence.lookup.passages import Passages, stems, words

_HEAD = 300
"""A page's title and date stand in its first characters, and hold for all its passages."""
_RIVAL = 0.5
"""A figure's passage must match the sentence this well, as a share of the best one with a rival figure."""
_CLEAR = 0.3
"""And the rival's passage must hold this share of what the sentence says."""
_CERTAIN = 0.6
"""Or this share, when nothing else ties the rival to the sentence's figure."""
_REACH = 300
"""How much of an endless sentence, to each side, says what a figure is about."""
_RELATIVE = re.compile(r"\b(?:(?:this|last|next) (?:year|season|month|week)|today|yesterday)\b", re.I)


class Page(Passages):
    def holds(self, claim: Figure, sentence: str) -> bool:
        return bool(self._places(claim, sentence))

    def figure(self, claim: Figure, sentence: str) -> str | None:
        """The passage that backs this figure of the sentence.

        A figure that is somewhere on the page still fails if the passage that the sentence is clearly
        about gives another figure of its kind.
        """
        cut = max(0, claim.start - _REACH)
        sentence = sentence[cut : claim.end + _REACH]
        claim = replace(claim, start=claim.start - cut, end=claim.end - cut)
        places = self._places(claim, sentence)
        if not places and claim.kind != "date":
            return None
        scores = self.scores(sentence[: claim.start] + " " + sentence[claim.end :])
        if not places:
            return self._implying(claim, scores)
        best = max(places, key=lambda place: scores[self.index(place.start)])
        needed = max(_CLEAR, scores[self.index(best.start)] / _RIVAL)
        dates_the_page = claim.kind != "number" and places[0].start < _HEAD
        rivalled = any(
            self._has_rival(index, score, claim, sentence)
            for index, score in scores.items()
            if score > needed
            and not (dates_the_page and (score < _CERTAIN or _RELATIVE.search(self.passage(index))))
        )
        if rivalled or self._paired_otherwise(claim, places, sentence):
            return None
        return self.passage(self.index(best.start), best.start)

    def _has_rival(self, index: int, score: float, claim: Figure, sentence: str) -> bool:
        """Whether the passage has, in this figure's place, one that the sentence does not state."""
        certain = claim.kind != "number" or bool(claim.unit) or score > _CERTAIN
        return any(
            _rivals(claim, found)
            and (certain or _beside(claim, sentence) & _beside(found, self.text))
            and not any(_agree(other, ranges, found) for other, ranges in _stated(sentence))
            for found in self._by_passage.get(index, ())
        )

    def _paired_otherwise(self, claim: Figure, places: list[Figure], sentence: str) -> bool:
        """The sentence has 1–4 where the page has 5–4."""
        around = sentence[max(0, claim.start - 2) : claim.end + 2]
        if claim.partner is None or not re.search(r"\d[–-]\d", around):
            return False
        paired = any(found.partner == claim.partner and _rivals(claim, found) for found in self._figures)
        return paired and not any(place.partner == claim.partner for place in places)

    def _implying(self, claim: Figure, scores: dict[int, float]) -> str | None:
        """News says "on Wednesday" or "in June", and leaves the rest to its dateline."""
        datelines = [day for found in self._figures for day in found.days if day.year and day.day][:3]
        for index in nlargest(3, scores, key=scores.__getitem__):
            passage = self.passage(index)
            if any(implied(day, dateline, passage) for day in claim.days for dateline in datelines):
                return passage
        return None

    def _places(self, claim: Figure, sentence: str) -> list[Figure]:
        ranges = bounds(claim, sentence)
        places = [found for found in self._candidates(claim, ranges) if _agree(claim, ranges, found)]
        years = {day.year for day in claim.days} - {0}
        if not years:
            return places
        if whole := [found for found in places if any(day.year in years for day in found.days)]:
            return whole
        # "4 May" may stand in one place and its year in another.
        dated = [found for found in self._figures if years & {*found.values, *(d.year for d in found.days)}]
        by_month = not claim.days[0].day
        return (places or dated * by_month) if dated else []

    def _candidates(self, claim: Figure, ranges: list[tuple[float, float]]) -> list[Figure]:
        values, others = self._by_value
        if claim.kind == "version":
            return self._figures
        near = {
            index
            for low, high in ranges
            for _, index in values[bisect_left(values, (low, 0)) : bisect_right(values, (high, math.inf))]
        }
        return [self._figures[index] for index in sorted(near | others)]

    @cached_property
    def _figures(self) -> list[Figure]:
        return figures(self.text)

    @cached_property
    def _by_value(self) -> tuple[list[tuple[float, int]], set[int]]:
        """The figures in order of value, and those that have none: dates and versions."""
        numbered = list(enumerate(self._figures))
        values = sorted((value, index) for index, found in numbered for value in found.values)
        return values, {index for index, found in numbered if found.kind in ("date", "version")}

    @cached_property
    def _by_passage(self) -> dict[int, list[Figure]]:
        grouped = groupby(self._figures, lambda found: self.index(found.start))
        return {index: list(found) for index, found in grouped}


@lru_cache(maxsize=8)
def _stated(sentence: str) -> list[tuple[Figure, list[tuple[float, float]]]]:
    return [(figure, bounds(figure, sentence)) for figure in figures(sentence)]


def _beside(figure: Figure, text: str) -> set[str]:
    before, after = text[max(0, figure.start - 40) : figure.start], text[figure.end : figure.end + 40]
    return stems(" ".join(words(before)[-2:] + words(after)[:2]))


def _agree(claim: Figure, ranges: list[tuple[float, float]], found: Figure) -> bool:
    if claim.kind == "date":
        return any(_same_day(day, other) for day in claim.days for other in found.days)
    return same(claim, ranges, found)


def _same_day(claim: Date, found: Date) -> bool:
    same_year = claim.year == found.year or not claim.year or not found.year
    return same_year and claim.month == found.month and claim.day in (0, found.day)


def _rivals(claim: Figure, found: Figure) -> bool:
    """Whether one could stand in the other's place."""
    if claim.kind == "year":
        return found.kind == "year" or any(day.year for day in found.days)
    idiom = not found.digits and found.values == (1,)
    return (claim.kind, claim.unit) == (found.kind, found.unit) and not idiom
