"""A stored text, the figures in it that agree with a claim, and those that could stand in their place."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from agents.evidence.lookup import locales
from agents.evidence.lookup.claims import Claim
from agents.evidence.lookup.context import Context, column_heading, context, tokens, topic
from agents.evidence.lookup.dates import Date, short_dates
from agents.evidence.lookup.figures import Figure, figures, period_in
from agents.evidence.lookup.passages import Passages
from agents.evidence.text.markdown import filled

_LINK = re.compile(r"\[((?:\\.|[^\[\]\\]){0,500})\]\(https?://[^\s()]*\)")
_TABLE = re.compile(r"(?m)^([^|\n]*\|.*)(?:\n[^|\n]*\|.*)+")
_HEADING = re.compile(r"(?m)^#+ .*|^[^\n|.。]{1,40}$")
_SEPARATORS = [re.compile(each) for each in (r"\t|(?<=\S) {2,}(?=\S)", r";(?=\S)", r",(?=\S)")]
_MOST_PLACES = 60
_REACH = 300


class Page(Passages):
    def __init__(self, text: str, title: str = "") -> None:
        super().__init__(_with_bars(_LINK.sub(r"\1", f"{title}\n{text}")))
        self.title = title
        self._contexts: dict[int, Context] = {}

    @cached_property
    def language(self) -> str:
        return locales.language_of(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        return list(map(self._with_period, figures(self.text, self.language)))

    def _with_period(self, figure: Figure) -> Figure:
        """In a table, the "per month" of a price stands in the heading of its column or row."""
        if figure.period or not figure.is_money or not (column := self.column(figure)):
            return figure
        row = self.text[self.text.rfind("\n", 0, figure.start) + 1 : figure.start]
        return replace(figure, period=period_in(column) or period_in(topic(row)))

    def places(self, claim: Claim) -> list[Figure]:
        """Return the figures here that agree with the claim's."""
        if claim.figure.kind == "date":
            each = [self._date_places(day) for day in claim.figure.days]
            is_range = len({day.month for day in claim.figure.days}) == 1
            return [] if is_range and not all(each) else [place for places in each for place in places]
        values, parts = self._by_value
        ranges = claim.ranges()
        if claim.figure.kind == "time":  # "9:00" may copy "at 9".
            ranges += [(value / 60, value / 60) for value in claim.figure.values if not value % 60]
        found = [
            part
            for low, high in ranges
            for part in parts[bisect_left(values, low) : bisect_right(values, high)][:_MOST_PLACES]
        ]
        found = [part for part in found if self._can_back(part, claim)] + self._copies(claim)
        converted = self._conversions(claim) if claim.figure.kind != "time" else []
        return [other for other in found if self.is_same_kind(claim, other)] + converted + self._rates(claim)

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

    def has_in_other_unit(self, claim: Claim) -> bool:
        """Return whether the claim's digits stand here with another currency, measure or period."""
        ours, (values, parts) = claim.figure, self._by_value
        if ours.kind != "number" or not (claim.period or ours.family in ("money", "measure")):
            return False
        equal = parts[bisect_left(values, ours.values[0]) : bisect_right(values, ours.values[0])]
        return any(ours.family == other.family and not self.is_same_kind(claim, other) for other in equal)

    def is_foreign(self, claim: Claim) -> bool:
        return self.language != claim.language and {self.language, claim.language} != {"", "en"}

    def related(self, claim: Claim) -> dict[Figure, float]:
        """Return the figures that may bear on the claim, each with how well its passage matches the claim's words."""
        scores = self.scores(f"{claim.heading} {claim.before} {claim.after}")
        best = sorted(scores, key=scores.__getitem__)[-8:]
        found = [figure for index in best for figure in self._by_passage.get(index, [])[:30]]
        found += self.figures[:_MOST_PLACES] + (self._dates[-20:] if claim.figure.days else [])
        return {figure: scores.get(self.index(figure.start), 0) for figure in found}

    def context(self, figure: Figure) -> Context:
        if figure.start not in self._contexts:
            index = self.index(figure.start)
            (start, end), earlier = self.span(index), self.span(max(0, index - 1))[0]
            before = self.text[max(start, figure.start - _REACH) : figure.start]
            after = self.text[figure.end : min(end, figure.end + _REACH)]
            above = bisect_right(self._sections, figure.start, key=re.Match.start)
            section = self._sections[above - 1][0] if above else ""
            line = self.text.rfind("\n", 0, start) + 1
            self._contexts[figure.start] = context(
                before,
                after,
                column=self.column(figure),
                section=section + self.text[line : min(start, line + 30)],
                earlier=self.text[max(earlier, start - _REACH) : start],
                title=self.title,
            )
        return self._contexts[figure.start]

    def rank(self, figure: Figure) -> int:
        """Return how many figures stand before this one."""
        return bisect_left(self.figures, figure.start, key=lambda other: other.start)

    def column(self, figure: Figure) -> str:
        """Return the heading of a figure's column, or "" outside a table."""
        table = next((one for one in self._tables if one.end(1) < figure.start < one.end()), None)
        row = self.text.rfind("\n", 0, figure.start) + 1
        return column_heading(table[1], self.text[row : figure.start]) if table else ""

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each token stands here."""
        return Counter(token for line in self.text.split("\n") for token in tokens(line))

    def has_date_apart(self, claim: Claim, has_close_date: bool) -> bool:
        """Find a date whose parts the page gives apart. In another language, its month may have an unknown name."""
        return any(
            {part for part in (day.year, day.day) if part} <= self._pieces
            and (day.month in self._lone_months or (self.is_foreign(claim) and not has_close_date))
            for day in claim.figure.days
        )

    def is_same_kind(self, claim: Claim, found: Figure) -> bool:
        """A count backs no price, euros back no dollars, months back no days, and a monthly rate no yearly one."""
        figure = claim.figure
        if claim.period and found.period not in (0, claim.period):
            return False
        if "time" in (figure.kind, found.kind):
            other = found if figure.kind == "time" else figure
            return other.dimension == "duration" or not (other.dimension or other.noun or claim.hedge)
        if figure.measure and found.days:
            return False
        if figure.measure and found.measure:
            # "5m" may be minutes or metres, and "km" may be the start of a word for square kilometres.
            dimensions = {figure.dimension, found.dimension}
            is_ambiguous = len(dimensions) > 1 and not dimensions.isdisjoint({"duration", "length"})
            return figure.measure == found.measure or is_ambiguous
        if figure.measure and found.unit:
            return False
        if figure.unit and not found.unit:
            # A page with no "%" at all may have a word for it that we do not know.
            may_be_share = figure.unit == "%" and self.is_foreign(claim) and "%" not in self.text
            return may_be_share or found.scale > 1 or not (found.noun or found.days)
        return figure.unit in ("", found.unit)

    def _can_back(self, part: Figure, claim: Claim) -> bool:
        is_label = part.kind in ("year", "name") and claim.figure.kind not in ("year", "decade")
        return not is_label or part.values[0] in claim.figure.values

    def pairs_otherwise(self, claim: Claim) -> bool:
        """Return whether the sentence has a score of 1–4 where the page has only 5–4."""
        if len(claim.text) > 1:
            return False
        before, after = re.search(r"(\d+)[–-]$", claim.before[-9:]), re.match(r"[–-](\d+)", claim.after)
        if before:
            others = [second for first, second in self._pairs if first == before[1]]
        else:
            others = [first for first, second in self._pairs if after and second == after[1]]
        return bool(others) and claim.text not in others

    def _date_places(self, date: Date) -> list[Figure]:
        dated = self._dates
        if whole := [other for other in dated if any(seen.covers(date) for seen in other.days)]:
            return whole
        # "4 May" may stand in one place and its year in another.
        has_year = not date.year or str(date.year) in self.text
        return [other for other in dated if has_year and date._replace(year=0) in other.days]

    def _conversions(self, claim: Claim) -> list[Figure]:
        """Return the measures that are the claim's in another unit, as 72 hours are 3 days."""
        figure, ranges = claim.figure, claim.ranges()
        return [
            other
            for other in self._by_dimension.get(figure.dimension, ())
            if other.size != figure.size
            and any(low <= other.values[0] * other.size / figure.size <= high for low, high in ranges)
        ][:_MOST_PLACES]

    def _rates(self, claim: Claim) -> list[Figure]:
        """Return the rates that are the claim's for another period, as 600 a minute are 10 a second."""
        figure = claim.figure
        return [
            other
            for other in (self._stated_rates if claim.period else ())
            if other.period != claim.period and (other.unit, other.measure) == (figure.unit, figure.measure)
            if claim.is_among(value * claim.period / other.period for value in other.values[:1])
        ][:_MOST_PLACES]

    @cached_property
    def _stated_rates(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.period]

    @cached_property
    def _pieces(self) -> set[float]:
        return {part.values[0] for part in self._by_value[1] if part.digits or part.kind == "year"}

    @cached_property
    def _lone_months(self) -> set[int]:
        """The months that are named outside any date, as in "later that May"."""
        rest = filled(self.text, [(one.start, one.end) for one in self.figures if one.days], " ")
        names = {word.lower() for word in re.findall(r"\w+", rest) if word not in ("may", "march")}
        return {month for name, month in locales.months("wide").items() if name in names}

    @cached_property
    def _dates(self) -> list[Figure]:
        short = [Figure(start, end, "date", days=days) for start, end, days in short_dates(self.text)]
        return [figure for figure in self.figures if figure.days] + short

    @cached_property
    def _by_dimension(self) -> dict[str, list[Figure]]:
        found = defaultdict[str, list[Figure]](list)
        for figure in self.figures:
            if figure.measure and figure.kind != "time":
                found[figure.dimension].append(figure)
        return found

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


