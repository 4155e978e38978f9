"""What a person is told of a cap that is used up."""

from datetime import UTC, datetime

import pytest

from agents.seam import OverBudget, Usage
from bot.store.budget import StoredBudget, describe_reset

NEW_YEAR = datetime(2027, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("now", "zone", "words"),
    [
        ("2026-12-31 19:00", "UTC", "in about 5 hours, at 00:00 tomorrow (UTC)"),
        ("2026-12-31 19:00", "America/New_York", "in about 5 hours, at 19:00 today (America/New York)"),
        ("2026-12-31 23:59:50", "Asia/Kolkata", "in about 1 minute, at 05:30 today (Asia/Kolkata)"),
        (
            "2026-12-20 12:00",
            "America/Los_Angeles",
            "in about 12 days, at 16:00 on 31 December (America/Los Angeles)",
        ),
        ("2026-12-31 23:00", "Mars/Olympus", "in about 1 hour, at 00:00 tomorrow (UTC)"),
    ],
)
def test_a_reset_is_given_by_the_persons_own_clock(now, zone, words):
    assert describe_reset(NEW_YEAR, datetime.fromisoformat(now).replace(tzinfo=UTC), zone) == words


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
async def test_the_cap_that_lasts_longest_is_the_one_named(database, settings):
    async def told(**caps):
        budget = StoredBudget(database, settings.model_copy(update=caps), "turn", "ada", "C", "Asia/Tokyo")
        await budget.spend(Usage("coder", "m", 10, 0, None))
        with pytest.raises(OverBudget) as over:
            await budget.check()
        return str(over.value)

    assert "ask for the rest in a new message" in await told(turn_tokens=5)
    day = await told(turn_tokens=5, person_day_tokens=5)
    assert all(part in day for part in ("your day", "It resets in about", "at 09:00", "(Asia/Tokyo)"))
