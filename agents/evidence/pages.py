"""A page's stored text, and the passage in it that backs a figure or a quotation."""

import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property, lru_cache
from itertools import groupby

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
_CERTAIN = 0.6
"""Or this share, when nothing else ties the rival to the sentence's figure."""
_EVERYWHERE = 200
"""A word in more passages than this does not tell them apart."""
_NEIGHBOUR = 0.35
"""What a word counts for in the passage before or after."""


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
        if self._paired_otherwise(claim, places, sentence):
            return None
        needed = max(_CLEAR, scores[self._index(best.start)] / _RIVAL)
        if claim.kind != "number" and places[0].start < _HEAD and scores[self._index(best.start)] < _CLEAR:
            needed = max(needed, _CERTAIN)
        others = [other for other in _stated(sentence) if other[0].start != claim.start]
        for index in (index for index, score in list(scores.items()) if score > needed):
            for found in self._by_passage.get(index, ()):
                if not _rivals(claim, found) or any(_agree(other, ranges, found) for other, ranges in others):
                    continue
                counts_the_same = _beside(claim, sentence) & _beside(found, self.text)
                if claim.kind != "number" or claim.unit or counts_the_same or scores[index] > _CERTAIN:
                    return None
        return self._passage(best.start)

    def _paired_otherwise(self, claim: Figure, places: list[Figure], sentence: str) -> bool:
        """The sentence has 1–4 where the page has 5–4."""
        if claim.partner is None or not re.search(r"\d[–-]\d", sentence[max(0, claim.start - 2) : claim.end + 2]):
            return False
        partners = [found for found in self._figures if found.partner == claim.partner and _rivals(claim, found)]
        return bool(partners) and not any(place.partner == claim.partner for place in places)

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
        places = [found for found in self._candidates(claim, ranges) if _agree(claim, ranges, found)]
        if claim.kind != "date":
            return places
        years = {day.year for day in claim.days} - {0}
        if whole := [found for found in places if not years or any(day.year in years for day in found.days)]:
            return whole
        # News gives "on 4 May" in one place and the year in another.
        dated = [found for found in self._figures if years & {*found.values, *(d.year for d in found.days)}]
        by_month = not claim.days[0].day
        return (places or dated * by_month) if dated else []

    def _candidates(self, claim: Figure, ranges: list[tuple[float, float]]) -> list[Figure]:
        if claim.kind == "version":
            return self._figures
        values, others = self._by_value
        near = {
            index
            for low, high in ranges
            for _, index in values[bisect_left(values, (low, 0)) : bisect_right(values, (high, math.inf))]
        }
        return [self._figures[index] for index in sorted(near | others)]

    def _scores(self, sentence: str) -> defaultdict[int, float]:
        """For each passage, the share of the sentence's words that it holds. Rare words weigh more."""
        scores, count = defaultdict[int, float](float), len(self._starts)
        holders = [self._holders.get(stem, set()) for stem in sorted(_stems(sentence))]
        holders = [passages for passages in holders if len(passages) <= _EVERYWHERE]
        weights = [math.log(1 + count / (len(passages) or 2)) for passages in holders]
        total = sum(weights)
        for passages, weight in zip(holders, weights, strict=True):
            for index in {index + step for index in passages for step in (-1, 0, 1)}:
                if 0 <= index < count - 1:
                    scores[index] += weight / total * (1 if index in passages else _NEIGHBOUR)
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
    def _by_value(self) -> tuple[list[tuple[float, int]], set[int]]:
        """The figures in order of value, and those that have none: dates and versions."""
        values = sorted((value, index) for index, found in enumerate(self._figures) for value in found.values)
        return values, {index for index, found in enumerate(self._figures) if found.kind in ("date", "version")}

    @cached_property
    def _by_passage(self) -> dict[int, list[Figure]]:
        grouped = groupby(self._figures, lambda found: self._index(found.start))
        return {index: list(found) for index, found in grouped}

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


@lru_cache(maxsize=8)
def _stated(sentence: str) -> list[tuple[Figure, list[tuple[float, float]]]]:
    return [(figure, bounds(figure, sentence)) for figure in figures(sentence)]


def _beside(figure: Figure, text: str) -> set[str]:
    before, after = text[max(0, figure.start - 40) : figure.start], text[figure.end : figure.end + 40]
    return _stems(" ".join(words(before)[-2:] + words(after)[:2]))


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
