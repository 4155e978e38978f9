"""Dates, as each language writes them."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import regex

from agents.evidence.lookup import locales

_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_MONTH = r"(?:1[0-2]|0?[1-9])(?!\d)"
_YEAR = r"(?P<year>(?:1\d|2[01])\d\d)(?!\d)"
_DAYS = (
    rf"(?P<day>{_DAY})(?:st|nd|rd|th|er|º|ης)?(?:\.?\ ?(?:[–-]|to|and)\ ?(?P<day>{_DAY})(?:st|nd|rd|th)?)?"
)
_THEN_YEAR = rf"\.?\ ?,?[\ -]?(?:\L<joiners>\ )?{_YEAR}"
_DATE = rf"""(?<![\p{{Latin}}\d]|\d[.,:])(?=\d|[\p{{L}}\p{{M}}.]++\ (?:\p{{L}}{{2,3}}\ )?\d|\p{{L}}++[,-])(?:
      {_YEAR}(?P<mark>[-/.])(?P<month>{_MONTH})(?P=mark)(?P<day>{_DAY})(?=T|\b)T?
    | (?:{_YEAR}\ ?[年년]\ ?)?(?P<month>{_MONTH})\ ?[月월](?:\ ?(?P<day>{_DAY})\ ?[日일号])?
    | (?P<either>{_DAY})(?P<mark>[-/.])(?P<either>{_DAY})(?P=mark)(?:{_YEAR}|(?<=/)(?P<yy>\d\d)\b)
    | (?P<month>{_MONTH})/{_YEAR}
    | (?<!\p{{Sc}})(?P<day>{_DAY})\.(?P<month>{_MONTH})\.(?=[*),:]|(?<=\d\d\.)(?!\d)|\ (?-i:\p{{Ll}}))
    | (?:{_DAYS}\.?[\ -](?:\L<joiners>\ )?)?(?P<name>\L<short>){_THEN_YEAR}
    | {_DAYS}\.?[\ -](?:\L<joiners>\ )?(?P<name>\L<names>)\b(?!\ {_DAY}(?![:.]\d|\ ?h\b|\ Uhr|\ ?[ap]m))
    | (?P<name>\L<names>)\.?\ (?:the\ )?{_DAYS}(?![\p{{Latin}}%]|[.,:]\d{{1,3}}\b)(?:{_THEN_YEAR})?
    )"""
_SHORT_DATE = regex.compile(
    rf"(?<![\d./]|\d[:-](?=\d\d-))({_DAY})(?:/|(?<=\d\d)-(?=\d\d))({_DAY})(?![/%]|[.:]\d)"
)
_ENGLISH_SHORT = ("jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec")


class Date(NamedTuple):
    """A part that was not given is 0."""

    year: int
    month: int
    day: int

    def covers(self, other: "Date") -> bool:
        """Return whether each part that `other` gives is the same here."""
        return all(theirs in (0, mine) for mine, theirs in zip(self, other, strict=True))


def dates(text: str) -> Iterator[tuple[int, int, tuple[Date, ...]]]:
    """Yield each date's range and what it may mean: 3/4/2020 has two readings, and 3–5 May has two ends."""
    for match in near_digits(_pattern(), text):
        year = int(match["year"] or 0) if not match["yy"] else 1950 + (int(match["yy"]) + 50) % 100
        if match["either"]:
            first, second = map(int, match.captures("either"))
            orders = [(second, first)] if match["mark"] == "." else [(second, first), (first, second)]
            readings = [Date(year, month, day) for month, day in orders if month <= 12]
        elif match["name"] == "sie" or (match["name"] in ("may", "march", "mar") and not year):
            continue  # These are more often words than months.
        else:
            month = int(match["month"] or _month_numbers().get(match["name"].lower(), 0))
            readings = [Date(year, month, int(day)) for day in match.captures("day") or ["0"]]
        if readings:
            yield match.start(), match.end(), tuple(readings)


def short_dates(text: str) -> Iterator[tuple[int, int, tuple[Date, ...]]]:
    """Yield what may be a day and a month in either order, as "8/22" and "06-27" are, or may be two numbers."""
    for match in _SHORT_DATE.finditer(text):
        first, second = int(match[1]), int(match[2])
        if days := tuple(
            Date(0, month, day) for month, day in ((first, second), (second, first)) if month <= 12
        ):
            yield match.start(), match.end(), days


def near_digits(pattern: regex.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    """Search only around the digits, which is many times faster than trying each month's name at each word."""
    for span in regex.finditer(r"(?s)\d(?:\D{0,50}+\d)*+", text):
        yield from pattern.finditer(text, max(0, span.start() - 20), span.end() + 30)


@cache
def _month_numbers() -> dict[str, int]:
    return locales.months("abbreviated") | locales.months("wide")


@cache
def _pattern() -> regex.Pattern[str]:
    # With no year after it, an abbreviation such as the Portuguese "out" is more likely to be a word.
    names = [*locales.months("wide"), *_ENGLISH_SHORT]
    return regex.compile(
        _DATE, regex.I | regex.X, names=names, short=_month_numbers(), joiners=locales.date_words()
    )
