from datetime import UTC, datetime, timedelta

from bot.engine.clock import Clock
from bot.platforms.interface import Message, Place
from bot.store import schedules
from bot.store.schedules import Schedule
from bot.turns.intake import Intake

MESSAGE = Message("1", Place("slack", "T", "C", "1"), "ada", "Brief us", 1.0)


async def fired(database, monkeypatch, cron, start, days):
    """The UTC times of the messages that come of each tick, when each is delivered twice."""
    schedule = Schedule("abc123", cron, "Europe/Berlin", MESSAGE)
    await database.run(schedules.adding(schedule))

    async def submit(*_):
        pass

    clock, due = Clock(database, None, {"slack": Intake(database, None, submit)}, 24), start
    while (due := schedule.after(due)).astimezone(UTC) < start + timedelta(days):
        monkeypatch.setattr("bot.engine.clock.time.time", due.timestamp)
        for _ in range(2):
            await clock.tick(schedule.id, due)
    rows = await database.rows("SELECT sent_at FROM crew_inbox ORDER BY sent_at")
    return [f"{datetime.fromtimestamp(row['sent_at'], UTC):%d %H:%M}" for row in rows]


async def test_the_hour_that_autumn_repeats_fires_once(database, monkeypatch):
    times = await fired(database, monkeypatch, "30 2 * * *", datetime(2026, 10, 24, tzinfo=UTC), 3)

    assert times == ["24 00:30", "25 00:30", "26 01:30"]


async def test_the_hour_that_spring_skips_still_fires(database, monkeypatch):
    times = await fired(database, monkeypatch, "30 2 * * *", datetime(2026, 3, 28, tzinfo=UTC), 3)

    assert [time[:2] for time in times] == ["28", "29", "30"]


async def test_nine_stays_nine_across_the_change(database, monkeypatch):
    times = await fired(database, monkeypatch, "0 9 * * 1", datetime(2026, 10, 18, tzinfo=UTC), 14)

    assert times == ["19 07:00", "26 08:00"]
