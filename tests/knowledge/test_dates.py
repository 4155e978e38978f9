from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from langchain_core.tools import ToolException

from agents.tools.chat_dates import parse_period

PARIS = ZoneInfo("Europe/Paris")


def at(*parts):
    return datetime(*parts, tzinfo=PARIS).timestamp()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-02", at(2026, 3, 2)),
        (" 2026-03-02 14:30 ", at(2026, 3, 2, 14, 30)),
        ("2026-03-02T14:30:00Z", at(2026, 3, 2, 15, 30)),
        ("2026-07-02T14:30-04:00", at(2026, 7, 2, 20, 30)),
        ("2026/03/02", at(2026, 3, 2)),
        ("March 2, 2026", at(2026, 3, 2)),
        ("2026-03", at(2026, 3, 1)),
        ("1772409600.000100", 1772409600.0001),
        ("", None),
        ("null", None),
    ],
)
def test_a_time_is_read_in_the_persons_zone(text, expected):
    assert parse_period(text, None, PARIS) == (expected, None)


def test_yesterday_is_a_whole_day_and_so_is_a_date_that_is_given_twice():
    today = datetime.now(PARIS).replace(hour=0, minute=0, second=0, microsecond=0)
    assert parse_period("Yesterday", "today", PARIS) == (
        (today - timedelta(1)).timestamp(),
        today.timestamp(),
    )
    assert parse_period("2026-03-29", "2026-03-29", PARIS) == (at(2026, 3, 29), at(2026, 3, 30))


@pytest.mark.parametrize("text", ["03/04/2026", "soonish", "7", "2026-02-30", "9999-12-31", "x" * 10_000])
def test_what_is_no_clear_date_is_refused_with_the_form_to_use(text):
    with pytest.raises(ToolException, match=r"`before` is not a date\. Write it as"):
        parse_period(None, text, PARIS)


def test_a_period_that_ends_before_it_starts_is_refused():
    with pytest.raises(ToolException, match="Swap them"):
        parse_period("2026-03-09", "2026-03-02", PARIS)
