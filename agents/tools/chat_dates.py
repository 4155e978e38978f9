"""The `after` and `before` of the chat tools, as models write them. A time with no zone is the person's."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from langchain_core.tools import ToolException

LONGEST = 60
_UNIX_TIME = re.compile(r"\d{10}(?:\.\d+)?")
_AMBIGUOUS = re.compile(r"(?:0?[1-9]|1[0-2])[./-](?:0?[1-9]|1[0-2])\b.*|\d{1,7}")
"""A day and a month that could be swapped, or a bare number."""
_CALENDAR_PERIOD = re.compile(r"(?:the )?(this|current|last|previous) (week|month|year)")
_PAST_PERIOD = re.compile(r"(?:the )?(?:last|past) (?:(\d+) ?)?((?:minute|hour|day|week|month|year)s?)")
_MONTH = re.compile(r"\d{4}-\d\d|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?:,? \d{4})?")
_WHOLE_DAY = re.compile(r"today|yesterday|tomorrow|\w+ days? ago")
_MOST_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}


def parse_period(after: str | None, before: str | None, zone: ZoneInfo) -> tuple[float | None, float | None]:
    """A day, a week or a month stands for its start, except that the same one twice stands for all of it."""
    now = datetime.now(zone)
    start, end = _parse("after", after, now), _parse("before", before, now)
    if start and start == end:
        words = _plain(before or "")
        if _PAST_PERIOD.fullmatch(words) and not _CALENDAR_PERIOD.fullmatch(words):
            end = now
        else:
            unit = _unit_of(words)
            end = _start_of(unit, start + timedelta(days=_MOST_DAYS[unit]))
    if start and end and start > end:
        raise ToolException("`after` is later than `before`. Swap them.")
    return start.timestamp() if start else None, end.timestamp() if end else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").split())


def _unit_of(words: str) -> str:
    if period := _CALENDAR_PERIOD.fullmatch(words):
        return period[2]
    return "month" if _MONTH.fullmatch(words) else "day"


def _start_of(unit: str, moment: datetime) -> datetime:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    starts = {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }
    return starts[unit]


def _parse(name: str, text: str | None, now: datetime) -> datetime | None:
    text, zone = (text or "").strip(), now.tzinfo
    if text.casefold() in ("", "null", "none"):
        return None
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text), zone)
    moment = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
    if not moment and len(text) <= LONGEST and not _AMBIGUOUS.fullmatch(text):
        moment = _parse_words(text, now)
    if not moment or not 1970 < moment.year < 9000:
        raise ToolException(f"`{name}` is not a date. Write it as 2026-03-31 or 2026-03-31T14:00.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse_words(text: str, now: datetime) -> datetime | None:
    from dateparser.date import DateDataParser  # type: ignore[import-untyped]  # It is slow to import.

    words = _plain(text)
    # To dateparser "this week" is this very moment.
    if period := _CALENDAR_PERIOD.fullmatch(words):
        start = _start_of(period[2], now)
        return start if period[1] in ("this", "current") else _start_of(period[2], start - timedelta(days=1))
    if past := _PAST_PERIOD.fullmatch(words):
        text = f"{past[1] or 1} {past[2]} ago"
    settings = {
        "RELATIVE_BASE": now.replace(tzinfo=None),
        "PREFER_DATES_FROM": "past",
        "PREFER_DAY_OF_MONTH": "first",
    }
    moment: datetime | None = DateDataParser(["en"], settings=settings).get_date_data(text).date_obj
    if moment and _WHOLE_DAY.fullmatch(words):
        return _start_of("day", moment)
    return moment
