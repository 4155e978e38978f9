"""A page's stored text, and the passage in it that backs a figure or a quotation."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property

from agents.evidence.dates import Date
from agents.evidence.figures import Figure, bounds, figures, same

_BREAK = re.compile(r"\n+|(?<=[a-z\d)\"”][.!?])\s+(?=[A-Z\"“])")
_WORD = re.compile(r"[^\W_]+")
_OMISSION = re.compile(r"\[[^\[\]]{0,60}\]|\.\.\.|\. \. \.|…|\ue000+")
_COMMON = frozenset(
    _WORD.findall(
        "a an the of in on at to for from by with and or as is are was were be been has have had it its "
        "he she his her they their this that which who also but not than after about into"
    )
)
_HEAD = 300
"""A page's title and date stand in its first characters, and hold for all its passages."""
_RIVAL = 0.5
"""A figure's passage must match the sentence this well, as a share of the best one with a rival figure."""
_CLEAR = 0.3
"""And the rival's passage must hold this share of what the sentence says."""


def words(text: str) -> list[str]:
    bare = re.sub("[\u0300-\u036f'’\u00ad]", "", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(bare)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:5] for word in words(text) if word not in _COMMON}


class Page:
    """Each index is built when it is first needed."""

    def __init__(self, text: str) -> None:
        self.text = text

    def holds(self, claim: Figure, sentence: str) -> bool:
        return bool(self._places(claim, sentence))

    def figure(self, claim: Figure, sentence: str) -> str | None:
        """The passage that backs this figure of the sentence.

        A figure that is somewhere on the page still fails if the passage that the sentence is clearly
        about gives another figure of its kind.
        """
        places = self._places(claim, sentence)
        if not places:
            return None
        scores = self._scores(sentence[: claim.start] + " " + sentence[claim.end :])
        best = max(places, key=lambda place: scores[self._index(place.start)])
        stated = [
            (other, bounds(other, sentence)) for other in figures(sentence) if other.start != claim.start
        ]
        needed = max(_CLEAR, scores[self._index(best.start)] / _RIVAL)
        if places[0].start >= _HEAD and any(
            scores[self._index(found.start)] > needed
            and _rivals(claim, found)
            and not any(_agree(other, ranges, found) for other, ranges in stated)
            for found in self._figures
        ):
            return None
        return self._passage(best.start)

    def quotation(self, quoted: str) -> str | None:
        """The passage with these words in this order. An ellipsis or [brackets] may stand for a gap."""
        text, starts = self._letters
        first, at = -1, 0
        for part in filter(None, ("".join(words(part)) for part in _OMISSION.split(quoted))):
            if (at := text.find(part, at)) < 0:
                return None
            first = at if first < 0 else first
            at += len(part)
        begin, end = bisect_right(starts, max(first, 0)) - 1, bisect_left(starts, at)
        return self.text[self._starts[begin] : self._starts[min(max(end, begin + 1), begin + 4)]]

    def closest(self, sentence: str) -> str:
        scores = self._scores(sentence)
        best = max(scores, key=scores.__getitem__, default=None)
        return "" if best is None else self._passage(self._starts[best])

    def _places(self, claim: Figure, sentence: str) -> list[Figure]:
        ranges = bounds(claim, sentence)
        places = [found for found in self._figures if _agree(claim, ranges, found)]
        if claim.kind != "date":
            return places
        years = {day.year for day in claim.days} - {0}
        if whole := [found for found in places if not years or any(day.year in years for day in found.days)]:
            return whole
        # News gives "on 4 May" in one place and the year in another.
        dated = [found for found in self._figures if years & {*found.values, *(d.year for d in found.days)}]
        by_month = not claim.days[0].day
        return (places or dated * by_month) if dated else []

    def _scores(self, sentence: str) -> defaultdict[int, float]:
        """For each passage, the share of the sentence's words that it holds. Rare words weigh more."""
        scores, count = defaultdict[int, float](float), len(self._starts)
        holders = [self._holders.get(stem, set()) for stem in sorted(_stems(sentence))]
        weights = [math.log(1 + count / (len(passages) or 2)) for passages in holders]
        total = sum(weights)
        for passages, weight in zip(holders, weights, strict=True):
            for index in {index + step for index in passages for step in (-1, 0, 1)}:
                if 0 <= index < count - 1:
                    scores[index] += weight / total * (1 if index in passages else 0.5)
        return scores

    def _index(self, position: int) -> int:
        return bisect_right(self._starts, position) - 1

    def _passage(self, position: int) -> str:
        index = self._index(position)
        return self.text[max(self._starts[index], position - 200) : self._starts[index + 1]]

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in _BREAK.finditer(self.text)), len(self.text) + 1]

    @cached_property
    def _passages(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self._starts, self._starts[1:], strict=False)]

    @cached_property
    def _figures(self) -> list[Figure]:
        return figures(self.text)

    @cached_property
    def _holders(self) -> dict[str, set[int]]:
        holders = defaultdict[str, set[int]](set)
        for index, passage in enumerate(self._passages):
            for stem in _stems(passage):
                holders[stem].add(index)
        return holders

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        """The page with no space, case or punctuation, and where each passage begins in that."""
        parts, starts = ["".join(words(passage)) for passage in self._passages], [0]
        for part in parts[:-1]:
            starts.append(starts[-1] + len(part))
        return "".join(parts), starts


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
    return (claim.kind, claim.unit) == (found.kind, found.unit) and (not found.values or found.values[0] != 1)
