"""The figures that a sentence asserts, and the values that each figure honestly stands for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from agents.evidence.code_lines import is_line_number
from agents.evidence.lookup.context import Context, clause, column_heading, context, topic
from agents.evidence.lookup.cues import cues
from agents.evidence.lookup.dates import Date
from agents.evidence.lookup.figures import Figure, figures, period_in
from agents.evidence.text.links import Link
from agents.evidence.text.markdown import filled
from agents.evidence.text.sentences import LINK, Sentence

_HEDGE = re.compile(
    r"(?:(?P<above>over|more than|above|at least|exceed\w*|upwards of|>|über|mehr als|plus de|más de|超过)"
    r"|(?P<below>under|less than|fewer than|below|nearly|almost|up to|<|knapp|fast|près de|casi|近)"
    r"|about|around|roughly|approx\w*\.?|some|circa|close to|[~≈約约]|rund|etwa|ca\.|environ|unos|およそ)[\s*_]*$",
    re.I,
)
_OR_MORE = re.compile(r"\+|[多余]|.?(?:以上|超)")
ESTIMATE = re.compile(r"estim|guess|ballpark|schätz|оцен|推定|推計|概算|見積|估|추정", re.I)
_BREAK_EVEN = re.compile(
    r"(?i)break\w*.even|pays? (?:for itself|off|back)|amortisiert|rentabilis|回本|損益分岐|元が取"
    r"|(?:\b(?:below|above|beyond|past|ab|unter|au-delà|en dessous|à partir)\b|超[过え]|以[上下内])"
    r".*(?:cheaper|wins|ahead|günstiger|vorn|lohnt|moins cher|avantageu|更省|划算|便宜|安[いく]|お得)"
)
_CLAUSE_END = re.compile(r"[,;] (?!\W*(?:\w+ ){0,3}(?:estimate|guess)\W*$)|[，；、|]| (?:but|so|and) ")
_LABEL = re.compile(
    r"(?:\b(?:step|option|point|item|source|table|figure|page|p\.|note|according to|exit|exit code|with code) "
    r"|\b(?:unlike|than|vs\.?) (?-i:[A-Z])\w+ )$",
    re.I,
)
_LIST_NUMBER = re.compile(r"(?:^[\s|#*_>]*|\n *|[:;] |\()\Z")
_HEX_ID = re.compile(r"(?a)\b(?=\d*[a-f])[\da-f]{6,40}\b")
_VERSIONED = re.compile(r"(?:\b[vV]ersion|\b[rR]elease|[A-Z]\w+) $")
_NOW = re.compile(
    r"\b(?:as of|as at|today|now|currently|accessed|retrieved|this year|stand)\b[^.\d]{0,12}$", re.I
)
_REACH = 300
"""How much of an endless sentence, to each side, says what a figure is about."""


@dataclass(eq=False)
class Claim:
    """A figure in a sentence."""

    figure: Figure
    sentence: Sentence
    language: str
    header: str
    """The first row of its table."""
    earlier: str
    """The sentence before its own."""

    @cached_property
    def before(self) -> str:
        return self.sentence.text[max(0, self.figure.start - _REACH) : self.figure.start].replace(LINK, " ")

    @cached_property
    def after(self) -> str:
        return self.sentence.text[self.figure.end : self.figure.end + _REACH].replace(LINK, " ")

    @cached_property
    def text(self) -> str:
        return " ".join(self.sentence.text[self.figure.start : self.figure.end].split())

    @property
    def position(self) -> int:
        return self.sentence.start + self.figure.start

    @cached_property
    def link(self) -> Link | None:
        """The link in whose label it stands."""
        return next((link for link in self.sentence.links if link.start <= self.position < link.end), None)

    @cached_property
    def column(self) -> int:
        """Its cell's place in a table row, or -1 in prose."""
        bars = re.findall(r"(?<!\\)\|", self.sentence.text[: self.figure.start])
        return len(bars) if self.sentence.block.row else -1

    @cached_property
    def heading(self) -> str:
        return column_heading(self.header, self.sentence.text[: self.figure.start])

    @cached_property
    def period(self) -> float:
        return self.figure.period or period_in(self.heading)

    @cached_property
    def context(self) -> Context:
        return context(self.before, self.after, column=self.heading, earlier=self.earlier[-_REACH:])

    @cached_property
    def cues(self) -> set[str]:
        headings = f"{topic(self.before)} {self.heading}"
        return cues(*clause(self.before, self.after), headings, self.before + self.after)

    @property
    def is_estimate(self) -> bool:
        """A break-even point counts as one, and so does a span from today: no search follows these."""
        clause = _CLAUSE_END.split(self.before)[-1] + _CLAUSE_END.split(self.after)[0]
        is_break_even = not self.sentence.links and _BREAK_EVEN.search(self.before[-40:] + self.after[:60])
        is_from_today = re.match(r" \w+ from (?:now|today)\b", self.after)
        return bool(is_break_even or is_from_today or ESTIMATE.search(clause + self.heading))

    @cached_property
    def hedge(self) -> re.Match[str] | None:
        return _HEDGE.search(self.before[-24:])

    @property
    def is_version(self) -> bool:
        is_plain = self.text == self.figure.digits and "." in self.text
        return is_plain and bool(_VERSIONED.search(self.before[-24:]))

    @property
    def is_rounded(self) -> bool:
        """Nobody writes a bare "$3" for $2.70, but anyone writes "3%" for 2.7%."""
        figure = self.figure
        has_places = "." in figure.digits or len(figure.digits.strip("0,. ")) > 2
        return bool(self.hedge or has_places or figure.unit == "%" or figure.scale > 1)

    def ranges(self, *, round_zeros: bool = True) -> list[tuple[float, float]]:
        """Return the values that round to it. With no "about", 1,200 may stand for 1,234, but 20 not for 24."""
        figure, hedge = self.figure, self.hedge
        if figure.kind == "decade":
            return [(value, value + 9) for value in figure.values]
        exact = figure.kind in ("year", "name", "time") or self.is_version
        exact |= figure.unit == "%" and figure.values == (100,)  # 99.9% uptime is not 100%.
        above = (hedge and hedge["above"]) or _OR_MORE.match(self.after)
        ranges = []
        for value in figure.values:
            step, whole = value * figure.precision, f"{value:.0f}"
            zeros = 10.0 ** (len(whole) - len(whole.rstrip("0"))) if step >= 0.999 and value else 0
            if hedge or above:
                step = max(step, zeros if value < 100 or above else min(zeros, value / 5))
            elif exact:
                step = 0
            elif round_zeros and value >= 1000:
                step = max(step, min(zeros, value / 10))
            else:
                step = min(step, value / 4)
            reach = 0.99 * step  # "Under 70%" is not said of 60%.
            low = value if above else value - (reach if hedge and hedge["below"] else step / 2)
            ranges.append((low - value * 1e-12, value + (reach if above else step / 2) + value * 1e-12))
        return ranges

    def is_among(self, values: Iterable[float]) -> bool:
        return any(low <= value <= high for value in values for low, high in self._close_ranges)

    @cached_property
    def _close_ranges(self) -> list[tuple[float, float]]:
        return self.ranges(round_zeros=False)

    def is_value(self, result: float) -> bool:
        return self.is_among(self.ways_to_write(result))

    def ways_to_write(self, result: float) -> set[float]:
        """Return what a bare result may mean in this figure's terms: 0.16 may be 16%, and 2.4 may be $2.4 million."""
        factor = 100 if self.figure.unit == "%" else self.figure.scale
        return {result, result * factor, result / (1000 if self.figure.family == "measure" else 1)}


