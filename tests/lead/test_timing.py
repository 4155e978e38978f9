"""Reading `at` and `cron`, and saying them in words."""

import random
from datetime import UTC, datetime

import pytest
from croniter import croniter

from agents.timing import in_words, parse_timing, plain_cron

NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)


def utc(at, now=NOW):
    return f"{datetime.fromtimestamp(parse_timing('', at, 'Europe/Berlin', now).at, UTC):%m-%d %H:%M}"


@pytest.mark.parametrize(
    ("at", "fires"),
    [
        ("2026-03-02T09:00", "03-02 08:00"),
        (" 2026-03-02 09:00:00.000 ", "03-02 08:00"),
        ("20260302T0900", "03-02 08:00"),
        ("2026-03-02t09:00z", "03-02 09:00"),
        ("2026-03-02T09:00+05:30", "03-02 03:30"),
        ("2026-07-01T09:00", "07-01 07:00"),
        ("2026-03-29T02:30", "03-29 01:30"),
        ("2026-10-25T02:30", "10-25 00:30"),
    ],
)
def test_a_time_is_local_unless_it_has_an_offset(at, fires):
    assert utc(at) == fires


def test_in_the_hour_that_autumn_repeats_a_time_is_its_next_occurrence():
    assert utc("2026-10-25T02:10", datetime(2026, 10, 25, 0, 50, tzinfo=UTC)) == "10-25 01:10"


@pytest.mark.parametrize(
    ("cron", "at", "zone", "told"),
    [
        ("", "2026-03-01T12:30", "Europe/Berlin", r"in the past. It is now 2026-03-01T13:00:00\+01:00"),
        ("", "0001-01-01T00:00", "Europe/Berlin", "in the past"),
        ("", "9999-12-31T23:59", "UTC", "years away"),
        ("", "2026-03-05", "UTC", "no time of day"),
        ("", "in 20 minutes", "UTC", "not an ISO 8601 time.*It is now"),
        ("", "2026-03-05T09:00", "Berlin", "no IANA time zone"),
        ("", "2026-03-05T09:00", "Europe", "no IANA time zone"),
        ("", "", "UTC", "either"),
        ("0 9 * * *", "2026-03-05T09:00", "UTC", "either"),
        ("0 0 31 2 *", "", "UTC", "comes due"),
        ("R 9 * * *", "", "UTC", "five-field"),
        ("@daily", "", "UTC", "five-field"),
    ],
)
def test_a_bad_timing_names_the_cause(cron, at, zone, told):
    with pytest.raises(ValueError, match=told):
        parse_timing(cron, at, zone, NOW)


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("0 9 * * *", "At 09:00, every day"),
        ("0  9 * * mon-fri", "At 09:00, Monday through Friday"),
        ("*/30 * * * *", "Every 30 minutes"),
        ("*/90 * * * *", "Every hour"),
        ("0 */5 * * *", "At 00:00, 05:00, 10:00, 15:00 and 20:00, every day"),
        ("0 9 */14 * *", "At 09:00, on day 1, 15, and 29 of the month"),
        ("0 9 1 * 1", "At 09:00, on day 1 of the month, or on Monday"),
        ("0 9 * * 1/2", "At 09:00, only on Monday, Wednesday, and Friday"),
        ("0 9 * * 5#2", "At 09:00, on the second Friday of the month"),
        ("0 9 L * *", "At 09:00, on the last day of the month"),
    ],
)
def test_the_words_say_when_it_really_fires(cron, words):
    assert in_words(parse_timing(cron, "", "UTC", NOW)) == f"{words}, UTC time"


def test_the_expression_that_is_described_fires_when_the_given_one_does():
    dice = random.Random(7)

    def field(low, high):
        first, last, step = dice.randint(low, high), dice.randint(low, high), dice.randint(2, high)
        return dice.choice(["*", "*", f"{first}", f"*/{step}", f"{first}-{last}", f"{first},{last}"])

    def ticks(cron):
        clock = croniter(cron, NOW)
        return [clock.get_next() for _ in range(12)]

    for _ in range(150):
        cron = " ".join(field(*span) for span in [(0, 59), (0, 23), (1, 28), (1, 12), (0, 7)])
        assert ticks(plain_cron(cron)) == ticks(cron), cron
        assert "*" not in in_words(parse_timing(cron, "", "UTC", NOW)), cron
