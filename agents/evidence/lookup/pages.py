"""A stored text, and the passage in it that backs or contradicts a figure."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from agents.evidence.lookup import locales
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.dates import Date
from agents.evidence.lookup.figures import Figure, figures
from agents.evidence.lookup.passages import Passages, stems, words

_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\(https?://[^\s()]*\)")
_HEAD = 300
"""A page's title and date stand in its first characters, and hold for all its passages."""
_MOST_PLACES = 100
_CLEAR = 0.3
"""A passage that contradicts a sentence holds this share of its words, and twice what the figure's own does."""


class Page(Passages):
    def __init__(self, text: str) -> None:
        super().__init__(_LINK.sub(r"\1", text))

    @cached_property
    def language(self) -> str:
        return locales.language_of(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        return figures(self.text, self.language)

    def places(self, claim: Claim) -> list[Figure]:
        """Return the figures here that agree with the claim's."""
        if claim.figure.kind == "date":
            each = [self._date_places(day) for day in claim.figure.days]
            is_range = len({day.month for day in claim.figure.days}) == 1
            return [] if is_range and not all(each) else [place for places in each for place in places]
        values, parts = self._by_value
        found = [
            part
            for low, high in claim.ranges()
            for part in parts[bisect_left(values, low) : bisect_right(values, high)][:_MOST_PLACES]
        ]
        found = [part for part in found if self._can_back(part, claim)] + self._copies(claim)
        return [other for other in found if self._is_same_kind(claim.figure, other)]

    def _copies(self, claim: Claim) -> list[Figure]:
        """A number may be copied in the page's convention."""
        figure = claim.figure
        same = self._by_digits.get(figure.digits.replace(",", "."), [])[:_MOST_PLACES]
        return [
            one for one in same if one.scale == figure.scale and ("," in one.digits) == ("," in figure.digits)
        ]

    def related(self, claim: Claim) -> list[Figure]:
        """Return the figures that are most likely to bear on the claim, the likeliest last."""
        scores = self.scores(f"{claim.before} {claim.after}")
        best = sorted(scores, key=scores.__getitem__)[-8:]
        return [
            *self.figures[:30],
            *(figure for index in best for figure in self._by_passage.get(index, [])[:30]),
        ]

    def backing(self, claim: Claim, stated: Sequence[Claim]) -> str | None:
        """Return the passage that backs one of a sentence's `stated` figures.

        A figure that is somewhere on the page still fails if the passage that the sentence is clearly about
        gives another in its place.
        """
        if not (places := self.places(claim)):
            return self._in_pieces(claim, stated) if claim.figure.days else None
        scores = self.scores(f"{claim.before} {claim.after}")
        best = max(places, key=lambda place: scores[self.index(place.start)])
        score = scores[self.index(best.start)]
        head = min(_HEAD, len(self.text) / 5)
        dates_the_page = claim.figure.kind != "number" and any(place.start < head for place in places)
        # A figure that only rounds to the claim's may do so by chance, and needs a passage that fits well.
        needed = 2 * score if best.days or set(best.values) & set(claim.figure.values) else score
        if self._pairs_otherwise(claim) or (not dates_the_page and self.contradicts(claim, stated, needed)):
            return None
        return self.passage(self.index(best.start), best.start)

    def contradicts(self, claim: Claim, stated: Sequence[Claim], score: float = 0) -> bool:
        """Return whether a passage that matches the sentence better than `score` has another figure in its place."""
        scores = self.scores(f"{claim.before} {claim.after}")
        rivals = [
            other
            for index in scores
            if scores[index] > max(_CLEAR, score)
            for other in self._by_passage.get(index, [])[:_MOST_PLACES]
            if self._is_rival(claim, other)
        ]
        taken = {place.start for each in stated[:50] for place in self.places(each)} if rivals else ()
        return any(rival.start not in taken for rival in rivals)

    def _in_pieces(self, claim: Claim, stated: Sequence[Claim]) -> str | None:
        """Find a date whose day and year the page gives apart, or around a month's name that we do not know."""
        wanted = {piece for day in claim.figure.days for piece in (day.year, day.day) if piece}
        pieces = {part.values[0] for part in self._by_value[1] if part.digits or part.kind == "year"}
        if wanted <= pieces and not self.contradicts(claim, stated):
            return self.closest(f"{claim.before} {claim.after}")
        return None

    def _is_same_kind(self, claim: Figure, found: Figure) -> bool:
        """A count backs no price, euros back no dollars, and months back no days."""
        if claim.measure and found.measure and claim.measure[0] == found.measure[0]:
            return claim.measure == found.measure
        if claim.unit and not found.unit:
            return not (found.noun or found.days)
        return claim.unit in ("", found.unit)

    def _can_back(self, part: Figure, claim: Claim) -> bool:
        if part.kind == "word" and part.values[0] < 3 and claim.figure.digits:
            return self._stands_alike(claim, part)  # "One" and "second" are everywhere.
        is_label = part.kind in ("year", "name") and claim.figure.kind not in ("year", "decade")
        return not is_label or part.values[0] in claim.figure.values

    def _pairs_otherwise(self, claim: Claim) -> bool:
        """Return whether the sentence has a score or a range of 1–4 where the page has only 5–4."""
        before, after = re.search(r"(\d+)[–-]$", claim.before[-9:]), re.match(r"[–-](\d+)", claim.after)
        if before:
            others = [second for first, second in self._pairs if first == before[1]]
        else:
            others = [first for first, second in self._pairs if after and second == after[1]]
        return bool(others) and not any(other[-2:] == claim.figure.digits[-2:] for other in others)

    def _is_rival(self, claim: Claim, other: Figure) -> bool:
        figure = claim.figure
        if figure.kind == "name":
            return other.kind == "name" and other.noun == figure.noun
        if figure.kind == "year" and other.days:
            return bool(other.days[0].year)
        if figure.kind not in ("number", "word"):
            return other.kind == figure.kind
        is_count = other.kind == "number" or (other.kind == "word" and other.values[0] > 2)
        if not is_count or other.unit != figure.unit:
            return False
        if figure.unit or (figure.values[0] >= 1000 and 0.5 < other.values[0] / figure.values[0] < 2):
            return True
        return self._stands_alike(claim, other)

    def _stands_alike(self, claim: Claim, other: Figure) -> bool:
        """Return whether the two figures have a neighbouring word in common."""
        beside = _beside(
            self.text[max(0, other.start - 40) : other.start], self.text[other.end : other.end + 40]
        )
        return bool(beside & _beside(claim.before, claim.after))

    def _date_places(self, date: Date) -> list[Figure]:
        dated = [other for other in self.figures if other.days]
        if whole := [other for other in dated if any(seen.covers(date) for seen in other.days)]:
            return whole
        # "4 May" may stand in one place and its year in another.
        has_year = not date.year or str(date.year) in self.text
        return [other for other in dated if has_year and date._replace(year=0) in other.days]

    @cached_property
    def _by_digits(self) -> dict[str, list[Figure]]:
        """Version 1.3.6 is also found under 1.3, and 1.3 under 1.3.0."""
        found = defaultdict[str, list[Figure]](list)
        for figure in self.figures:
            digits = figure.digits.replace(",", ".")
            shorter = digits.rpartition(".")[0] if figure.kind == "version" else ""
            for key in {digits, shorter, f"{digits}.0" if "." in digits else ""} - {""}:
                found[key].append(figure)
        return found

    @cached_property
    def _by_value(self) -> tuple[list[float], list[Figure]]:
        parts = sorted(
            (part for figure in self.figures for part in _parts(figure)), key=lambda part: part.values
        )
        return [part.values[0] for part in parts], parts

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        return re.findall(r"(?<![\d-])(\d+) ?(?:[–-]|to) ?(\d+)(?![\d-])", self.text)

    @cached_property
    def _by_passage(self) -> dict[int, list[Figure]]:
        return {
            index: list(found) for index, found in groupby(self.figures, lambda one: self.index(one.start))
        }


def _parts(figure: Figure) -> Iterator[Figure]:
    """Yield the figure once for each value that it can back: a date backs its year and its day."""
    yield from (replace(figure, values=(value,)) for value in figure.values)
    for day in figure.days:
        yield replace(figure, kind="year", values=(day.year,))
        yield replace(figure, kind="name", values=(day.day,))


def _beside(before: str, after: str) -> set[str]:
    return stems(" ".join(words(before[-40:])[-2:] + words(after[:40])[:2]))
