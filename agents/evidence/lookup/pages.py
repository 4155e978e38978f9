"""A stored text, the figures in it that agree with a claim, and those that could stand in their place."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby

from agents.evidence.lookup import locales
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.dates import Date
from agents.evidence.lookup.figures import Figure, figures
from agents.evidence.lookup.labels import Labels, column_heading, fit, labels, topic
from agents.evidence.lookup.passages import Passages

_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\(https?://[^\s()]*\)")
_TABLE = re.compile(r"(?m)^(\|.*)(?:\n\|.*)+")
_HEADING = re.compile(r"(?m)^#+ (.*)")
_MOST_PLACES = 100
_REACH = 300


class Page(Passages):
    def __init__(self, text: str, title: str = "") -> None:
        super().__init__(_LINK.sub(r"\1", f"{title}\n{text}"))
        self.title = title
        self._labels: dict[int, Labels] = {}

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
        return [other for other in found if self._is_same_kind(claim, other)]

    def _copies(self, claim: Claim) -> list[Figure]:
        """A number may be copied in the page's convention, or have a multiplier that only one side spells out."""
        figure, found = claim.figure, []
        for other in self._by_digits.get(figure.digits.replace(",", "."), [])[:_MOST_PLACES]:
            is_verbatim = other.scale == figure.scale and ("," in other.digits) == ("," in figure.digits)
            is_in_millions = other.scale == 1 < figure.scale and not other.dimension and len(other.digits) > 1
            has_unknown_word = self.is_foreign(claim) and figure.noun and figure.scale == 1 < other.scale
            if is_verbatim or is_in_millions or has_unknown_word:
                found.append(other)
        return found

    def is_foreign(self, claim: Claim) -> bool:
        return self.language != claim.language and {self.language, claim.language} != {"", "en"}

    def related(self, claim: Claim) -> list[Figure]:
        """Return the figures that are most likely to bear on the claim."""
        scores = self.scores(f"{claim.heading} {claim.before} {claim.after}")
        best = sorted(scores, key=scores.__getitem__)[-8:]
        found = [figure for index in best for figure in self._by_passage.get(index, [])[:30]]
        return list(dict.fromkeys([*self.figures[:30], *found]))

    def labels(self, figure: Figure) -> Labels:
        if figure.start not in self._labels:
            heading = " ".join([self.title, *self.headings(figure)])
            self._labels[figure.start] = labels(*self._around(figure), heading)
        return self._labels[figure.start]

    def headings(self, figure: Figure) -> list[str]:
        """Return the headings of a figure's row and column, or else that of its section."""
        before, _ = self._around(figure)
        for table in self._tables:
            if table.end(1) < figure.start < table.end():
                return [topic(before), column_heading(table[1], before)]
        return [match[1] for match in self._sections if match.start() <= figure.start][-1:]

    def has_pieces(self, claim: Claim) -> bool:
        """Find a date whose day and year the page gives apart, or around a month's name that we do not know."""
        wanted = {piece for day in claim.figure.days for piece in (day.year, day.day) if piece}
        pieces = {part.values[0] for part in self._by_value[1] if part.digits or part.kind == "year"}
        return bool(wanted) and wanted <= pieces

    def _around(self, figure: Figure) -> tuple[str, str]:
        start, end = self.span(self.index(figure.start))
        before = self.text[max(start, figure.start - _REACH) : figure.start]
        return before, self.text[figure.end : min(end, figure.end + _REACH)]

    def _is_same_kind(self, claim: Claim, found: Figure) -> bool:
        """A count backs no price, euros back no dollars, and months back no days."""
        figure = claim.figure
        if figure.measure and found.measure and figure.dimension == found.dimension:
            return figure.measure == found.measure
        if figure.measure and found.unit:
            return False
        if figure.unit and not found.unit:
            # A page with no "%" at all may have a word for it that we do not know.
            may_be_share = figure.unit == "%" and self.is_foreign(claim) and "%" not in self.text
            return may_be_share or found.scale > 1 or not (found.noun or found.days)
        return figure.unit in ("", found.unit)

    def _can_back(self, part: Figure, claim: Claim) -> bool:
        if part.kind == "word" and part.values[0] < 3 and claim.figure.digits:
            return fit(claim.labels, self.labels(part)) >= 1  # "One" and "second" are everywhere.
        is_label = part.kind in ("year", "name") and claim.figure.kind not in ("year", "decade")
        return not is_label or part.values[0] in claim.figure.values

    def pairs_otherwise(self, claim: Claim) -> bool:
        """Return whether the sentence has a score or a range of 1–4 where the page has only 5–4."""
        before, after = re.search(r"(\d+)[–-]$", claim.before[-9:]), re.match(r"[–-](\d+)", claim.after)
        if before:
            others = [second for first, second in self._pairs if first == before[1]]
        else:
            others = [first for first, second in self._pairs if after and second == after[1]]
        return bool(others) and not any(other[-2:] == claim.figure.digits[-2:] for other in others)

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
        parts = [part for figure in self.figures for part in _parts(figure)]
        parts.sort(key=lambda part: part.values)
        return [part.values[0] for part in parts], parts

    @cached_property
    def _sections(self) -> list[re.Match[str]]:
        return list(_HEADING.finditer(self.text))

    @cached_property
    def _tables(self) -> list[re.Match[str]]:
        return list(_TABLE.finditer(self.text))

    @cached_property
    def _pairs(self) -> list[tuple[str, str]]:
        return re.findall(r"(?<![\d-])(\d+) ?(?:[–-]|to) ?(\d+)(?![\d-])", self.text)

    @cached_property
    def _by_passage(self) -> dict[int, list[Figure]]:
        groups = groupby(self.figures, lambda one: self.index(one.start))
        return {index: list(found) for index, found in groups}


def _parts(figure: Figure) -> Iterator[Figure]:
    """Yield the figure once for each value that it can back: a date backs its year and its day."""
    yield from (replace(figure, values=(value,)) for value in figure.values)
    for day in figure.days:
        yield replace(figure, kind="year", values=(day.year,))
        yield replace(figure, kind="name", values=(day.day,))
