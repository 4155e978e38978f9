"""Dates, in their common spellings."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|march|(?-i:Mar|MAR|May|MAY)|apr(?:il)?|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d)"
_TH = r"(?:st|nd|rd|th)?"
_YEAR = r"(?:1\d|2[01])\d\d(?!\d)"
_DATE = re.compile(
    rf"""(?<![\w.])(?=\d|{"|".join(_MONTHS)})(?:
      (?P<y1>{_YEAR})(?P<s1>[-/])(?P<m1>1[0-2]|0?[1-9])(?P=s1)(?P<d1>{_DAY})(?:T[\d:.]+Z?)?
    | (?P<a>{_DAY})(?P<s2>[-/.])(?P<b>{_DAY})(?P=s2)(?P<y2>{_YEAR}|(?<=/)\d\d(?!\d))
    | (?P<d3>{_DAY}){_TH}(?:\ ?(?:[–-]|to|and)\ ?(?P<e3>{_DAY}){_TH})?\.?[\s-](?:of\s)?(?P<m3>{_MONTH})
      (?:,?[\s-](?P<y3>{_YEAR})|(?!\s{_DAY}(?!:)))
    | (?P<m4>{_MONTH})\s(?:the\s)?(?P<d4>{_DAY}){_TH}(?![\w%]|[.,]\d{{1,3}}\b)
      (?:\ ?[–-]\ ?(?P<e4>{_DAY}){_TH}\b)?(?:\ ?,?\s?(?P<y4>{_YEAR}))?
    | (?P<m5>{_MONTH}),?\s(?:of\s)?(?P<y5>{_YEAR})
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class Date(NamedTuple):
    """A part that was not given is 0."""

    year: int
    month: int
    day: int


def dates(text: str) -> Iterator[tuple[int, int, list[Date]]]:
    """Each date's range and what it may mean: 3/4/2020 has two readings, and 3–5 May two ends."""
    for match in _DATE.finditer(text):
        parts = {name[0]: value for name, value in match.groupdict().items() if value}
        year = int(parts.get("y", 0))
        if "a" in parts:
            year += 0 if year > 99 else 2000 if year < 50 else 1900
            a, b = int(parts["a"]), int(parts["b"])
            readings = [Date(year, month, day) for month, day in ((a, b), (b, a)) if month <= 12]
        else:
            month = int(parts["m"]) if parts["m"].isdigit() else _MONTHS.index(parts["m"][:3].casefold()) + 1
            readings = [Date(year, month, int(parts.get("d", 0)))]
            readings += [Date(year, month, int(parts["e"]))] if "e" in parts else []
        if readings:
            yield match.start(), match.end() - match[0].endswith("."), readings


def implied(claim: Date, dateline: Date, passage: str) -> bool:
    """Whether a weekday or a bare month in a passage of that date can mean the claim's."""
    if not claim.day:
        months_apart = abs((claim.year - dateline.year) * 12 + claim.month - dateline.month)
        named = re.findall(rf"\b({_MONTH})(?!,? ?\d)", passage, re.IGNORECASE)
        return months_apart < 12 and any(name[:3].casefold() == _MONTHS[claim.month - 1] for name in named)
    try:
        day = date(claim.year or dateline.year, claim.month, claim.day)
        days_before = (date(*dateline) - day).days
    except ValueError:
        return False
    return (0 <= days_before < 7 and f"{day:%A}" in passage) or (days_before == 1 and "yesterday" in passage)