def claims(sentence: Sentence, language: str, header: str, earlier: str) -> Iterator[Claim]:
    """Yield the sentence's figures, but for list numbers, commit ids, labels such as "step 2", and today's date."""
    text = filled(sentence.text, [match.span() for match in _HEX_ID.finditer(sentence.text)], "_")
    for figure in figures(text, language):
        claim = Claim(figure, sentence, language, header, earlier)
        before, small = claim.before[-30:], claim.text.isdigit() and len(claim.text) < 3
        numbers_a_list = re.match(r"[.)](?:\W|$).|[*_ ]*\|", claim.after) and _LIST_NUMBER.search(before)
        is_idiom = "24/7" in before[-3:] + claim.text + claim.after[:2]
        is_label = small and (numbers_a_list or is_idiom or _LABEL.search(before))
        is_article = figure.kind == "word" and (figure.values[0] < 2 or claim.text.lower() == "second")
        if not (is_label or is_article or is_line_number(before, claim.after) or _is_today(claim)):
            yield claim


def _is_today(claim: Claim) -> bool:
    figure = claim.figure
    days = [Date(int(figure.values[0]), 0, 0)] if figure.kind == "year" else figure.days
    todays = (datetime.now(UTC) + timedelta(hours=hours) for hours in (-12, 0, 14) if days)
    return any(
        Date(today.year, today.month, today.day).covers(day) and (day.day or _NOW.search(claim.before[-30:]))
        for today in todays
        for day in days
    )
