import asyncio
from datetime import UTC, datetime, timedelta

from bot.engine.clock import Clock
from bot.engine.intake import Intake
from bot.platforms.interface import Message, Place
from bot.store import schedules, threads
from bot.store.schedules import Schedule


async def fired(database, cron, start, days):
    """The UTC times of the messages that two workers make, looking at the clock every quarter of an hour."""
    message = Message("1", Place("slack", "T", "C", "1"), "ada", "Brief us", start.timestamp())
    await database.run(
        threads.create(message), schedules.add(Schedule("abc123", cron, "Europe/Berlin", message))
    )
    clock = Clock(database, {"slack": Intake(database, None, lambda _: None)}, 24)
    for quarter in range(days * 96):
        now = start + timedelta(minutes=15 * quarter, seconds=2)
        await asyncio.gather(clock.tick(now), clock.tick(now))
    rows = await database.rows("SELECT sent_at FROM crew_messages ORDER BY sent_at")
    return [f"{datetime.fromtimestamp(row['sent_at'], UTC):%d %H:%M}" for row in rows]


async def test_the_hour_that_autumn_repeats_fires_once(database):
    times = await fired(database, "30 2 * * *", datetime(2026, 10, 24, tzinfo=UTC), 3)

    assert times == ["24 00:30", "25 00:30", "26 01:30"]


async def test_the_hour_that_spring_skips_still_fires(database):
    times = await fired(database, "30 2 * * *", datetime(2026, 3, 28, tzinfo=UTC), 3)

    assert [time[:2] for time in times] == ["28", "29", "30"]


async def test_nine_stays_nine_across_the_change(database):
    times = await fired(database, "0 9 * * 1", datetime(2026, 10, 18, tzinfo=UTC), 14)

    assert times == ["19 07:00", "26 08:00"]
