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


def parse_period(after: str | None, before: str | None, zone: ZoneInfo) -> tuple[float | None, float | None]:
    """A date stands for the start of its day, except that the same date twice stands for the whole day."""
    start, end = _parse("after", after, zone), _parse("before", before, zone)
    if start and start == end:
        end += timedelta(days=1)
    if start and end and start > end:
        raise ToolException("`after` is later than `before`. Swap them.")
    return start.timestamp() if start else None, end.timestamp() if end else None


def _parse(name: str, text: str | None, zone: ZoneInfo) -> datetime | None:
    text = (text or "").strip()
    if text.casefold() in ("", "null", "none"):
        return None
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text), zone)
    moment = None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
    if not moment and len(text) <= LONGEST and not _AMBIGUOUS.fullmatch(text):
        moment = _parse_words(text, zone)
    if not moment or not 1970 < moment.year < 9000:
        raise ToolException(f"`{name}` is not a date. Write it as 2026-03-31 or 2026-03-31T14:00.")
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse_words(text: str, zone: ZoneInfo) -> datetime | None:
    from dateparser.date import DateDataParser  # type: ignore[import-untyped]  # It is slow to import.

    settings = {
        "RELATIVE_BASE": datetime.now(zone).replace(tzinfo=None),
        "PREFER_DATES_FROM": "past",
        "PREFER_DAY_OF_MONTH": "first",
    }
    moment: datetime | None = DateDataParser(["en"], settings=settings).get_date_data(text).date_obj
    if moment and text.casefold() in ("today", "yesterday", "tomorrow"):
        return moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return moment
