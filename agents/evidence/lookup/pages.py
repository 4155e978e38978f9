"""A stored text, and the passage in it that backs or contradicts a figure."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from agents.evidence.lookup import locales
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.dates import Date, implied, month_numbers
from agents.evidence.lookup.figures import Figure, figures
from agents.evidence.lookup.passages import Passages, stems, words

_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\(https?://[^\s()]*\)")
_HEAD = 300
"""A page's title and date stand in its first characters, and hold for all its passages."""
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
        ranges = claim.ranges()
        found = [
            part
            for low, high in ranges
            for part in parts[bisect_left(values, low) : bisect_right(values, high)]
        ]
        found = [part for part in found if self._can_back(part, claim)]
        if re.search(r"\D", claim.figure.digits):
            found += [other for other in self.figures if _same_digits(claim.figure, other)]
        return [other for other in found if _same_kind(claim.figure, other)]

    def backing(self, claim: Claim, stated: Sequence[Claim]) -> str | None:
        """Return the passage that backs one of a sentence's `stated` figures.

        A figure that is somewhere on the page still fails if the passage that the sentence is clearly about
        gives another in its place.
        """
        if not (places := self.places(claim)):
            return self._implying(claim) if claim.figure.days else None
        scores = self.scores(f"{claim.before} {claim.after}")
        best = max(places, key=lambda place: scores[self.index(place.start)])
        score = scores[self.index(best.start)]
        dates_the_page = claim.figure.kind != "number" and min(place.start for place in places) < min(
            _HEAD, len(self.text) / 5
        )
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
            for other in self._by_passage.get(index, ())
            if self._is_rival(claim, other)
        ]
        taken = {place.start for each in stated[:50] for place in self.places(each)} if rivals else ()
        return any(rival.start not in taken for rival in rivals)

    def _implying(self, claim: Claim) -> str | None:
        """News says "on Wednesday" or "in June", and leaves the rest to its dateline."""
        datelines = [day for figure in self.figures for day in figure.days if all(day)][:3]
        passage = self.closest(f"{claim.before} {claim.after}")
        return passage if any(implied(claim.figure.days[0], one, passage) for one in datelines) else None

    def _can_back(self, part: Figure, claim: Claim) -> bool:
        if part.kind == "word" and part.values[0] < 3 and claim.figure.digits:
            return self._stands_alike(claim, part)  # "One" and "second" are everywhere.
        is_label = part.kind in ("year", "name") and claim.figure.kind not in ("year", "decade")
        return not is_label or part.values[0] in claim.figure.values

    def _pairs_otherwise(self, claim: Claim) -> bool:
        """Return whether the sentence has a score or a range of 1–4 where the page has only 5–4."""
        before, after = re.search(r"(\d+)[–-]$", claim.before[-9:]), re.match(r"[–-](\d+)", claim.after)
        pairs = self._pairs
        if before:
            others = [second for first, second in pairs if first == before[1]]
        else:
            others = [first for first, second in pairs if after and second == after[1]]
        return bool(others) and not any(other[-2:] == claim.figure.digits[-2:] for other in others)

    def _is_rival(self, claim: Claim, other: Figure) -> bool:
        figure = claim.figure
        if figure.kind == "name":
            return other.kind == "name" and other.noun == figure.noun
        if figure.kind not in ("number", "word"):
            return other.kind == figure.kind or (
                figure.kind == "year" and any(day.year for day in other.days)
            )
        if (
            other.kind not in ("number", "word")
            or other.unit != figure.unit
            or (other.kind == "word" and other.values[0] < 3)
        ):
            return False
        if figure.unit or (figure.values[0] >= 1000 and 0.5 < other.values[0] / figure.values[0] < 2):
            return True
        return self._stands_alike(claim, other)

    def _stands_alike(self, claim: Claim, other: Figure) -> bool:
        """Return whether the two figures have a neighbouring word in common."""
        before, after = (
            self.text[max(0, other.start - 40) : other.start],
            self.text[other.end : other.end + 40],
        )
        return bool(_beside(before, after) & _beside(claim.before, claim.after))

    def _date_places(self, date: Date) -> list[Figure]:
        dated = [other for other in self.figures if other.days]
        if whole := [other for other in dated if any(seen.covers(date) for seen in other.days)]:
            return whole
        year, month, day = date
        years = [part for part in self._by_value[1] if part.kind == "year" and part.values == (year,)]
        if year and not years:
            return []
        if day:  # "4 May" may stand in one place and its year in another.
            return [other for other in dated if Date(0, month, day) in other.days]
        named = any(month_numbers().get(word) == month for word in re.findall(r"\w+", self.text.lower()))
        return years if named else [part for part in years if not part.days]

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


def _same_digits(claim: Figure, found: Figure) -> bool:
    """A number may be copied in the page's own convention, and a version cut short."""
    if "version" in (claim.kind, found.kind):
        return f"{found.digits}.".startswith(claim.digits.removesuffix(".0") + ".")
    return (
        claim.digits == found.digits
        and abs(claim.precision * claim.values[0] - found.precision * found.values[0]) < 1.001
    )


def _same_kind(claim: Figure, found: Figure) -> bool:
    """A count backs no price and no share, and euros back no dollars."""
    if claim.unit and not found.unit:
        return not found.noun and not found.days
    return not claim.unit or claim.unit == found.unit


def _beside(before: str, after: str) -> set[str]:
    return stems(" ".join(words(before[-40:])[-2:] + words(after[:40])[:2]))