class Place(NamedTuple):
    page: Page
    figure: Figure

    @property
    def key(self) -> tuple[Page, int]:
        return self.page, self.figure.start


def _with_bars(text: str) -> str:
    """Write the rows of CSV, and of columns that a program lined up, as those of a Markdown table."""
    lines = text.split("\n")
    for separator in _SEPARATORS:
        counts = {line: len(separator.findall(line)) for line in lines}
        runs = [[*run] for _, run in groupby(lines, counts.get)]
        # In a header no separator stands between digits, so "1,200" over "3,400" is no table.
        lines = [
            separator.sub("|", line) if len(run) > 1 and not re.search(r"\d[,;]\d|\|", run[0]) else line
            for run in runs
            for line in run
        ]
    return "\n".join(lines)


def _parts(figure: Figure) -> Iterator[Figure]:
    """Yield the figure once for each value that it can back: a date backs its year and its day, and 0.4 backs 40%."""
    yield from (replace(figure, values=(value,)) for value in figure.values)
    if figure.kind == "time" and not figure.values[0] % 60:
        yield from (
            replace(figure, kind="name", values=(hour,), measure=None)
            for hour in {figure.values[0] / 60, figure.values[0] / 60 % 12}
        )
    if figure.kind == "number" and 0 < figure.values[0] < 1 and not (figure.dimension or figure.noun):
        yield replace(figure, values=(round(100 * figure.values[0], 9),), unit="%")
    if " " in figure.digits and figure.kind == "number" and not figure.digits.endswith("00"):
        # A program's "7 205" may be two numbers.
        yield from (
            replace(figure, values=(float(each.replace(",", ".")),)) for each in figure.digits.split()
        )
    for day in figure.days:
        yield replace(figure, kind="year", values=(day.year,))
        yield replace(figure, kind="name", values=(day.day,))
